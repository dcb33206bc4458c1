// Dense inverse search (Kroeger, Timofte, Dai and Van Gool, "Fast Optical Flow using Dense Inverse Search",
// ECCV 2016). From coarse to fine, overlapping patches are aligned, their shifts are averaged into a dense
// field, and that is refined to lower
//   sum of |J(p + w) - I(p)| + smoothness * |gradient of w|,  both robust.
// It departs from the paper in two ways. The pictures I and J are local contrast, so that no step needs to
// know of exposure. And neighbours exchange shifts in a second search, instead of in a serial scan.
#include "pixmoor/flow.h"

#include "base/parallel.h"
#include "features/flow/flow.launch.h"
#include "features/flow/flow_batch.h"
#include "imgproc/arguments.h"
#include "imgproc/statistics/data_range.h"
#include "imgproc/to_grey.h"

namespace pixmoor {
namespace {

using kernels::FlowLevel;

void require_pair(const FlowPair& pair) {
  require_picture(pair.from.shape(), "`from`");
  require_picture(pair.to.shape(), "`to`");
  const Shape mask{pair.from.width(), pair.from.height()};
  if (pair.to.width() != mask.width || pair.to.height() != mask.height) {
    fail<InputError>("optical flow needs pictures of one size, not {}x{} and {}x{}", mask.width, mask.height,
                     pair.to.width(), pair.to.height());
  }
  if (!is_absent(pair.from_mask)) require_shape(pair.from_mask.shape(), mask, "`from_mask`");
  if (!is_absent(pair.to_mask)) require_shape(pair.to_mask.shape(), mask, "`to_mask`");
}

Size largest_of(std::span<const FlowLevel> pictures) {
  return {std::ranges::max(pictures, {}, &FlowLevel::width).width,
          std::ranges::max(pictures, {}, &FlowLevel::height).height};
}

/// The workgroups of a kernel that gives each patch a row of its invocations.
Grid over_patches(Size size, int pictures) {
  return {divide_up(kernels::patches_along(size.width), kernels::SearchFlowPatches::group_height),
          kernels::patches_along(size.height), pictures};
}

void load_picture(Stream& stream, const FlowBatch& batch, const FlowLevel& level,
                  const MaskedPicture& picture) {
  const auto& [pixels, mask] = picture;
  launch_over(stream, level.width, level.height,
              kernels::LoadFlowPicture{.pixel = pixels.shape().type,
                                       .picture = pixels,
                                       .mask = is_absent(mask) ? pixels : mask,
                                       .greys = batch.greys.slice(
                                           level.grey, static_cast<std::size_t>(level.width) * level.height),
                                       .size = pixels_of(pixels),
                                       .channels = pixels.channels(),
                                       .mask_pitch = is_absent(mask) ? 0 : element_pitch(mask),
                                       .to_levels = level_scale(pixels.shape().type),
                                       .width = level.width,
                                       .height = level.height,
                                       .scale = level.scale});
}

void solve_level(Stream& stream, const FlowBatch& batch, const Buffer<FlowLevel>& levels, Size size) {
  const int count = batch.searched_count;
  launch_over(stream, size.width + 2 * kernels::contrast_border, size.height + 2 * kernels::contrast_border,
              2 * batch.pair_count, kernels::FindFlowContrast{levels, batch.greys, batch.contrasts});
  for (const int first : {1, 0}) {
    launch(stream, over_patches(size, count),
           kernels::SearchFlowPatches{first, levels, batch.contrasts, batch.flows[0], batch.seeds,
                                      batch.patches[1 - first], batch.patches[first]});
  }
  launch_over(stream, size.width, size.height, count,
              kernels::DensifyFlow{levels, batch.contrasts, batch.patches[0], batch.flows[0]});
  if (batch.options.smoothness == 0) return;
  launch_over(stream, size.width, size.height, count,
              kernels::LineariseFlow{levels, batch.contrasts, batch.flows[0], batch.terms,
                                     static_cast<float>(batch.options.smoothness)});
  for (std::size_t i = 0; i < flow_momenta.size(); ++i) {
    launch_over(
        stream, size.width, size.height, count,
        kernels::RelaxFlow{levels, batch.terms, batch.flows[i % 2], batch.flows[1 - i % 2], flow_momenta[i]});
  }
}

void find_flow_gpu(Stream& stream, const FlowBatch& batch, std::span<const MaskedPicture> pictures,
                   std::span<const Flow> results) {
  const Buffer<FlowLevel>& table = batch.table;
  const auto at_level = [&](std::size_t k) { return table.slice(k * pictures.size(), pictures.size()); };

  for (std::size_t i = 0; i < pictures.size(); ++i)
    load_picture(stream, batch, batch.levels[0][i], pictures[i]);
  for (std::size_t k = 1; k < batch.levels.size(); ++k) {
    const Size size = largest_of(batch.levels[k]);
    launch_over(stream, size.width, size.height, 2 * batch.pair_count,
                kernels::HalveFlowLevel{at_level(k - 1), at_level(k), batch.greys});
  }
  for (std::size_t k = batch.levels.size(); k-- > 0;)
    solve_level(stream, batch, at_level(k), largest_of(batch.levels[k]));
  launch(stream, over_patches(largest_of(batch.levels[0]), batch.pair_count),
         kernels::JudgeFlowPatches{at_level(0), batch.contrasts, batch.flows[0], batch.confidences,
                                   batch.options.checks_backward ? 1 : 0});
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto& [vectors, confidence] = results[i];
    launch_over(stream, vectors.width(), vectors.height(),
                kernels::StoreFlow{table.slice(i, 1), batch.flows[0], batch.confidences, vectors, confidence,
                                   vectors.width(), vectors.height(), element_pitch(vectors),
                                   element_pitch(confidence)});
  }
}

void find_flow(Stream& stream, std::span<const FlowPair> pairs, std::span<const Flow> results,
               const FlowOptions& options) {
  std::vector<MaskedPicture> pictures;
  for (const FlowPair& pair : pairs)
    pictures.push_back({stretch_to_white(stream, pair.from, 0), pair.from_mask});
  for (const FlowPair& pair : pairs) pictures.push_back({stretch_to_white(stream, pair.to, 0), pair.to_mask});
  solve_flow(stream, FlowBatch(stream, pairs, options), pictures, results);
}

}  // namespace

