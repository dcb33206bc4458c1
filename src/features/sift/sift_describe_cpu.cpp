// The CPU back end's orientations and descriptors for SIFT, which sift.cpp describes.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "features/sift/sift.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/sift/sift_describe_cpu.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::Extremum;
using kernels::Octave;
using kernels::Window;
using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;

constexpr Floats floats;
constexpr Ints ints;
constexpr int lanes = hn::MaxLanes(floats);
// The largest sigma is 3.6, which gives windows of 33 and 77 samples a side.
constexpr int max_orientation_side = 33;
constexpr int max_descriptor_side = 77;

HWY_INLINE Vector all(float value) { return hn::Set(floats, value); }

struct Gradient {
  Vector magnitude;
  Vector turns;
};

// Lanes past a window's end still read inside the pyramid, since keypoints never lie on its last level.
HWY_INLINE Gradient gradient_at(const float* at, int pitch) {
  const Vector dx = hn::LoadU(floats, at + 1) - hn::LoadU(floats, at - 1);
  const Vector dy = hn::LoadU(floats, at - pitch) - hn::LoadU(floats, at + pitch);
  const Vector across = hn::Abs(dx);
  const Vector up = hn::Abs(dy);
  const Vector ratio = hn::Min(across, up) / hn::Max(hn::Max(across, up), all(1e-20F));
  const Vector square = ratio * ratio;
  Vector turns = hn::MulAdd(square, all(ATAN_7), all(ATAN_5));
  turns = ratio * hn::MulAdd(square, hn::MulAdd(square, turns, all(ATAN_3)), all(ATAN_1));
  turns = hn::IfThenElse(up > across, all(0.25F) - turns, turns);
  turns = hn::IfThenElse(dx < all(0), all(0.5F) - turns, turns);
  turns = hn::IfThenElse(dy < all(0), all(1) - turns, turns);
  return {hn::Sqrt(hn::MulAdd(dx, dx, dy * dy)), hn::IfThenElseZero(turns <= all(1), turns)};  // no NaN
}

// A window's rows are too far apart for the hardware prefetcher. The processor also drops prefetches that
// come all at once, so the work on each row prefetches one more row.
HWY_INLINE void prefetch_ahead_of(int y, const float* centre, const Window& window, int pitch) {
  constexpr int floats_per_line = 16;
  constexpr int rows_ahead = 8;
  const int last = std::min(y + rows_ahead, window.top + window.height);
  for (int row = y == window.top ? y - 1 : y + rows_ahead; row <= last; ++row) {
    for (int x = -1; x < window.width + floats_per_line; x += floats_per_line)
      hwy::Prefetch(centre + row * pitch + window.left + x);
  }
}

/// Holds exp(falloff * i * i) for the offsets i of a window's rows or columns, and then a vector of zeros.
template <int MaxSide>
struct Bell {
  Bell(int first, int count, float falloff) {
    double value = std::exp(static_cast<double>(falloff) * first * first);
    double ratio = std::exp(static_cast<double>(falloff) * (2 * first + 1));
    const double ratio_step = std::exp(2.0 * falloff);
    for (int i = 0; i < count; ++i, value *= ratio, ratio *= ratio_step) {
      weights[i] = static_cast<float>(value);
    }
  }
  std::array<float, MaxSide + lanes> weights{};
};

