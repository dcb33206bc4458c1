#include <vector>

#include "runtime/parallel.h"
#include "video/compositor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "video/compositor_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::Component;
using kernels::float4;
using kernels::FrameView;
using kernels::node_spacing;
using kernels::RigCamera;
using kernels::RigLayer;
using FloatLanes = hn::CappedTag<float, 16>;
using IntLanes = hn::RebindToSigned<FloatLanes>;
using Floats = hn::Vec<FloatLanes>;
using Ints = hn::Vec<IntLanes>;

constexpr FloatLanes floats;
constexpr IntLanes ints;
constexpr int lanes = hn::MaxLanes(floats);

HWY_INLINE Floats all(float value) { return hn::Set(floats, value); }
HWY_INLINE Floats within(Floats value, float low, float high) {
  return hn::Min(hn::Max(value, all(low)), all(high));
}

struct Places {
  Floats x;
  Floats y;
};

HWY_INLINE Places stepped(Places from, Places step, float share) {
  return {hn::MulAdd(step.x, all(share), from.x), hn::MulAdd(step.y, all(share), from.y)};
}

// One gather of four bytes holds a sample and, unless they are far apart, the next.
HWY_INLINE Floats sample(const std::uint8_t* frames, const Component& part, Places places) {
  const Floats x = within(hn::MulAdd(places.x, all(part.scale_x), all(part.shift_x)), 0,
                          static_cast<float>(part.width - 1));
  const Floats y = within(hn::MulAdd(places.y, all(part.scale_y), all(part.shift_y)), 0,
                          static_cast<float>(part.height - 1));
  const Ints column = hn::ConvertTo(ints, x);
  const Ints row = hn::ConvertTo(ints, y);
  const Ints at = row * hn::Set(ints, part.pitch) + column * hn::Set(ints, part.stride);
  const Ints bits = hn::Set(ints, part.is_wide != 0 ? 0xFFFF : 0xFF);
  const Floats across = x - hn::ConvertTo(floats, column);
  const auto along = [&](const std::uint8_t* start) HWY_ATTR {
    const Ints word = hn::GatherOffset(ints, reinterpret_cast<const std::int32_t*>(start), at);
    const Ints next =
        part.stride < 4
            ? hn::ShiftRightSame(word, 8 * part.stride)
            : hn::GatherOffset(ints, reinterpret_cast<const std::int32_t*>(start + part.stride), at);
    return hn::MulAdd(hn::ConvertTo(floats, (next & bits) - (word & bits)), across,
                      hn::ConvertTo(floats, word & bits));
  };
  const Floats top = along(frames + part.offset);
  return hn::MulAdd(along(frames + part.offset + part.pitch) - top, y - hn::ConvertTo(floats, row), top);
}

/// The blocks of one vector.
struct Blocks {
  Places centre;
  Places across;  ///< From one pixel to the next.
  Places down;
  Floats lead;
  Floats falloff;
};

template <bool IsFiltered>
HWY_INLINE Floats sample_square(const std::uint8_t* frames, const Component& part, Places centre,
                                const Blocks& blocks, float side, int taps) {
  if (!IsFiltered) return sample(frames, part, centre);
  const float share = 1 / static_cast<float>(taps);
  const auto offset = [&](int tap) { return side * ((static_cast<float>(tap) + 0.5F) * share - 0.5F); };
  Floats sum = all(0);
  for (int i = 0; i < taps * taps; ++i)
    sum += sample(frames, part,
                  stepped(stepped(centre, blocks.across, offset(i % taps)), blocks.down, offset(i / taps)));
  return sum * all(share * share);
}

HWY_INLINE Floats colour_channel(const FrameView& view, int channel, const std::array<Floats, 3>& samples) {
  const float* row = &view.colour[4 * channel];
  return hn::MulAdd(samples[0], all(row[0]),
                    hn::MulAdd(samples[1], all(row[1]), hn::MulAdd(samples[2], all(row[2]), all(row[3]))));
}

HWY_INLINE Ints to_byte(Floats value, float high) {
  return hn::ConvertTo(ints, within(value + all(0.5F), kernels::video_black, high));
}

HWY_INLINE Ints if_inside(const RigCamera& camera, Places at, Ints value) {
  auto inside = hn::And(hn::Min(at.x, at.y) >= all(-0.5F),
                        hn::And(at.x <= all(camera.width - 0.5F), at.y <= all(camera.height - 0.5F)));
  if (camera.is_fisheye != 0) {
    const Places off{at.x - all(camera.centre_x), at.y - all(camera.centre_y)};
    inside = hn::And(inside, hn::MulAdd(off.x, off.x, off.y * off.y) <= all(camera.rim * camera.rim));
  }
  return hn::IfThenElseZero(hn::RebindMask(ints, inside), value);
}