void solve_flow(Stream& stream, const FlowBatch& batch, std::span<const MaskedPicture> pictures,
                std::span<const Flow> results) {
  (is_cpu(stream) ? find_flow_cpu : find_flow_gpu)(stream, batch, pictures, results);
}

std::vector<Flow> optical_flow(Stream& stream, std::span<const FlowPair> pairs, const FlowOptions& options) {
  require_within(options.finest_level, 0, 4, "finest_level");
  require_within(options.smoothness, 0, 1000, "smoothness");
  std::ranges::for_each(pairs, require_pair);
  // A GPU wants few launches, and the CPU planes that stay in its cache.
  constexpr std::size_t max_batch_pairs = 1024;
  const std::int64_t max_batch_pixels = is_cpu(stream) ? std::int64_t{50'000} * core_count() : 4'000'000;
  std::vector<Flow> results;
  std::vector<FlowPair> waiting;
  std::vector<Flow> targets;
  std::int64_t pixels = 0;
  for (const FlowPair& pair : pairs) {
    const int width = pair.from.width();
    const int height = pair.from.height();
    results.push_back({DeviceArray(stream, {width, height, 2, ElementType::f32}),
                       DeviceArray(stream, {width, height, 1, ElementType::f32})});
    if (!pair.from.shape().empty()) {
      waiting.push_back(pair);
      targets.push_back(results.back());
      pixels += (std::int64_t{width} * height) >> (2 * options.finest_level);
    }
    const bool is_due =
        pixels >= max_batch_pixels || waiting.size() == max_batch_pairs || &pair == &pairs.back();
    if (waiting.empty() || !is_due) continue;
    find_flow(stream, waiting, targets, options);
    waiting.clear();
    targets.clear();
    pixels = 0;
  }
  return results;
}

Flow optical_flow(Stream& stream, const FlowPair& pair, const FlowOptions& options) {
  return optical_flow(stream, {&pair, 1}, options)[0];
}

}  // namespace pixmoor