/// Appends the angles of an extremum's orientations, at least one.
void find_orientations(const float* levels, const Octave& octave, const Extremum& extremum,
                       std::vector<float>& angles) {
  const float sigma = kernels::extremum_sigma(extremum);
  const Window window = kernels::window_round(octave, extremum, kernels::orientation_radius(sigma));
  const Bell<max_orientation_side> columns(window.left, window.width, kernels::orientation_falloff(sigma));
  const Bell<max_orientation_side> rows(window.top, window.height, kernels::orientation_falloff(sigma));
  int bins[max_orientation_side * max_orientation_side + lanes];
  float weights[max_orientation_side * max_orientation_side + lanes];
  for (int row = 0; row < window.height; ++row) {
    prefetch_ahead_of(window.top + row, levels + extremum.place, window, octave.pitch);
    const float* line = levels + extremum.place + (window.top + row) * octave.pitch + window.left;
    for (int x = 0; x < window.width; x += lanes) {
      const Gradient gradient = gradient_at(line + x, octave.pitch);
      const int slot = row * window.width + x;
      hn::StoreU(hn::NearestInt(gradient.turns * all(ORIENTATION_BINS)), ints, bins + slot);
      hn::StoreU(gradient.magnitude * hn::LoadU(floats, &columns.weights[x]) * all(rows.weights[row]), floats,
                 weights + slot);
    }
  }
  // Neighbours tend to hit the same bin; separate copies keep their additions from waiting for each other.
  constexpr int copy_count = 4;
  float copies[ORIENTATION_BINS + 1][copy_count] = {};
  for (int i = 0; i < window.width * window.height; ++i) copies[bins[i]][i & (copy_count - 1)] += weights[i];
  std::array<float, ORIENTATION_BINS> summed{};
  for (int bin = 0; bin <= ORIENTATION_BINS; ++bin) {
    summed[bin % ORIENTATION_BINS] += std::reduce(copies[bin], copies[bin] + copy_count);
  }

  using kernels::bin_after;
  std::array<float, ORIENTATION_BINS> smoothed{};
  for (int bin = 0; bin < ORIENTATION_BINS; ++bin) {
    smoothed[bin] = kernels::smooth_bins(summed[bin_after(bin, -2)], summed[bin_after(bin, -1)], summed[bin],
                                         summed[bin_after(bin, 1)], summed[bin_after(bin, 2)]);
  }
  const float highest = std::ranges::max(smoothed);
  const std::size_t known = angles.size();
  for (int bin = 0; bin < ORIENTATION_BINS; ++bin) {
    const float before = smoothed[bin_after(bin, -1)];
    const float after = smoothed[bin_after(bin, 1)];
    if (kernels::is_orientation(before, smoothed[bin], after, highest)) {
      angles.push_back(kernels::orientation_angle(bin, before, smoothed[bin], after));
    }
  }
  if (angles.size() == known) angles.push_back(0);
}

/// A descriptor's histogram, laid out so that trilinear interpolation of a sample is two vector additions.
/// Each of the 5 x 5 squares between cell centres has nine direction bins, of which the last wraps round to
/// the first. Each bin holds the sums for the square's four corner cells.
struct SquareSums {
  HWY_ALIGN float sums[25 * 9][4] = {};

  float cell(int x, int y, int direction) const {
    float sum = 0;
    for (int corner = 0; corner < 4; ++corner) {
      const int square = ((y + 1 - corner / 2) * 5 + x + 1 - corner % 2) * 9;
      sum += sums[square + direction][corner] + (direction == 0 ? sums[square + 8][corner] : 0);
    }
    return sum;
  }
};

/// The samples of some rows of a window, ready to be added.
struct Samples {
  static constexpr int batch = 256;
  static constexpr int capacity = batch + max_descriptor_side + lanes;

  HWY_INLINE void store(int slot, Vector across, Vector down, Vector direction, Vector weight) {
    const Vector square_x = hn::Min(hn::Floor(hn::Max(across, all(0))), all(4));
    const Vector square_y = hn::Min(hn::Floor(hn::Max(down, all(0))), all(4));
    const Vector bin = hn::Floor(direction);
    const auto square = hn::ConvertTo(ints, hn::MulAdd(square_y, all(45), square_x * all(9)));
    hn::StoreU(square + (hn::ConvertTo(ints, bin) & hn::Set(ints, 7)), ints, targets + slot);
    hn::StoreU(direction - bin, floats, to_next_bin + slot);
    const Vector right = across - square_x;
    const Vector lower = weight * (down - square_y);
    const Vector upper = weight - lower;
    hn::StoreInterleaved4(hn::NegMulAdd(upper, right, upper), upper * right,
                          hn::NegMulAdd(lower, right, lower), lower * right, floats, corners + 4 * slot);
  }

