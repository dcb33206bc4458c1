// Dense inverse search (see flow.cpp) on the CPU. Each pair runs through all its levels by itself.
#include "features/flow/flow_cpu.h"

namespace pixmoor {
namespace {

/// `host` has the buffers. `pictures` and `results` are the pair's own.
void find_pair_flow(const FlowBatch& batch, const HostFlow& host, int pair,
                    std::span<const Image, 4> pictures, std::span<const Image, 2> results) {
  const auto flow_of = [&](std::size_t level, int side) {
    HostFlow flow = host;
    flow.level = batch.levels[level][pair + side * batch.pair_count];
    return flow;
  };
  std::size_t count = 1;
  while (count < batch.levels.size() && batch.levels[count][pair].width > 0) ++count;
  parallel_for(2, [&](int side) {
    flow_of(0, side).load(pictures[2 * side], pictures[2 * side + 1]);
    for (std::size_t level = 1; level < count; ++level)
      flow_of(level, side).halve(flow_of(level - 1, side).level);
  });
  for (std::size_t level = count; level-- > 0;) {
    parallel_for(2, [&](int side) { flow_of(level, side).find_contrast(); });
    parallel_for(batch.options.checks_backward ? 2 : 1, [&](int side) {
      flow_of(level, side).search();
      if (batch.options.smoothness > 0)
        flow_of(level, side).refine(static_cast<float>(batch.options.smoothness));
    });
  }
  flow_of(0, 0).judge(batch.options.checks_backward);
  flow_of(0, 0).store(results[0], results[1]);
}

}  // namespace

void find_flow_cpu(Stream& stream, const FlowBatch& batch, std::span<const MaskedPicture> pictures,
                   std::span<const Flow> results) {
  const auto address = [&](const auto& buffer) { return buffer.on_cpu(stream).data(); };
  const HostFlow host{{},
                      address(batch.greys),
                      address(batch.contrasts),
                      address(batch.seeds),
                      {address(batch.patches[0]), address(batch.patches[1])},
                      {address(batch.flows[0]), address(batch.flows[1])},
                      address(batch.terms),
                      address(batch.confidences)};
  std::vector<std::array<Image, 6>> images;
  for (int i = 0; i < batch.pair_count; ++i) {
    const MaskedPicture& to = pictures[batch.pair_count + i];
    images.push_back({on_cpu(stream, pictures[i].pixels), on_cpu(stream, pictures[i].mask),
                      on_cpu(stream, to.pixels), on_cpu(stream, to.mask), on_cpu(stream, results[i].vectors),
                      on_cpu(stream, results[i].confidence)});
  }
  parallel_for(batch.pair_count, [&](int i) {
    find_pair_flow(batch, host, i, std::span(images[i]).first<4>(), std::span(images[i]).last<2>());
  });
}

}  // namespace pixmoor
