// Canny's edge detector ("A Computational Approach to Edge Detection", 1986): ridges of Sobel's gradient, and
// hysteresis. That is a union-find in which the strong ridges start in one tree, so it needs no iterations.
#include <bit>

#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "imgproc/inspection/canny.launch.h"
#include "imgproc/inspection/runs.h"
#include "pixmoor/inspection.h"

namespace pixmoor {
namespace {

/// OpenCV divides the gradients of size 7 by 16, so that they fit in 16 bits.
double gradient_scale(int size) { return size == 7 ? 1.0 / 16 : 1; }

void code_row(const float* dx, const float* dy, int width, int channels, int is_squared,
              std::uint32_t* codes) {
  std::fill_n(codes, width, 0);
  for (int c = 0; c < channels; ++c) {
    for (int x = 0; x < width; ++x) {
      const std::uint32_t code = kernels::edge_code(static_cast<int>(dx[x * channels + c]),
                                                    static_cast<int>(dy[x * channels + c]), is_squared);
      codes[x] = code >> 2 > codes[x] >> 2 ? code : codes[x];
    }
  }
}

void find_ridges_cpu(Stream& stream, const DeviceArray& source, int size, const kernels::EdgeLevels& levels,
                     const RunForest& forest) {
  const auto slope = [&](int dx, int dy) {
    DeviceArray sums = sobel(stream, source, dx, dy, size, Border::replicate);
    if (size < 7) return sums;
    return convert(stream, convert(stream, sums, ElementType::i16, gradient_scale(size)), ElementType::f32);
  };
  const std::array slopes{slope(1, 0), slope(0, 1)};
  const Image across = on_cpu(stream, slopes[0]);
  const Image down = on_cpu(stream, slopes[1]);
  std::uint32_t* words = forest.words.on_cpu(stream).data();
  int* parents = forest.parents.on_cpu(stream).data();
  const std::ptrdiff_t pitch = 32 * forest.columns + 2;
  parallel_strips(across.height(), 32, [&](int begin, int end) {
    std::vector<std::uint32_t> codes((end - begin + 2) * pitch);
    for (int y = std::max(begin - 1, 0); y < std::min(end + 1, across.height()); ++y) {
      code_row(across.row<float>(y), down.row<float>(y), across.width(), across.channels(), levels.is_squared,
               &codes[(y - begin + 1) * pitch + 1]);
    }
    for (int word = begin * forest.columns; word < end * forest.columns; ++word) {
      const std::uint32_t* code =
          &codes[(word / forest.columns - begin + 1) * pitch + word % forest.columns * 32 + 1];
      std::uint32_t ridges = 0;
      std::uint32_t strong = 0;
      for (std::uint32_t bit = 1; bit != 0; bit <<= 1, ++code) {
        const int strength = static_cast<int>(*code >> 2);
        if (strength <= levels.low) continue;
        const int next = kernels::edge_step(*code, static_cast<int>(pitch));
        ridges |= kernels::is_ridge(*code, code[-next], code[next]) ? bit : 0;
        strong |= strength > levels.high ? bit : 0;
      }
      words[word] = ridges;
      kernels::plant_runs(parents, word, ridges, strong);
    }
  });
}

void write_edges_cpu(Stream& stream, const RunForest& forest, const Image& target) {
  const std::uint32_t* words = forest.words.on_cpu(stream).data();
  const int* parents = forest.parents.on_cpu(stream).data();
  parallel_for(target.height(), [&](int y) {
    std::fill_n(target.row(y), target.width(), 0);
    for (int column = 0; column < forest.columns; ++column) {
      const int word = y * forest.columns + column;
      for (std::uint32_t rest = words[word]; rest != 0; rest &= rest - 1) {
        int node = kernels::node_at(word, words[word], kernels::lowest_bit(rest));
        while (parents[node] != -node) node = -parents[node];
        target.row(y)[32 * column + std::countr_zero(rest)] = node == 0 ? 255 : 0;
      }
    }
  });
}

}  // namespace

DeviceArray canny(Stream& stream, const DeviceArray& source, double low, double high,
                  const CannyOptions& options, const DeviceArray& target) {
  require_image(source);
  require_shape(source.shape(), with_type(source.shape(), ElementType::u8), "source");
  if (options.size != 3 && options.size != 5 && options.size != 7)
    fail<InputError>("size is {}; expected 3, 5 or 7", options.size);
  require_within(low, 0, 1e9, "low");
  require_within(high, 0, 1e9, "high");
  const Size size{source.width(), source.height()};
  DeviceArray result = make_target(stream, target, {size.width, size.height, 1, ElementType::u8}, {source});
  if (result.shape().empty()) return result;
  const auto level = [&](double value) {
    return static_cast<int>(
        std::min(std::pow(value * gradient_scale(options.size), options.l2_gradient ? 2 : 1), 1e9));
  };
  const kernels::EdgeLevels levels{level(std::min(low, high)), level(std::max(low, high)),
                                   options.l2_gradient ? 1 : 0};
  const RunForest forest(stream, size);
  if (is_cpu(stream)) {
    find_ridges_cpu(stream, source, options.size, levels, forest);
    forest.unite(stream, 8);
    write_edges_cpu(stream, forest, on_cpu(stream, result));
    return result;
  }
  launch(stream, {divide_up(size.width, 96), divide_up(size.height, 16)},
         kernels::FindRidges{options.size / 2, source, forest.words, forest.parents, pixels_of(source),
                             source.channels(), forest.columns, levels});
  forest.unite(stream, 8);
  launch_over(stream, size.width, divide_up(size.height, 32),
              kernels::WriteEdges{forest.words, forest.parents, result, pixels_of(result), forest.columns});
  return result;
}

}  // namespace pixmoor