  HWY_INLINE void add_to(SquareSums& histogram, int count) const {
    const hn::FixedTag<float, 4> four;
    const auto add = [&](int i) HWY_ATTR {
      float* sums = histogram.sums[targets[i]];
      const auto shares = hn::LoadU(four, corners + 4 * i);
      const auto next = shares * hn::Set(four, to_next_bin[i]);
      hn::Store(hn::Load(four, sums) + (shares - next), four, sums);
      hn::Store(hn::Load(four, sums + 4) + next, four, sums + 4);
    };
    // Neighbouring samples tend to add to the same sums and would stall, so three distant runs are
    // interleaved.
    const int third = count / 3;
    for (int i = 0; i < third; ++i) {
      add(i);
      add(i + third);
      add(i + 2 * third);
    }
    for (int i = 3 * third; i < count; ++i) add(i);
  }

  int targets[capacity];
  float to_next_bin[capacity];
  float corners[4 * capacity];
};

/// Narrows [first, last] to the x at which |slope * x + offset| stays within the descriptor.
HWY_INLINE void keep_inside(float inverse_slope, float offset, float& first, float& last) {
  const float reach = 2.5F * std::abs(inverse_slope);
  first = std::max(first, -offset * inverse_slope - reach);
  last = std::min(last, -offset * inverse_slope + reach);
}

void describe_keypoint(const float* levels, const Octave& octave, const Extremum& extremum, float angle,
                       bool is_root, std::uint8_t* descriptor) {
  const kernels::DescriptorFrame frame = kernels::descriptor_frame(kernels::extremum_sigma(extremum), angle);
  const Window window = kernels::window_round(octave, extremum, frame.radius);
  const float falloff = -0.125F / (frame.cell_width * frame.cell_width);
  const Bell<max_descriptor_side> columns(window.left, window.width, falloff);
  const Bell<max_descriptor_side> rows(window.top, window.height, falloff);
  const auto inverse = [](float slope) { return 1 / std::copysign(std::max(std::abs(slope), 1e-9F), slope); };
  const float inverse_cosine = inverse(frame.cosine);
  const float inverse_sine = inverse(frame.sine);

  SquareSums histogram;
  Samples samples;
  int count = 0;
  for (int y = window.top; y < window.top + window.height; ++y) {
    prefetch_ahead_of(y, levels + extremum.place, window, octave.pitch);
    const float across = static_cast<float>(-y) * frame.sine;
    const float down = static_cast<float>(y) * frame.cosine;
    auto from = static_cast<float>(window.left);
    auto to = static_cast<float>(window.left + window.width - 1);
    keep_inside(inverse_cosine, across, from, to);
    keep_inside(inverse_sine, down, from, to);
    if (from > to) continue;
    const int first = static_cast<int>(std::ceil(from));
    const int last = static_cast<int>(std::floor(to));
    const float* line = levels + extremum.place + y * octave.pitch;
    for (int x = first; x <= last; x += lanes) {
      const Gradient gradient = gradient_at(line + x, octave.pitch);
      const Vector xs = hn::Iota(floats, 0) + all(static_cast<float>(x));
      const Vector bell =
          hn::LoadU(floats, &columns.weights[x - window.left]) * all(rows.weights[y - window.top]);
      samples.store(count + x - first, hn::MulAdd(xs, all(frame.cosine), all(across + 2.5F)),
                    hn::MulAdd(xs, all(frame.sine), all(down + 2.5F)),
                    (gradient.turns + all(1 - frame.turns)) * all(8), gradient.magnitude * bell);
    }
    count += last - first + 1;
    if (count >= Samples::batch) samples.add_to(histogram, std::exchange(count, 0));
  }
  samples.add_to(histogram, count);

  std::array<float, descriptor_bytes> values{};
  for (int cell = 0; cell < 16; ++cell) {
    for (int direction = 0; direction < 8; ++direction) {
      values[cell * 8 + direction] = histogram.cell(cell % 4, cell / 4, direction);
    }
  }
  const auto length = [&] {
    return std::sqrt(std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0F));
  };
  const float limit = length() * kernels::descriptor_clip;
  for (float& value : values) value = std::min(value, limit);
  const float clipped_length = length();
  const float total = is_root ? std::reduce(values.begin(), values.end()) : 0;
  for (int i = 0; i < descriptor_bytes; ++i) {
    descriptor[i] = is_root ? kernels::root_descriptor_byte(values[i], total)
                            : kernels::descriptor_byte(values[i], clipped_length);
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(find_orientations);
HWY_EXPORT(describe_keypoint);

void describe_given_cpu(Stream& stream, const ScaleSpace& space, std::span<const kernels::Extremum> places,
                        bool is_root, const FeatureSet& set) {
  const float* levels = space.levels.on_cpu(stream).data();
  const std::span<Keypoint> keypoints = set.keypoints.on_cpu(stream);
  const Image descriptors = on_cpu(stream, set.descriptors);
  parallel_strips(static_cast<int>(places.size()), 32, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const kernels::Octave octave = kernels::octave_holding(space.octaves.front(), places[i].place);
      HWY_DYNAMIC_DISPATCH(describe_keypoint)(levels, octave, places[i], keypoints[i].angle, is_root,
                                              descriptors.row(i));
    }
  });
}

