// The CPU version of the kernel warp_rig, vectorised with Highway. Each lane warps one block of 2 x 2 pixels.
#include <vector>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "video/compose/compositor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "video/compose/compositor_warp_cpu.cpp"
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

HWY_INLINE Floats splat(float value) { return hn::Set(floats, value); }
HWY_INLINE Floats clamp_lanes(Floats value, float low, float high) {
  return hn::Min(hn::Max(value, splat(low)), splat(high));
}

struct Positions {
  Floats x;
  Floats y;
};

HWY_INLINE Positions stepped(Positions from, Positions step, float share) {
  return {hn::MulAdd(step.x, splat(share), from.x), hn::MulAdd(step.y, splat(share), from.y)};
}

HWY_INLINE Positions to_sample_coordinates(const Component& part, Positions positions) {
  return {clamp_lanes(hn::MulAdd(positions.x, splat(part.scale_x), splat(part.shift_x)), 0,
                      static_cast<float>(part.width - 1)),
          clamp_lanes(hn::MulAdd(positions.y, splat(part.scale_y), splat(part.shift_y)), 0,
                      static_cast<float>(part.height - 1))};
}

// Samples bilinearly with gathers. One gather of four bytes fetches a sample and its right neighbour, unless
// they are four or more bytes apart.
HWY_INLINE Floats sample(const std::uint8_t* frames, const Component& part, Positions positions) {
  const Positions place = to_sample_coordinates(part, positions);
  const Floats x = place.x;
  const Floats y = place.y;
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

/// For each group of four 32-bit lanes, loads 16 bytes from the offset that the group's first lane gives.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_windows(Tag tag, const std::uint8_t* bytes, const std::int32_t* starts) {
  constexpr int count = hn::MaxLanes(Tag());
  if constexpr (count == 16) {
    return hn::LoadU(tag, bytes + starts[0]);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_windows(half, bytes, starts + count / 8), load_windows(half, bytes, starts));
  }
}

HWY_INLINE Ints least_of_four(Ints values) {
  values = hn::Min(values, hn::Shuffle2301(values));
  return hn::Min(values, hn::Shuffle1032(values));
}

// Samples bilinearly without gathers, which are slow. The samples of four neighbouring blocks usually lie in
// a window of 16 bytes by a few rows, so it loads that window and selects them with byte shuffles. Byte i of
// each lane serves position i. The positions must lie inside the component. Returns false if they do not fit
// the window.
template <int Count>
HWY_INLINE bool sample_by_shuffles(const std::uint8_t* frames, const Component& part,
                                   const std::array<Positions, Count>& positions, Floats* samples) {
  constexpr int last_row = Count > 1 ? 2 : 1;
  std::array<Ints, Count> columns;
  std::array<Ints, Count> rows;
#pragma GCC unroll 4
  for (int i = 0; i < Count; ++i) {
    columns[i] = hn::ConvertTo(ints, positions[i].x);
    rows[i] = hn::ConvertTo(ints, positions[i].y);
  }
  const auto least = [](const std::array<Ints, Count>& values) HWY_ATTR {
    return least_of_four(
        hn::Min(hn::Min(values[0], values[1 % Count]), hn::Min(values[2 % Count], values[3 % Count])));
  };
  const Ints left = least(columns);
  const Ints top = least(rows);
  Ints across = hn::Zero(ints);
  Ints down = across;
  Ints excess = across;
#pragma GCC unroll 4
  for (int i = 0; i < Count; ++i) {
    excess = hn::Max(excess, hn::Max(columns[i] - left - hn::Set(ints, (16 >> part.stride / 2) - 2),
                                     rows[i] - top - hn::Set(ints, last_row)));
    across = across | hn::ShiftLeftSame(columns[i] - left, 8 * i + part.stride / 2);
    down = down | hn::ShiftLeftSame(rows[i] - top, 8 * i);
  }
  if (!hn::AllTrue(ints, excess == hn::Zero(ints))) return false;

  HWY_ALIGN std::array<std::int32_t, lanes> starts;
  hn::Store(top * hn::Set(ints, part.pitch) + hn::ShiftLeftSame(left, part.stride / 2), ints, starts.data());
  const hn::Repartition<std::uint8_t, IntLanes> bytes;
  const auto first = hn::BitCast(bytes, across);
  const auto second = first + hn::Set(bytes, part.stride);
  std::array<hn::Vec<decltype(bytes)>, 4> corners;
#pragma GCC unroll 4
  for (int row = 0; row <= last_row + 1; ++row) {
    const auto window = load_windows(bytes, frames + part.offset + row * part.pitch, starts.data());
    const std::array picked{hn::TableLookupBytes(window, first), hn::TableLookupBytes(window, second)};
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      const int own = row - k / 2;
      if (own == 0) corners[k] = picked[k % 2];
      if (own > 0 && own <= last_row)
        corners[k] =
            hn::IfThenElse(hn::BitCast(bytes, down) == hn::Set(bytes, own), picked[k % 2], corners[k]);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < Count; ++i) {
    const auto corner = [&](int k) HWY_ATTR {
      return hn::ConvertTo(floats,
                           hn::ShiftRightSame(hn::BitCast(ints, corners[k]), 8 * i) & hn::Set(ints, 255));
    };
    const Floats right = positions[i].x - hn::ConvertTo(floats, columns[i]);
    const Floats upper = hn::MulAdd(corner(1) - corner(0), right, corner(0));
    const Floats lower = hn::MulAdd(corner(3) - corner(2), right, corner(2));
    samples[i] = hn::MulAdd(lower - upper, positions[i].y - hn::ConvertTo(floats, rows[i]), upper);
  }
  return true;
}

