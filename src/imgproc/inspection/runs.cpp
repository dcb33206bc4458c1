// Union-find on runs of pixels, without locks (Hennequin, Lacassagne, Cabaret and Meunier, "A New Direct
// Connected Component Labeling and Analysis Algorithms for GPUs", 2018).
#include "imgproc/inspection/runs.h"

#include "base/parallel.h"
#include "imgproc/inspection/runs.launch.h"

namespace pixmoor {

RunForest::RunForest(Stream& stream, Size size)
    : columns(divide_up(size.width, 32)),
      count(checked_count(std::int64_t{columns} * size.height, "the picture")),
      words(stream, count),
      parents(stream, checked_count(16 * std::int64_t{count} + 16, "the picture")) {}

void RunForest::unite(Stream& stream, int connectivity) const {
  if (!is_cpu(stream)) {
    launch_along(stream, count, kernels::UniteWords{words, parents, columns, count, connectivity});
    return;
  }
  const std::uint32_t* bits = words.on_cpu(stream).data();
  int* nodes = parents.on_cpu(stream).data();
  const auto unite_with_row_above = [&](int y) {
    for (int x = 0; x < columns; ++x)
      kernels::unite_upwards(bits, nodes, y * columns + x, x, columns, connectivity);
  };
  // Strips share no trees but node 0, which is never written. They are joined afterwards.
  constexpr int strip = 64;
  parallel_strips(count / columns, strip, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 1; x < columns; ++x) kernels::unite_along(bits, nodes, y * columns + x, x);
      if (y > begin) unite_with_row_above(y);
    }
  });
  for (int y = strip; y < count / columns; y += strip) unite_with_row_above(y);
}

}  // namespace pixmoor