FeatureSet describe_cpu(Stream& stream, const ScaleSpace& space, std::span<const kernels::Extremum> extrema,
                        const SiftSettings& settings) {
  const float* levels = space.levels.on_cpu(stream).data();
  const auto octave_of = [&](int i) {
    return kernels::octave_holding(space.octaves.front(), extrema[i].place);
  };
  // Points are visited in the order of memory, so that neighbours find their pixels in the cache.
  const auto for_the_strongest = [&](int count, const std::function<void(int)>& visit) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int i) { return extrema[i].place; });
    parallel_strips(count, 32,
                    [&](int begin, int end) { std::for_each(&order[begin], &order[end - 1] + 1, visit); });
  };

  std::vector<std::vector<float>> angles(std::min<std::size_t>(extrema.size(), settings.max_features));
  for_the_strongest(static_cast<int>(angles.size()), [&](int i) {
    HWY_DYNAMIC_DISPATCH(find_orientations)(levels, octave_of(i), extrema[i], angles[i]);
  });
  std::vector<int> starts{0};
  while (starts.size() <= angles.size() && starts.back() < settings.max_features) {
    starts.push_back(
        std::min(settings.max_features, starts.back() + static_cast<int>(angles[starts.size() - 1].size())));
  }

  FeatureSet set;
  set.reserve(stream, starts.back());
  set.size = starts.back();
  const std::span<Keypoint> keypoints = set.keypoints.on_cpu(stream);
  const Image descriptors = on_cpu(stream, set.descriptors);
  for_the_strongest(static_cast<int>(starts.size()) - 1, [&](int i) {
    const kernels::Octave octave = octave_of(i);
    for (int k = starts[i]; k < starts[i + 1]; ++k) {
      const float angle = angles[i][k - starts[i]];
      keypoints[k] = std::bit_cast<Keypoint>(
          kernels::make_keypoint(octave, extrema[i], angle, settings.doubled ? 1 : 0));
      HWY_DYNAMIC_DISPATCH(describe_keypoint)(levels, octave, extrema[i], angle, settings.is_root,
                                              descriptors.row(k));
    }
  });
  return set;
}

}  // namespace pixmoor
#endif