/// The interpolated map at a vector of blocks, one in each lane.
struct Blocks {
  Positions centre;
  Positions across;  ///< The step in the frame for one pixel of the panorama to the right.
  Positions down;
  Floats lead;
  Floats falloff;
  Positions inward;  ///< The step by which `centre` has been brought into the camera's disc.

  HWY_INLINE Positions pixel(int i) const {
    return stepped(stepped(centre, across, static_cast<float>(i & 1) - 0.5F), down,
                   static_cast<float>(i >> 1) - 0.5F);
  }
};

// The vector form of step_into_disc().
HWY_INLINE Positions step_into_disc(const kernels::DeviceMap& map, Positions place) {
  if (map.circle == 0) return {splat(0), splat(0)};
  const Positions offset{place.x - splat(map.centre_x), place.y - splat(map.centre_y)};
  const Floats across = offset.x * splat(1 / map.half_diagonal_x);
  const Floats down = offset.y * splat(1 / map.half_diagonal_y);
  const Floats radius = splat(map.circle - kernels::rim_margin / map.half_diagonal_y);
  const Floats share =
      hn::Min(radius / hn::Sqrt(hn::MulAdd(across, across, hn::MulAdd(down, down, splat(1e-12F)))) - splat(1),
              splat(0));
  return {offset.x * share, offset.y * share};
}

/// The three components at each pixel of the blocks.
using Samples = std::array<std::array<Floats, 4>, 3>;

template <bool IsFiltered>
HWY_INLINE Floats sample_box(const std::uint8_t* frames, const Component& part, Positions centre,
                             const Blocks& blocks, float side, int taps) {
  if (!IsFiltered) return sample(frames, part, centre);
  const float share = 1 / static_cast<float>(taps);
  const auto offset = [&](int tap) { return side * ((static_cast<float>(tap) + 0.5F) * share - 0.5F); };
  Floats sum = splat(0);
  for (int i = 0; i < taps * taps; ++i)
    sum += sample(frames, part,
                  stepped(stepped(centre, blocks.across, offset(i % taps)), blocks.down, offset(i / taps)));
  return sum * splat(share * share);
}

HWY_INLINE Floats colour_channel(const FrameView& view, int channel, Floats first, Floats second,
                                 Floats third) {
  const float* row = &view.colour[4 * channel];
  return hn::MulAdd(first, splat(row[0]),
                    hn::MulAdd(second, splat(row[1]), hn::MulAdd(third, splat(row[2]), splat(row[3]))));
}

