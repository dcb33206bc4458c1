#include "features/flow/flow_batch.h"

#include "base/integer_math.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

using kernels::FlowLevel;

// The coarsest level has a few patches each way, and whole shifts are tried on those that are nearly as
// small.
std::vector<Size> level_sizes(const DeviceArray& picture, int finest_level) {
  std::vector<Size> sizes{
      {divide_up(picture.width(), 1 << finest_level), divide_up(picture.height(), 1 << finest_level)}};
  while (std::min(sizes.back().width, sizes.back().height) >= 16 &&
         std::max(sizes.back().width, sizes.back().height) >= 40)
    sizes.push_back({divide_up(sizes.back().width, 2), divide_up(sizes.back().height, 2)});
  return sizes;
}

/// Appends a grid that has in each cell the shift of a nearby match, and notes it in `level`.
void add_seeds(const FlowPair& pair, bool is_backward, FlowLevel& level, std::vector<float>& seeds) {
  const int columns = divide_up(pair.from.width(), kernels::seed_cell);
  const int rows = divide_up(pair.from.height(), kernels::seed_cell);
  const auto is_inside = [&](Vector2 at) {
    return at.x >= 0 && at.y >= 0 && at.x < pair.from.width() && at.y < pair.from.height();
  };
  std::vector<const Correspondence*> nearest(static_cast<std::size_t>(columns) * rows);
  std::vector<int> reached;
  const auto reach = [&](int x, int y, const Correspondence* match) {
    if (x < 0 || y < 0 || x >= columns || y >= rows || nearest[y * columns + x] != nullptr) return;
    nearest[reached.emplace_back(y * columns + x)] = match;
  };
  for (const Correspondence& match : pair.matches) {
    const Vector2 at = is_backward ? match.b : match.a;
    if (is_inside(match.a) && is_inside(match.b))
      reach(static_cast<int>(at.x) / kernels::seed_cell, static_cast<int>(at.y) / kernels::seed_cell, &match);
  }
  if (reached.empty()) return;
  for (std::size_t next = 0; next < nearest.size(); ++next) {
    const int cell = reached[next];
    for (int k = 1; k <= 4; ++k)
      reach(cell % columns + kernels::neighbour_x(k), cell / columns + kernels::neighbour_y(k),
            nearest[cell]);
  }
  level.seeds = static_cast<int>(seeds.size() / 2);
  level.seed_columns = columns;
  level.seed_rows = rows;
  const double sign = is_backward ? -1 : 1;
  for (const Correspondence* match : nearest) {
    seeds.push_back(static_cast<float>(sign * (match->b.x - match->a.x)));
    seeds.push_back(static_cast<float>(sign * (match->b.y - match->a.y)));
  }
}

/// Hands out consecutive ranges of a buffer.
struct Offsets {
  int take(std::int64_t width, std::int64_t height) {
    const int first = end;
    end = checked_count(4 * (end + width * height), "the optical flow") / 4;
    return first;
  }
  int end = 0;
};

}  // namespace

FlowBatch::FlowBatch(Stream& stream, std::span<const FlowPair> pairs, const FlowOptions& given)
    : options(given),
      pair_count(static_cast<int>(pairs.size())),
      searched_count(given.checks_backward ? 2 * pair_count : pair_count) {
  constexpr int border = kernels::contrast_border;
  Offsets in_greys;
  Offsets in_contrasts;
  Offsets in_fields;
  Offsets in_patches;
  std::vector<float> all_seeds{0, 0};  // never empty, since some drivers load through a null address
  for (int i = 0; i < 2 * pair_count; ++i) {
    const std::vector<Size> sizes = level_sizes(pairs[i % pair_count].from, options.finest_level);
    const auto [width, height] = sizes[0];
    FlowLevel level{};
    const int first_contrast = in_contrasts.take(width + 2 * border, height + 2 * border);
    if (i < searched_count) {
      level.field = in_fields.take(width, height);
      level.patches = in_patches.take(kernels::patches_along(width), kernels::patches_along(height));
      add_seeds(pairs[i % pair_count], i >= pair_count, level, all_seeds);
    }
    levels.resize(std::max(levels.size(), sizes.size()), std::vector<FlowLevel>(2 * pairs.size()));
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      const Size coarse = k + 1 < sizes.size() ? sizes[k + 1] : Size();
      level.width = sizes[k].width;
      level.height = sizes[k].height;
      level.grey = in_greys.take(level.width, level.height);
      level.contrast = first_contrast + border * kernels::contrast_pitch(level) + border;
      level.coarse_width = coarse.width;
      level.coarse_height = coarse.height;
      level.reach = k + 1 == sizes.size() ? 3 : k + 2 == sizes.size() ? 2 : 0;
      level.scale = 1 << (options.finest_level + k);
      levels[k][i] = level;
    }
  }
  for (std::vector<FlowLevel>& pictures : levels) {
    for (int i = 0; i < 2 * pair_count; ++i) {
      const FlowLevel& other = pictures[(i + pair_count) % (2 * pair_count)];
      pictures[i].other_contrast = other.contrast;
      pictures[i].other_field = other.field;
    }
  }
  std::vector<FlowLevel> all;
  for (const std::vector<FlowLevel>& level : levels) all.insert(all.end(), level.begin(), level.end());
  table = Buffer<FlowLevel>(stream, all);
  greys = Buffer<float>(stream, in_greys.end);
  contrasts = Buffer<float>(stream, in_contrasts.end);
  seeds = Buffer<float>(stream, all_seeds);
  for (Buffer<kernels::float4>& found : patches) found = Buffer<kernels::float4>(stream, in_patches.end);
  for (Buffer<float>& flow : flows) flow = Buffer<float>(stream, std::size_t{2} * in_fields.end);
  terms = Buffer<float>(stream, std::size_t{4} * in_fields.end);
  confidences = Buffer<float>(stream, in_patches.end);
}

}  // namespace pixmoor