template <bool IsFiltered>
HWY_INLINE void warp_blocks(const std::uint8_t* frames, const FrameView& view, const RigCamera& camera,
                            const float4& exposure, const Blocks& blocks, std::int32_t* means,
                            std::int32_t* lumas) {
  const Floats gain = blocks.falloff * all(exposure.w);
  const auto read = [&](int component, Places at, float side) HWY_ATTR {
    return sample_square<IsFiltered>(frames, view.components[component], at, blocks, side, camera.taps);
  };
  std::array samples{all(0), all(0), all(0)};
  std::array sums = samples;
  if (view.is_rgb == 0) samples = {all(0), read(1, blocks.centre, 2), read(2, blocks.centre, 2)};
  Floats light_sum = all(0);
  Ints four = hn::Zero(ints);
  Ints total = hn::Set(ints, 2);
  for (int i = 0; i < 4; ++i) {
    const Places at = stepped(stepped(blocks.centre, blocks.across, static_cast<float>(i & 1) - 0.5F),
                              blocks.down, static_cast<float>(i >> 1) - 0.5F);
    samples[0] = read(0, at, 1);
    if (view.is_rgb != 0) samples = {samples[0], read(1, at, 1), read(2, at, 1)};
    const Floats luma = colour_channel(view, 0, samples);
    const Floats light =
        hn::MulAdd(hn::Min(luma * all(1 / kernels::luma_toe), all(1)), all(kernels::luma_offset), luma);
    const Ints level =
        to_byte(hn::MulAdd(gain - all(1), light, luma + all(kernels::video_black)), kernels::video_white);
    for (int k = 0; k < 3; ++k) sums[k] = hn::MulAdd(samples[k], all(0.25F), sums[k]);
    light_sum += light;
    total += level;
    four = four | hn::ShiftLeftSame(if_inside(camera, at, level), 8 * i);
  }
  const auto chroma = [&](int channel, float tint) HWY_ATTR {
    return to_byte(
        hn::MulAdd(hn::MulAdd(light_sum, all(tint / 4), colour_channel(view, channel, sums)), gain, all(128)),
        240);
  };
  const Floats weight = within(hn::MulAdd(blocks.lead, all(kernels::weight_per_lead), all(0.5F)), 0, 1);
  four = four & hn::Set(ints, camera.is_shown != 0 ? -1 : 0);
  const Ints mask = hn::IfThenZeroElse(four == hn::Zero(ints),
                                       hn::ConvertTo(ints, hn::MulAdd(weight, all(254), all(1.5F))));
  hn::StoreU(hn::ShiftRight<2>(total) | hn::ShiftLeft<8>(chroma(1, exposure.y)) |
                 hn::ShiftLeft<16>(chroma(2, exposure.z)) | hn::ShiftLeft<24>(mask),
             ints, means);
  hn::StoreU(four, ints, lumas);
}

// Fills a line for each member of Blocks, in their order, from two rows of nodes.
void spread_nodes(const float4* above, int count, float below, int pitch, float* lines) {
  const hn::FixedTag<float, node_spacing> four;
  const auto share = hn::Iota(four, 0) * hn::Set(four, 1.0F / node_spacing);
  for (int i = 0; i + 1 < count; ++i) {
    const auto put = [&](int line, float left, float right, float scale) HWY_ATTR {
      hn::StoreU(hn::MulAdd(share, hn::Set(four, (right - left) * scale), hn::Set(four, left * scale)), four,
                 lines + line * pitch + node_spacing * i);
    };
    const auto spread = [&](float float4::* member, int line, bool with_slopes) HWY_ATTR {
      const float left_rise = above[count + i].*member - above[i].*member;
      const float right_rise = above[count + i + 1].*member - above[i + 1].*member;
      const float left = above[i].*member + left_rise * below;
      const float right = above[i + 1].*member + right_rise * below;
      put(line, left, right, 1);
      if (!with_slopes) return;
      put(line + 2, right - left, right - left, 0.125F);
      put(line + 4, left_rise, right_rise, 0.125F);
    };
    spread(&float4::x, 0, true);
    spread(&float4::y, 1, true);
    spread(&float4::z, 6, false);
    spread(&float4::w, 7, false);
  }
}