HWY_INLINE Ints to_level(Floats value, float high, int fraction_bits) {
  return hn::ConvertTo(ints, hn::MulAdd(clamp_lanes(value, kernels::video_black, high),
                                        splat(static_cast<float>(1 << fraction_bits)), splat(0.5F)));
}

// The vector form of edge_distance() >= -overreach.
HWY_INLINE Ints if_inside(const RigCamera& camera, Positions at, Ints value) {
  const kernels::DeviceMap& map = camera.map;
  auto inside = hn::And(hn::Min(at.x, at.y) >= splat(-0.5F - camera.overreach),
                        hn::And(at.x <= splat(static_cast<float>(map.width) - 0.5F + camera.overreach),
                                at.y <= splat(static_cast<float>(map.height) - 0.5F + camera.overreach)));
  if (map.circle > 0) {
    const Positions place{(at.x - splat(map.centre_x)) * splat(1 / map.half_diagonal_x),
                          (at.y - splat(map.centre_y)) * splat(1 / map.half_diagonal_y)};
    const float radius = map.circle + camera.overreach / map.half_diagonal_y;
    inside = hn::And(inside, hn::MulAdd(place.x, place.x, place.y * place.y) <= splat(radius * radius));
  }
  return hn::IfThenElseZero(hn::RebindMask(ints, inside), value);
}

template <bool IsFiltered>
HWY_INLINE void gather_samples(const std::uint8_t* frames, const FrameView& view, const Blocks& blocks,
                               int taps, Samples& samples) {
  for (int k = 0; k < 3; ++k) {
    if (k > 0 && view.is_rgb == 0) {
      samples[k].fill(sample_box<IsFiltered>(frames, view.components[k], blocks.centre, blocks, 2, taps));
      continue;
    }
    for (int i = 0; i < 4; ++i)
      samples[k][i] = sample_box<IsFiltered>(frames, view.components[k], blocks.pixel(i), blocks, 1, taps);
  }
}

HWY_INLINE Floats sample_once(const std::uint8_t* frames, const Component& part, Positions centre) {
  Floats value;
  return sample_by_shuffles<1>(frames, part, {to_sample_coordinates(part, centre)}, &value)
             ? value
             : sample(frames, part, centre);
}

/// The outcome of the fast path for 8-bit luma at a vector of blocks: it did not apply, it sampled all four
/// pixels well inside the frame, or it took one sample because the blocks are hidden.
enum class FastPath : std::uint8_t { nothing, inside, hidden };

HWY_INLINE FastPath try_fast_lumas(const std::uint8_t* frames, const Component& luma, const Blocks& blocks,
                                   Floats* samples) {
  const auto& [x, y] = blocks.centre;
  const Floats reach = splat(2) + hn::Max(hn::Max(hn::Abs(blocks.across.x), hn::Abs(blocks.across.y)),
                                          hn::Max(hn::Abs(blocks.down.x), hn::Abs(blocks.down.y)));
  const Floats to_edge = hn::Min(hn::Min(x, y), hn::Min(splat(static_cast<float>(luma.width)) - x,
                                                        splat(static_cast<float>(luma.height)) - y));
  // Hidden blocks contribute only to the blend's coarser bands, so one sample for each is enough.
  if (hn::AllTrue(floats,
                  hn::Or(to_edge + reach < splat(0), blocks.lead < splat(-1 / kernels::weight_per_lead)))) {
    samples[0] = sample_once(frames, luma, blocks.centre);
    return FastPath::hidden;
  }
  const bool fits =
      hn::AllTrue(floats, to_edge > reach) &&
      sample_by_shuffles<4>(frames, luma,
                            {blocks.pixel(0), blocks.pixel(1), blocks.pixel(2), blocks.pixel(3)}, samples);
  return fits ? FastPath::inside : FastPath::nothing;
}

