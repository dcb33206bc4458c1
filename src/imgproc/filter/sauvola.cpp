// Sauvola's adaptive threshold (Sauvola and Pietikäinen, "Adaptive document image binarization", Pattern
// Recognition, 2000). With the mean m and the standard deviation s of a square window, a pixel is ink if
//   level <= m * (1 + k * (s / 128 - 1)) + offset.
// The offset is an addition to the paper. The window's sums are exact sliding sums, with a mirrored border.
#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/filter/sauvola.launch.h"
#include "imgproc/statistics/data_range.h"
#include "runtime/memory/block.h"

namespace pixmoor {
namespace {

void sauvola_strip(const Image& source, const kernels::SauvolaRule rule, const Image& target, int begin,
                   int end) {
  const int width = source.width();
  const int radius = rule.radius;
  const double area = std::pow(2 * radius + 1, 2);
  // The first two hold sums down each column of the window, with a margin for the mirrored border. The other
  // two hold their prefix sums along the row, which are exact in doubles.
  std::vector<int> levels(width + 2 * radius);
  std::vector<int> squares(levels.size());
  std::vector<double> level_totals(levels.size() + 1);
  std::vector<double> square_totals(levels.size() + 1);
  const auto add_row = [&](int y, int sign) {
    const std::uint8_t* __restrict row = source.row(kernels::mirror(y, source.height()));
    int* __restrict level = &levels[radius];
    int* __restrict square = &squares[radius];
    for (int x = 0, count = width; x < count; ++x) {
      level[x] += sign * row[x];
      square[x] += sign * row[x] * row[x];
    }
  };
  for (int y = begin - radius; y < begin + radius; ++y) add_row(y, 1);
  for (int y = begin; y < end; ++y) {
    add_row(y + radius, 1);
    std::int64_t level = 0;
    std::int64_t square = 0;
    for (int x = -radius; x < width + radius; ++x) {
      const int from = radius + kernels::mirror(x, width);
      level_totals[x + radius + 1] = static_cast<double>(level += levels[from]);
      square_totals[x + radius + 1] = static_cast<double>(square += squares[from]);
    }
    const std::uint8_t* row = source.row(y);
    std::uint8_t* __restrict out = target.row(y);
    for (int x = 0, side = 2 * radius + 1; x < width; ++x) {
      const auto excess = static_cast<float>(level_totals[x + side] - level_totals[x] - area * row[x]);
      out[x] = is_ink(rule, row[x], excess, static_cast<float>(square_totals[x + side] - square_totals[x]))
                   ? 0
                   : 255;
    }
    add_row(y - radius, -1);
  }
}

DeviceArray grey_levels(Stream& stream, DeviceArray picture, double gamma) {
  if (picture.channels() > 1)
    picture = convert_colours(stream, picture, picture.channels() == 3 ? Colours::rgb : Colours::rgba,
                              Colours::grey);
  if (const ElementType type = picture.shape().type; type != ElementType::u8)
    picture = convert(stream, picture, ElementType::u8, 255 / white_of(type));
  if (gamma == 1) return picture;
  std::array<std::uint8_t, 256> curve{};
  for (int level = 0; level < 256; ++level)
    curve[level] = std::lround(255 * std::pow(level / 255.0, 1 / gamma));
  const DeviceArray table(stream, {256, 1});
  upload_bytes(stream, curve.data(), bytes_of(table));
  return look_up(stream, picture, table);
}

/// Whether each row of an array of bytes starts and ends with a word.
bool has_whole_words(const DeviceArray& array) {
  const DeviceBytes bytes = bytes_of(array);
  const backend::Range& block = bytes.block->range;
  // A graph's argument has no address yet.
  if (block.memory == nullptr || block.memory->mirrored) return false;
  const std::uint64_t start = block.memory->address + block.offset + bytes.offset;
  return start % 4 == 0 && array.pitch() % 4 == 0 && array.width() % 4 == 0;
}

}  // namespace

DeviceArray sauvola(Stream& stream, const DeviceArray& source, const SauvolaOptions& options,
                    const DeviceArray& target) {
  require_picture(source.shape(), "source");
  require_within(options.radius, 1, 2047, "radius");
  require_within(options.k, -10, 10, "k");
  require_within(options.gamma, 0.1, 10, "gamma");
  require_within(options.offset, -255, 255, "offset");
  const int width = source.width();
  const int height = source.height();
  DeviceArray result = make_target(stream, target, {width, height}, {source});
  if (result.shape().empty()) return result;
  const DeviceArray grey =
      grey_levels(stream, stretch_to_white(stream, source, options.data_range), options.gamma);
  const int side = 2 * options.radius + 1;
  const kernels::SauvolaRule rule{options.radius, static_cast<float>(options.k),
                                  static_cast<float>(options.offset), static_cast<float>(1.0 / side / side)};
  if (is_cpu(stream)) {
    const Image from = on_cpu(stream, grey);
    const Image to = on_cpu(stream, result);
    parallel_strips(height, divide_up(height, 2 * core_count()),
                    [&](int begin, int end) { sauvola_strip(from, rule, to, begin, end); });
    return result;
  }
  if (options.radius <= kernels::narrow_radius) {
    launch(
        stream,
        {divide_up(width, kernels::narrow_columns(options.radius)), divide_up(height, kernels::narrow_rows)},
        kernels::ThresholdNarrow{
            has_whole_words(grey) && has_whole_words(result) ? ElementType::i32 : ElementType::u8,
            options.radius % 4, grey, result, pixels_of(grey), element_pitch(result), rule});
    return result;
  }
  const int pitch = round_up(width, 8);
  const Buffer<kernels::RowSums> sums(stream, checked_count(std::int64_t{pitch} * height, "source"));
  launch(stream, linear_grid(height),
         kernels::SumAlongRows{grey, Buffer<kernels::uint4>(sums), pixels_of(grey), pitch, options.radius});
  // Each strip starts by summing a whole window, so larger windows get taller strips.
  const int strip = std::clamp(round_up(side, 8), 64, 256);
  launch_over(stream, width, divide_up(height, strip),
              kernels::ThresholdColumns{grey, sums, result, pixels_of(grey), pitch, element_pitch(result),
                                        strip, rule});
  return result;
}

}  // namespace pixmoor
