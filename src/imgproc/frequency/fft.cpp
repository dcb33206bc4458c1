// The mixed-radix fast Fourier transform (Cooley and Tukey, "An Algorithm for the Machine Calculation of
// Complex Fourier Series", 1965), along the columns and then the rows:
//   target(u, v) = sum of source(x, y) * exp(sign * 2 pi i (u x / width + v y / height)).
#include "imgproc/frequency/fft.h"

#include <map>
#include <mutex>

#include "base/linear_algebra.h"
#include "imgproc/arguments.h"
#include "imgproc/frequency/fft.launch.h"

namespace pixmoor {
namespace {

// The host computes them, since a GPU's sine may be good to only 11 bits. They are kept, since that takes
// longer than a GPU's transform.
const std::vector<float>& twiddles_for(int length) {
  static std::mutex mutex;
  static std::map<int, std::vector<float>> tables;
  const std::scoped_lock lock(mutex);
  std::vector<float>& twiddles = tables[length];
  for (int i = static_cast<int>(twiddles.size() / 2); i < length; ++i) {
    const double angle = 2 * pi * i / length;
    twiddles.insert(twiddles.end(),
                    {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
  }
  return twiddles;
}

/// The radices of a GPU's passes along one axis, the large ones first. Their product is `length`.
std::vector<int> radices_of(int length) {
  std::vector<int> radices;
  for (const int radix : {16, 15, 9, 8, 5, 4, 3, 2}) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return radices;
}

void fft_on_gpu(Stream& stream, DeviceArray source, const DeviceArray& target, FftDirection direction) {
  const int width = source.width();
  const int height = source.height();
  // The passes alternate between two arrays, and the last must write the target.
  const std::array arrays{target, DeviceArray(stream, target.shape())};
  std::size_t passes_left = radices_of(width).size() + radices_of(height).size();
  std::vector<float> both = twiddles_for(height);
  both.insert(both.end(), twiddles_for(width).begin(), twiddles_for(width).end());
  const Buffer<float> twiddles(stream, both);
  for (const bool is_vertical : {true, false}) {
    int span = is_vertical ? height : width;
    for (const int radix : radices_of(span)) {
      span /= radix;
      const DeviceArray& written = arrays[--passes_left % 2];
      const int columns = is_vertical ? width : width / radix;
      const int rows = is_vertical ? height / radix : height;
      launch_over(stream, columns, rows,
                  kernels::FftPass{.radix = radix,
                                   .source = source,
                                   .twiddles = twiddles,
                                   .target = written,
                                   .columns = columns,
                                   .rows = rows,
                                   .source_pitch = element_pitch(source),
                                   .target_pitch = element_pitch(written),
                                   .is_vertical = is_vertical ? 1 : 0,
                                   .span = span,
                                   .first_twiddle = is_vertical ? 0 : 2 * height,
                                   .sense = static_cast<float>(direction)});
      source = written;
    }
  }
}

}  // namespace

int fft_length(int least) {
  for (int length = std::max(least, 2);; ++length) {
    int rest = length;
    for (const int prime : {2, 3, 5}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
  }
}

DeviceArray fft(Stream& stream, const DeviceArray& source, FftDirection direction,
                const DeviceArray& target) {
  const Shape& shape = source.shape();
  const auto is_allowed = [](int side) { return side == fft_length(side); };
  if (shape.channels != 2 || shape.type != ElementType::f32 ||
      (!shape.empty() && !(is_allowed(shape.width) && is_allowed(shape.height)))) {
    fail<InputError>(
        "the source is {}; expected two channels of f32, and sides that are products of 2, 3 and 5",
        describe(shape));
  }
  DeviceArray result = make_target(stream, target, shape, {source});
  if (shape.empty()) return result;
  if (!is_cpu(stream)) {
    fft_on_gpu(stream, source, result, direction);
    return result;
  }
  const DeviceArray turned(stream, with_size(shape, {shape.height, shape.width}));
  fft_columns_cpu(on_cpu(stream, source), on_cpu(stream, turned), twiddles_for(shape.height).data(),
                  direction);
  fft_columns_cpu(on_cpu(stream, turned), on_cpu(stream, result), twiddles_for(shape.width).data(),
                  direction);
  return result;
}

}  // namespace pixmoor