/// What the blocks of one layer share.
struct LayerSource {
  const std::uint8_t* frames;
  const std::uint8_t* fields;
  FrameView view;
  RigCamera camera;
  float4 exposure;
};

// `words` has rows of `pitch`: the means, the lumas, and with two words the fractions of each.
template <int Words, bool IsInside>
HWY_INLINE void finish_blocks(const LayerSource& source, const Blocks& blocks, const Samples& samples,
                              std::int32_t* words, int pitch) {
  constexpr int fraction_bits = 8 * (Words - 1);
  const FrameView& view = source.view;
  const RigCamera& camera = source.camera;
  const float4& exposure = source.exposure;
  const Ints low_byte = hn::Set(ints, 255);
  const Floats gain = blocks.falloff * splat(exposure.w);
  Floats light_sum = splat(0);
  Ints four = hn::Zero(ints);
  Ints fractions = four;
  Ints total = hn::Set(ints, 2);
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    const Floats luma = colour_channel(view, 0, samples[0][i], samples[1][i], samples[2][i]);
    const Floats light = luma + hn::Min(luma * splat(camera.tone.toe_slope), splat(camera.tone.offset));
    const Floats burnt =
        clamp_lanes((luma - splat(kernels::nearly_burnt_luma)) * splat(kernels::burnt_per_luma), 0, 1);
    const Floats unburnt = hn::NegMulAdd(burnt * burnt, light, light);
    const Floats change = (gain - splat(1)) * hn::IfThenElse(gain < splat(1), unburnt, light);
    const Ints level =
        to_level(luma + change + splat(kernels::video_black), kernels::video_white, fraction_bits);
    light_sum += unburnt;
    total += level;
    const Ints shown =
        IsInside ? level : if_inside(camera, stepped(blocks.pixel(i), blocks.inward, -1), level);
    four = four | hn::ShiftLeftSame(hn::ShiftRight<fraction_bits>(shown), 8 * i);
    fractions = fractions | hn::ShiftLeftSame(shown & low_byte, 8 * i);
  }
  if (!IsInside && camera.mask.width > 0) {
    const Floats least = splat(128 - 8 * camera.mask.scale_y * camera.overreach);
    const auto is_kept = hn::RebindMask(ints, sample(source.fields, camera.mask, blocks.centre) >= least);
    four = hn::IfThenElseZero(is_kept, four);
    fractions = hn::IfThenElseZero(is_kept, fractions);
  }
  const auto mean = [&](int k) HWY_ATTR {
    return (samples[k][0] + samples[k][1] + (samples[k][2] + samples[k][3])) * splat(0.25F);
  };
  const auto chroma = [&](int channel, float tint) HWY_ATTR {
    return to_level(hn::MulAdd(hn::MulAdd(light_sum, splat(tint / 4),
                                          colour_channel(view, channel, mean(0), mean(1), mean(2))),
                               gain, splat(128)),
                    240, fraction_bits);
  };
  const Floats weight =
      clamp_lanes(hn::MulAdd(blocks.lead, splat(kernels::weight_per_lead), splat(0.5F)), 0, 1);
  Ints mask = hn::ConvertTo(ints, hn::MulAdd(weight, splat(254), splat(1.5F))) | hn::Set(ints, 1);
  if (!IsInside) {
    const hn::Repartition<std::uint8_t, IntLanes> bytes;
    const Ints outside =
        hn::BitCast(ints, hn::VecFromMask(bytes, hn::BitCast(bytes, four) == hn::Zero(bytes)));
    mask = hn::IfThenElse(outside == hn::Zero(ints), mask,
                          hn::IfThenZeroElse(four == hn::Zero(ints), hn::Set(ints, kernels::partial_mask)));
  }
  const std::array colour{hn::ShiftRight<2>(total), chroma(1, exposure.y), chroma(2, exposure.z)};
  const auto packed = [&](const auto& byte_of) HWY_ATTR {
    return byte_of(colour[0]) | hn::ShiftLeft<8>(byte_of(colour[1])) | hn::ShiftLeft<16>(byte_of(colour[2]));
  };
  hn::StoreU(packed([](Ints level) HWY_ATTR { return hn::ShiftRight<fraction_bits>(level); }) |
                 hn::ShiftLeft<24>(mask),
             ints, words);
  hn::StoreU(four, ints, words + pitch);
  if (Words == 1) return;
  hn::StoreU(packed([&](Ints level) HWY_ATTR { return level & low_byte; }), ints, words + 2 * pitch);
  hn::StoreU(fractions, ints, words + 3 * pitch);
}

