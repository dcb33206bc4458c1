// Connected component labelling: runs are united, and each component's label is the rank of its first run.
#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/inspection/components.launch.h"
#include "imgproc/inspection/runs.h"
#include "pixmoor/inspection.h"

namespace pixmoor {
namespace {

void label_cpu(Stream& stream, const Image& mask, const RunForest& forest, int connectivity,
               const Image& target) {
  std::uint32_t* words = forest.words.on_cpu(stream).data();
  int* parents = forest.parents.on_cpu(stream).data();
  parallel_for(mask.height(), [&](int y) {
    const std::uint8_t* row = mask.row(y);
    for (int left = 0, word = y * forest.columns; left < mask.width(); left += 32, ++word) {
      std::uint32_t bits = 0;
      for (int i = std::min(32, mask.width() - left); i-- > 0;)
        bits = bits << 1 | (row[left + i] != 0 ? 1 : 0);
      words[word] = bits;
      kernels::plant_runs(parents, word, bits, 0);
    }
  });
  forest.unite(stream, connectivity);
  // A parent comes before its child, so it holds its label by the time that the child asks.
  int labels = 0;
  for (int word = 0; word < forest.count; ++word) {
    int node = kernels::first_node(word);
    for (std::uint32_t rest = kernels::run_starts(words[word]); rest != 0; rest &= rest - 1, ++node)
      parents[node] = parents[node] == -node ? ++labels : parents[-parents[node]];
  }
  parallel_for(mask.height(), [&](int y) {
    int* row = target.row<int>(y);
    std::fill_n(row, mask.width(), 0);
    for (int word = y * forest.columns; word < (y + 1) * forest.columns; ++word) {
      int* first = row + std::ptrdiff_t{32} * (word - y * forest.columns);
      const int* label = parents + kernels::first_node(word);
      for (std::uint32_t rest = words[word]; rest != 0; rest &= rest + kernels::lowest_bit(rest)) {
        const int start = std::countr_zero(rest);
        std::fill_n(first + start, std::countr_one(rest >> start), *label++);
      }
    }
  });
}

}  // namespace

DeviceArray connected_components(Stream& stream, const DeviceArray& mask, int connectivity,
                                 const DeviceArray& target) {
  const Size size{mask.width(), mask.height()};
  require_shape(mask.shape(), {size.width, size.height, 1, ElementType::u8}, "mask");
  if (connectivity != 4 && connectivity != 8)
    fail<InputError>("connectivity is {}; expected 4 or 8", connectivity);
  DeviceArray result = make_target(stream, target, with_type(mask.shape(), ElementType::i32), {mask});
  if (result.shape().empty()) return result;
  const RunForest forest(stream, size);
  if (is_cpu(stream)) {
    label_cpu(stream, on_cpu(stream, mask), forest, connectivity, on_cpu(stream, result));
    return result;
  }
  const auto& [columns, count, words, parents] = forest;
  launch_along(stream, count, kernels::PackMask{mask, words, parents, pixels_of(mask), columns, count});
  forest.unite(stream, connectivity);
  const int groups = divide_up(count, 256);
  const Buffer<std::uint32_t> ranks(stream, count);
  const Buffer<int> totals(stream, groups);
  launch_along(stream, count, kernels::RankRoots{words, parents, ranks, totals, count});
  launch(stream, {1}, kernels::SumRootTotals{totals, groups});
  launch_over(stream, size.width, divide_up(size.height, 4),
              kernels::WriteLabels{words, parents, ranks, totals, result, pixels_of(result), columns});
  return result;
}

}  // namespace pixmoor
