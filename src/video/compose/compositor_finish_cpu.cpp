// The CPU version of the kernel finish_rig. It writes the output frame from the blended blocks, and takes the
// luma detail within each block from the camera with the highest mask there.
#include <vector>

#include "base/parallel.h"
#include "video/compose/compositor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "video/compose/compositor_finish_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

using kernels::FrameView;
using kernels::RigLayer;

/// A row of blocks, with the words of each kind together. The compiler vectorises the loops over it.
template <int Words>
struct Row {
  using Sample = std::conditional_t<Words == 1, std::uint8_t, std::uint16_t>;

  explicit Row(int blocks) : width(blocks), words(static_cast<std::size_t>(3 * Words) * blocks) {}
  std::uint32_t* means() { return words.data(); }
  std::uint32_t* lumas() { return &words[Words * width]; }
  std::uint32_t* colours() { return &words[2 * Words * width]; }

  int width;  // also the distance from a block's first word to its second
  std::vector<std::uint32_t> words;
};

template <int Words>
void keep_highest_priority(const std::uint32_t* HWY_RESTRICT means, const std::uint32_t* HWY_RESTRICT lumas,
                           int count, int pitch, std::uint32_t* HWY_RESTRICT best_means,
                           std::uint32_t* HWY_RESTRICT best_lumas) {
  for (int x = 0; x < count; ++x) {
    const std::uint32_t leads =
        kernels::block_priority(means[Words * x]) > kernels::block_priority(best_means[x]) ? ~0U : 0;
    for (int word = 0; word < Words; ++word) {
      const int at = word * pitch + x;
      best_lumas[at] ^= (best_lumas[at] ^ lumas[Words * x + word]) & leads;
      best_means[at] ^= (best_means[at] ^ means[Words * x + word]) & leads;
    }
  }
}

template <int Words>
void take_colours(const HostRig& rig, const std::uint32_t* blended, Row<Words>& row) {
  const int width = row.width;
  std::uint32_t* HWY_RESTRICT colours = row.colours();
  for (int x = 0; x < width; ++x) {
    for (int word = 0; word < Words; ++word)
      colours[word * width + x] =
          Words == 1 ? blended[x] : kernels::bytes_of_halves(blended[2 * x], blended[2 * x + 1], 1 - word);
  }
  for (const Rect& strip : rig.plain_strips) {
    for (int word = 0; word < Words; ++word)
      std::copy_n(row.means() + word * width + strip.x, strip.width, colours + word * width + strip.x);
  }
}

template <int Words>
HWY_INLINE int level_at(const std::uint32_t* blocks, int pitch, int x, int channel) {
  return kernels::joined_level(blocks[x], blocks[(Words - 1) * pitch + x], channel, Words);
}

template <int Words>
void write_lumas(Row<Words>& row, int first, int width, int quantum,
                 typename Row<Words>::Sample* HWY_RESTRICT out) {
  const auto level = [=, means = row.means(), lumas = row.lumas(), colours = row.colours(),
                      pitch = row.width](int x, int i) HWY_ATTR {
    const int change = level_at<Words>(colours, pitch, x, 0) - level_at<Words>(means, pitch, x, 0);
    return kernels::luma_sample(level_at<Words>(lumas, pitch, x, first + i), change, Words, quantum);
  };
  for (int x = 0; x < width / 2; ++x) {
    out[2 * x] = level(x, 0);
    out[2 * x + 1] = level(x, 1);
  }
  if (width % 2 != 0) out[width - 1] = level(width / 2, 0);
}

template <int Words, int Stride>
void write_chroma(Row<Words>& row, int quantum, typename Row<Words>::Sample* HWY_RESTRICT blue,
                  typename Row<Words>::Sample* HWY_RESTRICT red) {
  const auto level = [=, means = row.means(), colours = row.colours(), pitch = row.width](int x, int channel)
                         HWY_ATTR {
                           const int grey = kernels::joined_level(kernels::no_colour, 0, channel, Words);
                           const int blended = level_at<Words>(colours, pitch, x, channel);
                           return kernels::stored_level(means[x] != 0 ? blended : grey, Words, quantum);
                         };
  for (int x = 0, count = row.width; x < count; ++x) {
    blue[Stride * x] = level(x, 1);
    (Stride == 2 ? blue[2 * x + 1] : red[x]) = level(x, 2);
  }
}

template <int Words>
void finish_rows_in(const HostRig& rig, const Image& blended, const FrameView& view, std::uint8_t* target,
                    int begin, int end) {
  const auto& [luma, blue, red] = view.components;
  const auto samples = [&](const kernels::Component& part, int y) {
    return reinterpret_cast<typename Row<Words>::Sample*>(target + part.offset + y * part.pitch);
  };
  Row<Words> row(blue.width);
  for (int y = begin; y < end; ++y) {
    std::fill(row.means(), row.colours(), 0);
    for (const RigLayer& layer : rig.layers) {
      const int left = std::max(0, layer.area.x);
      const int count = std::min(blue.width, layer.area.x + layer.area.width) - left;
      if (!kernels::holds_row(layer.area, y) || count <= 0) continue;
      const int from = Words * (kernels::row_start_in(layer.area, y) + left - layer.area.x);
      keep_highest_priority<Words>(rig.means + from, rig.lumas + from, count, row.width, row.means() + left,
                                   row.lumas() + left);
    }
    take_colours(rig, blended.row<std::uint32_t>(y), row);
    for (int line = 2 * y; line < std::min(2 * y + 2, luma.height); ++line)
      write_lumas(row, line % 2 * 2, luma.width, view.quantum, samples(luma, line));
    (blue.stride == 2 * Words ? write_chroma<Words, 2>
                              : write_chroma<Words, 1>)(row, view.quantum, samples(blue, y), samples(red, y));
  }
}

void finish_rows(const HostRig& rig, const Image& blended, const FrameView& view, std::uint8_t* target,
                 int begin, int end) {
  (rig.words == 1 ? finish_rows_in<1> : finish_rows_in<2>)(rig, blended, view, target, begin, end);
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(finish_rows);

void finish_rig_cpu(const HostRig& rig, const Image& blended, const kernels::FrameView& view,
                    std::uint8_t* target) {
  constexpr int block_rows = 16;
  parallel_strips(blended.height(), block_rows, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(finish_rows)(rig, blended, view, target, begin, end);
  });
}

}  // namespace pixmoor
#endif