// Interpolates the map bilinearly along one row of blocks, between two rows of nodes. `lines` gets eight rows
// of `pitch` floats: one for each value in Blocks, in the order of its members.
void interpolate_nodes(const float4* above, int count, float below, int pitch, float* lines) {
  const hn::FixedTag<float, node_spacing> four;
  const auto share = hn::Iota(four, 0) * hn::Set(four, 1.0F / node_spacing);
  const auto eighth = hn::Set(four, 0.125F);
  const auto rise_at = [&](int i) HWY_ATTR {
    return hn::Load(four, &above[count + i].x) - hn::Load(four, &above[i].x);
  };
  const auto node_at = [&](int i) HWY_ATTR {
    return hn::MulAdd(rise_at(i), hn::Set(four, below), hn::Load(four, &above[i].x));
  };
  for (int i = 0; i + 1 < count; ++i, lines += node_spacing) {
    const auto left = node_at(i);
    const auto step = node_at(i + 1) - left;
    const auto across = step * eighth;
    const auto down = rise_at(i) * eighth;
    const auto down_step = rise_at(i + 1) * eighth - down;
    hn::StoreU(hn::MulAdd(share, hn::Broadcast<0>(step), hn::Broadcast<0>(left)), four, lines);
    hn::StoreU(hn::MulAdd(share, hn::Broadcast<1>(step), hn::Broadcast<1>(left)), four, lines + pitch);
    hn::StoreU(hn::Broadcast<0>(across), four, lines + 2 * pitch);
    hn::StoreU(hn::Broadcast<1>(across), four, lines + 3 * pitch);
    hn::StoreU(hn::MulAdd(share, hn::Broadcast<0>(down_step), hn::Broadcast<0>(down)), four,
               lines + 4 * pitch);
    hn::StoreU(hn::MulAdd(share, hn::Broadcast<1>(down_step), hn::Broadcast<1>(down)), four,
               lines + 5 * pitch);
    hn::StoreU(hn::MulAdd(share, hn::Broadcast<2>(step), hn::Broadcast<2>(left)), four, lines + 6 * pitch);
    hn::StoreU(hn::MulAdd(share, hn::Broadcast<3>(step), hn::Broadcast<3>(left)), four, lines + 7 * pitch);
  }
}

constexpr int run_length = 32;