HWY_FLATTEN void warp_rows(const HostRig& rig, const RigLayer& layer, int begin, int end) {
  const FrameView view = rig.views[layer.camera];
  const RigCamera camera = rig.cameras[layer.camera];
  const float4 exposure = rig.exposures[layer.camera];
  const int width = layer.area.width;
  const int pitch = node_spacing * layer.nodes_across + lanes;
  std::vector<float> lines(std::size_t{8} * pitch);
  std::vector<std::int32_t> words(std::size_t{2} * pitch);
  for (int y = begin; y < end; ++y) {
    spread_nodes(rig.nodes + layer.first_node + y / node_spacing * layer.nodes_across, layer.nodes_across,
                 static_cast<float>(y % node_spacing) / node_spacing, pitch, lines.data());
    for (int x = 0; x < width; x += lanes) {
      const auto line = [&](int i) HWY_ATTR { return hn::LoadU(floats, &lines[i * pitch + x]); };
      const Blocks blocks{{line(0), line(1)}, {line(2), line(3)}, {line(4), line(5)}, line(6), line(7)};
      camera.taps > 1
          ? warp_blocks<true>(rig.frames, view, camera, exposure, blocks, &words[x], &words[pitch + x])
          : warp_blocks<false>(rig.frames, view, camera, exposure, blocks, &words[x], &words[pitch + x]);
    }
    std::copy_n(words.data(), width, rig.means + layer.area.offset + y * width);
    std::copy_n(&words[pitch], width, rig.lumas + layer.area.offset + y * width);
  }
}

// The compiler vectorises the loops below.
void pick_leader(const std::uint32_t* HWY_RESTRICT means, const std::uint32_t* HWY_RESTRICT lumas, int count,
                 std::uint32_t* HWY_RESTRICT best_means, std::uint32_t* HWY_RESTRICT best_lumas) {
  for (int x = 0; x < count; ++x) {
    const std::uint32_t leads = kernels::top_byte(means[x]) > kernels::top_byte(best_means[x]) ? ~0U : 0;
    best_lumas[x] ^= (best_lumas[x] ^ lumas[x]) & leads;
    best_means[x] ^= (best_means[x] ^ means[x]) & leads;
  }
}

void write_lumas(const std::uint32_t* means, const std::uint32_t* lumas, const std::uint32_t* blended,
                 int first, int width, std::uint8_t* HWY_RESTRICT out) {
  const auto level = [&](int x, int i) HWY_ATTR {
    const int own = kernels::channel_of(lumas[x], first + i);
    const int change = kernels::channel_of(blended[x], 0) - kernels::channel_of(means[x], 0);
    return static_cast<std::uint8_t>(std::min(std::max((own + change) & (own == 0 ? 0 : -1), 16), 235));
  };
  for (int x = 0; x < width / 2; ++x) {
    out[2 * x] = level(x, 0);
    out[2 * x + 1] = level(x, 1);
  }
  if (width % 2 != 0) out[width - 1] = level(width / 2, 0);
}

template <int Stride>
void write_chroma(const std::uint32_t* blended, int count, std::uint8_t* HWY_RESTRICT blue,
                  std::uint8_t* HWY_RESTRICT red) {
  for (int x = 0; x < count; ++x) {
    const std::uint32_t colour = blended[x] != 0 ? blended[x] : 0x808000;
    blue[Stride * x] = kernels::channel_of(colour, 1);
    (Stride == 2 ? blue[2 * x + 1] : red[x]) = kernels::channel_of(colour, 2);
  }
}

void finish_rows(const HostRig& rig, const Image& blended, const FrameView& view, std::uint8_t* target,
                 int begin, int end) {
  const auto& [luma, blue, red] = view.components;
  std::vector<std::uint32_t> means;
  std::vector<std::uint32_t> lumas;
  for (int y = begin; y < end; ++y) {
    means.assign(blue.width, 0);
    lumas.assign(blue.width, 0);
    for (const RigLayer& layer : rig.layers) {
      const int left = std::max(0, layer.area.x);
      const int count = std::min(blue.width, layer.area.x + layer.area.width) - left;
      if (!kernels::holds_row(layer.area, y) || count <= 0) continue;
      const int from = kernels::row_start_in(layer.area, y) + left - layer.area.x;
      pick_leader(rig.means + from, rig.lumas + from, count, &means[left], &lumas[left]);
    }
    const auto* colours = blended.row<std::uint32_t>(y);
    for (int row = 2 * y; row < std::min(2 * y + 2, luma.height); ++row)
      write_lumas(means.data(), lumas.data(), colours, row % 2 * 2, luma.width, target + row * luma.pitch);
    (blue.stride == 2 ? write_chroma<2> : write_chroma<1>)(colours, blue.width,
                                                           target + blue.offset + y * blue.pitch,
                                                           target + red.offset + y * red.pitch);
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(warp_rows);
HWY_EXPORT(finish_rows);

constexpr int block_rows = 16;

void warp_rig_cpu(const HostRig& rig) {
  parallel_for(static_cast<int>(rig.layers.size()), [&](int i) {
    parallel_strips(rig.layers[i].area.height, block_rows, [&](int begin, int end) {
      HWY_DYNAMIC_DISPATCH(warp_rows)(rig, rig.layers[i], begin, end);
    });
  });
}

void finish_rig_cpu(const HostRig& rig, const Image& blended, const kernels::FrameView& view,
                    std::uint8_t* target) {
  parallel_strips(blended.height(), block_rows, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(finish_rows)(rig, blended, view, target, begin, end);
  });
}

}  // namespace pixmoor
#endif