// Warps a run of vectors. Each stage is a loop of its own over the run, because the processor can overlap the
// long dependency chains of successive iterations only if the loop is short.
template <int Words>
HWY_INLINE void warp_run(const LayerSource& source, const float* lines, int pitch, int count,
                         std::int32_t* words) {
  const std::uint8_t* frames = source.frames;
  const FrameView& view = source.view;
  const RigCamera& camera = source.camera;
  const auto blocks_at = [&](int i) HWY_ATTR {
    const auto line = [&](int k) HWY_ATTR { return hn::LoadU(floats, lines + k * pitch + i * lanes); };
    const Positions centre{line(0), line(1)};
    const Positions inward = step_into_disc(camera.map, centre);
    return Blocks{
        stepped(centre, inward, 1), {line(2), line(3)}, {line(4), line(5)}, line(6), line(7), inward};
  };
  std::array<std::array<Floats, 6>, run_length> picked;
  std::array<FastPath, run_length> kinds{};
  if (camera.taps == 1 && view.is_rgb == 0 && view.components[0].is_wide == 0) {
    for (int i = 0; i < count; ++i)
      kinds[i] = try_fast_lumas(frames, view.components[0], blocks_at(i), picked[i].data());
  }
  for (int k = 1; k < 3; ++k) {
    for (int i = 0; i < count; ++i) {
      if (kinds[i] != FastPath::nothing)
        picked[i][3 + k] = sample_once(frames, view.components[k], blocks_at(i).centre);
    }
  }
  for (int i = 0; i < count; ++i) {
    const Blocks blocks = blocks_at(i);
    const auto finish = [&](auto is_inside, const Blocks& where, const Samples& samples) HWY_ATTR {
      finish_blocks<Words, is_inside>(source, where, samples, words + i * lanes, pitch);
    };
    const auto four = [&](int k) HWY_ATTR {
      return std::array{picked[i][k], picked[i][k], picked[i][k], picked[i][k]};
    };
    const auto inside = [&]() HWY_ATTR {
      return Samples{{{picked[i][0], picked[i][1], picked[i][2], picked[i][3]}, four(4), four(5)}};
    };
    if (kinds[i] == FastPath::hidden) {
      const Blocks point{blocks.centre, {splat(0), splat(0)}, {splat(0), splat(0)},
                         blocks.lead,   blocks.falloff,       blocks.inward};
      finish(std::false_type(), point, {four(0), four(4), four(5)});
    } else if (kinds[i] == FastPath::inside) {
      camera.map.circle == 0 && camera.mask.width == 0 ? finish(std::true_type(), blocks, inside())
                                                       : finish(std::false_type(), blocks, inside());
    } else {
      Samples samples;
      camera.taps > 1 ? gather_samples<true>(frames, view, blocks, camera.taps, samples)
                      : gather_samples<false>(frames, view, blocks, 1, samples);
      finish(std::false_type(), blocks, samples);
    }
  }
}

template <int Words>
HWY_FLATTEN void warp_rows_in(const HostRig& rig, const RigLayer& layer, int begin, int end) {
  const LayerSource source{rig.frames, rig.fields, rig.views[layer.camera], rig.cameras[layer.camera],
                           rig.exposures[layer.camera]};
  const int width = layer.area.width;
  const auto row_start = [&](int y) { return Words * (layer.area.offset + y * width); };
  if (source.camera.is_shown == 0) {
    std::fill(rig.means + row_start(begin), rig.means + row_start(end), 0);
    return;
  }
  const int pitch = node_spacing * layer.nodes_across + lanes;
  std::vector<float> lines(std::size_t{8} * pitch);
  std::vector<std::int32_t> words(std::size_t{2} * Words * pitch);
  const auto interleave = [&](const std::int32_t* first, std::uint32_t* HWY_RESTRICT out) HWY_ATTR {
    for (int x = 0; x < width; ++x) {
      for (int word = 0; word < Words; ++word) out[Words * x + word] = first[2 * word * pitch + x];
    }
  };
  for (int y = begin; y < end; ++y) {
    interpolate_nodes(rig.nodes + layer.first_node + y / node_spacing * layer.nodes_across,
                      layer.nodes_across, static_cast<float>(y % node_spacing) / node_spacing, pitch,
                      lines.data());
    for (int x = 0; x < width; x += run_length * lanes)
      warp_run<Words>(source, &lines[x], pitch, std::min(run_length, divide_up(width - x, lanes)), &words[x]);
    interleave(words.data(), rig.means + row_start(y));
    interleave(&words[pitch], rig.lumas + row_start(y));
  }
}

void warp_rows(const HostRig& rig, const RigLayer& layer, int begin, int end) {
  (rig.words == 1 ? warp_rows_in<1> : warp_rows_in<2>)(rig, layer, begin, end);
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(warp_rows);

void warp_rig_cpu(const HostRig& rig) {
  constexpr int block_rows = 16;
  parallel_for(static_cast<int>(rig.layers.size()), [&](int i) {
    parallel_strips(rig.layers[i].area.height, block_rows, [&](int begin, int end) {
      HWY_DYNAMIC_DISPATCH(warp_rows)(rig, rig.layers[i], begin, end);
    });
  });
}

}  // namespace pixmoor
#endif
