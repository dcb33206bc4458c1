// The inverse warp (see warp.h) on the CPU, vectorised with Highway. It works in small blocks, whose values
// stay in the L1 cache, with one pixel in each lane.
#include "stitch/warp/warp_cpu.h"

#include "base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitch/warp/warp_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "stitch/warp/warp_sampling.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {
namespace warping {

struct Rgb {
  Vector red, green, blue;
};

HWY_INLINE Rgb load_rgb(const Run<float>* planes, int i) {
  return {load(planes[0][i]), load(planes[1][i]), load(planes[2][i])};
}
HWY_INLINE Vector brightest_of(const Rgb& colour) {
  return hn::Max(hn::Max(colour.red, colour.green), colour.blue);
}

/// Applies a function to each channel of the colours.
template <class Function, class... Colour>
HWY_INLINE Rgb each(const Function& function, const Colour&... colours) {
  return {function(colours.red...), function(colours.green...), function(colours.blue...)};
}

// The vector form of rolled_off() at the shoulder. One division serves the three channels.
HWY_INLINE Rgb shouldered(float compression, const Rgb& colour) {
  if (compression == 0 || hn::AllTrue(floats, brightest_of(colour) <= all(kernels::shoulder_level)))
    return colour;
  const Rgb above = each(
      [](Vector value) HWY_ATTR { return hn::Max(value - all(kernels::shoulder_level), all(0)); }, colour);
  const Rgb divisor =
      each([&](Vector value) HWY_ATTR { return hn::MulAdd(value, all(compression), all(1)); }, above);
  const Vector red_green = divisor.red * divisor.green;
  const Vector common = all(compression) / (red_green * divisor.blue);
  const Vector without_blue = common * divisor.blue;
  return each([](Vector value, Vector excess, Vector factor)
                  HWY_ATTR { return hn::NegMulAdd(excess * excess, factor, value); },
              colour, above,
              Rgb{without_blue * divisor.green, without_blue * divisor.red, common * red_green});
}

// The vector form of exposed_colour().
HWY_INLINE Rgb exposed_colour(const kernels::Tone& tone, const Rgb& gains, const Rgb& colour) {
  const Vector share =
      hn::Min((brightest_of(colour) + all(1e-3F)) * all(1 / (tone.noise_floor + 1e-3F)), all(1));
  const Rgb exposed = each(
      [&](Vector plain, Vector gain) HWY_ATTR {
        const Vector change = gain - all(1);
        return hn::MulAdd(plain + hn::Min(plain * all(tone.toe_slope), all(tone.offset)),
                          hn::Min(change, change * share), plain);
      },
      shouldered(-tone.shoulder, colour), gains);
  const Vector darkest = hn::Min(hn::Min(colour.red, colour.green), colour.blue);
  if (tone.top == 0 || hn::AllTrue(floats, darkest <= all(kernels::nearly_burnt))) return exposed;
  const Vector near_white = hn::Min(hn::Max(darkest - all(kernels::nearly_burnt), all(0)) *
                                        all(1 / (kernels::wholly_burnt - kernels::nearly_burnt)),
                                    all(1));
  const Vector white = all(tone.white + tone.offset);
  const Vector target = hn::Max(all(tone.top + tone.offset), white * brightest_of(gains));
  return each(
      [&](Vector value, Vector gain)
          HWY_ATTR { return hn::MulAdd(near_white * near_white, hn::NegMulAdd(white, gain, target), value); },
      exposed, gains);
}

// The step of apply_tone() that compresses highlights.
HWY_INLINE Rgb compressed(const kernels::Tone& tone, const Rgb& colour) {
  const Vector brightest = hn::Max(brightest_of(colour), all(1));
  if (tone.compression == 0 || hn::AllTrue(floats, brightest <= all(tone.knee))) return colour;
  const Vector above = hn::Max(brightest - all(tone.knee), all(0));
  const Vector bent = above * all(tone.compression);
  const Vector loss = bent * above / hn::MulAdd(bent, brightest, brightest);
  return each([&](Vector value) HWY_ATTR { return hn::NegMulAdd(value, loss, value); }, colour);
}

/// A block of a layer, in the form that layer.shared.h describes.
using Packed = std::array<int, std::size_t{2} * run>;

// The vector form of apply_tone(), in two loops so that several of their long chains of steps overlap.
void pack_encoded(const kernels::WarpParameters& parameters, bool is_wide, const Samples& samples,
                  Colours& colours, const Run<int>& masks, Packed& packed) {
  const kernels::Tone tone = parameters.tone;
  const Vector to_levels = all(parameters.to_levels);
  for (int i = 0; i < run; i += lanes) {
    const Rgb levels =
        each([&](Vector value)
                 HWY_ATTR { return hn::Min(hn::Max(value, all(0)) * to_levels, all(kernels::full_level)); },
             load_rgb(colours.data(), i));
    const Rgb exposed = exposed_colour(tone, load_rgb(&samples[gain_before], i), levels);
    store(exposed.red, colours[0][i]);
    store(exposed.green, colours[1][i]);
    store(exposed.blue, colours[2][i]);
  }
  const Vector from_levels = all(parameters.from_levels);
  const Vector most = all(parameters.white + 0.5F);
  for (int i = 0; i < run; i += lanes) {
    const Rgb toned = each(
        [&](Vector value, Vector gain) HWY_ATTR {
          return hn::Min(hn::Max(hn::MulAdd(value * gain, from_levels, all(0.5F)), all(0)), most);
        },
        shouldered(tone.shoulder, compressed(tone, load_rgb(colours.data(), i))),
        load_rgb(&samples[gain_after], i));
    const Words red = hn::ConvertTo(ints, toned.red);
    const Words green = hn::ConvertTo(ints, toned.green);
    const Words blue = hn::ConvertTo(ints, toned.blue);
    const Words mask = hn::ShiftLeft<24>(hn::Load(ints, &masks[i]));
    const auto word = [&](const auto& byte_of) HWY_ATTR {
      return byte_of(red) | hn::ShiftLeft<8>(byte_of(green)) | hn::ShiftLeft<16>(byte_of(blue));
    };
    if (is_wide) {
      hn::StoreInterleaved2(word([](Words value) HWY_ATTR { return hn::ShiftRight<8>(value); }) | mask,
                            word([](Words value) HWY_ATTR { return value & hn::Set(ints, 255); }), ints,
                            &packed[2 * i]);
    } else {
      hn::StoreU(word([](Words value) HWY_ATTR { return value; }) | mask, ints, &packed[i]);
    }
  }
}

void pack_linear(const kernels::WarpParameters& parameters, const Samples& samples, const Colours& colours,
                 const Run<int>& masks, Packed& packed) {
  for (int i = 0; i < run; ++i) {
    const auto channel = [&](int c) {
      return kernels::linear_channel(parameters, samples[gain_before + c][i] * samples[gain_after + c][i],
                                     colours[c][i]);
    };
    packed[2 * i] = static_cast<int>(channel(2) | static_cast<std::uint32_t>(masks[i]) << 24);
    packed[2 * i + 1] = static_cast<int>(channel(0) | channel(1) << 16);
  }
}

/// The label of all the block's pixels, or less than -1 if they may differ.
HWY_INLINE int common_label(const HostWarp& warp, const Rect& block) {
  constexpr int mixed = -2;
  const auto cell = [](const kernels::float4& line) {
    return static_cast<int>(line.w) / kernels::most_parts;
  };
  const int left = cell(warp.column(block.x));
  const int right = cell(warp.column(block.x + block.width - 1));
  const int top = cell(warp.row(block.y));
  const int bottom = cell(warp.row(block.y + block.height - 1));
  // A block can cross the join of a full circle.
  for (int x = block.x + 1; x < block.x + block.width; ++x) {
    if (warp.column(x).w < warp.column(x - 1).w) return mixed;
  }
  const int label = warp.labels[top * warp.grid_width + left];
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) {
      if (warp.labels[y * warp.grid_width + x] != label) return mixed;
    }
  }
  return label;
}

void find_masks(const HostWarp& warp, const Rect& block, const Samples& samples, Run<int>& masks) {
  const Rect weighted = block.intersection(warp.within);
  const int common = weighted.empty() ? -1 : common_label(warp, block);
  const bool is_whole = weighted == block && common == warp.label;
  for (int i = 0; i < run; i += lanes)
    hn::Store(hn::ConvertTo(ints, load(samples[inside][i]) * all(is_whole ? 255 : 1)), ints, &masks[i]);
  if (!is_whole && (common < -1 || common == warp.label)) {
    for (int y = weighted.y; y < weighted.y + weighted.height; ++y) {
      const int row = static_cast<int>(warp.row(y).w);
      for (int x = weighted.x; x < weighted.x + weighted.width; ++x) {
        if (kernels::fine_label(warp.labels, warp.grid_width, static_cast<int>(warp.column(x).w), row) ==
            warp.label)
          masks[(y - block.y) * warp_block_width + x - block.x] *= 255;
      }
    }
  }
  if (warp.parameters.mask_pitch == 0) return;
  const Nearest nearest(samples);
  const std::uint8_t* shown = warp.mask.row(0);
  const std::ptrdiff_t pitch = warp.parameters.mask_pitch;
  for (int i = 0; i < run; ++i) masks[i] = shown[nearest.y[i] * pitch + nearest.x[i]] < 128 ? 0 : masks[i];
}

// As in the kernel, only the seam mask's rectangle is sampled bicubically.
template <class T>
HWY_INLINE void sample(const Pixels<T> photo, const Rect& sharp, const Samples& samples, Colours& colours) {
  if (sharp.area() == run) return sample_bicubic(photo, samples, colours);
  sample_nearest(photo, samples, colours);
  if (sharp.empty()) return;
  Colours bicubic;
  sample_bicubic(photo, samples, bicubic);
  for (int c = 0; c < 3; ++c) {
    for (int y = sharp.y; y < sharp.y + sharp.height; ++y) {
      const int first = y * warp_block_width + sharp.x;
      std::copy_n(&bicubic[c][first], sharp.width, &colours[c][first]);
    }
  }
}

template <int Count>
HWY_INLINE void copy_block(const Packed& packed, const Rect& block, const Rect& part, std::uint32_t* target,
                           std::ptrdiff_t pitch) {
  const Rect own = block.intersection(part);
  const int* from = &packed[((own.y - block.y) * warp_block_width + own.x - block.x) * Count];
  std::uint32_t* to = target + ((own.y - part.y) * pitch + own.x - part.x) * Count;
  for (int y = 0; y < own.height; ++y, from += warp_block_width * Count, to += pitch * Count) {
    // A constant length makes the usual copy a few instructions.
    own.width == warp_block_width ? std::memcpy(to, from, sizeof(int) * Count * warp_block_width)
                                  : std::memcpy(to, from, sizeof(int) * Count * own.width);
  }
}

template <class T>
void warp_blocks(const HostWarp& warp, const Rect& part, std::uint32_t* target, int pitch) {
  const Rect blocks = warp_blocks_of(part);
  const Mesh mesh(warp, blocks);
  const Pixels<T> photo(warp.photo);
  Samples samples;
  Colours colours;
  Run<int> masks;
  HWY_ALIGN Packed packed;
  int ahead_x = blocks.x;
  int ahead_y = blocks.y;
  const auto look_further = [&] {
    ahead_x += warp_block_width;
    if (ahead_x < blocks.x + blocks.width) return;
    ahead_x = blocks.x;
    ahead_y += mesh_step;
  };
  look_further();
  look_further();
  for (int y = blocks.y; y < blocks.y + blocks.height; y += mesh_step) {
    for (int x = blocks.x; x < blocks.x + blocks.width; x += warp_block_width) {
      const Rect block{x, y, warp_block_width, mesh_step};
      mesh.find(x, y, samples);
      if (ahead_y < blocks.y + blocks.height) prefetch(photo, mesh.box_in_photo(ahead_x, ahead_y));
      look_further();
      sample(photo, block.intersection(warp.within).moved(-x, -y), samples, colours);
      find_masks(warp, block, samples, masks);
      if (warp.layer_type == ElementType::f16) {
        pack_linear(warp.parameters, samples, colours, masks, packed);
      } else {
        pack_encoded(warp.parameters, warp.layer_type == ElementType::u16, samples, colours, masks, packed);
      }
      warp.layer_type == ElementType::u8 ? copy_block<1>(packed, block, part, target, pitch)
                                         : copy_block<2>(packed, block, part, target, pitch);
    }
  }
}

}  // namespace warping

void warp_part(const HostWarp& warp, const Rect& part, std::uint32_t* target, int pitch) {
  (warp.photo.shape().type == ElementType::u16
       ? warping::warp_blocks<std::uint16_t>
       : warping::warp_blocks<std::uint8_t>)(warp, part, target, pitch);
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(warp_part);

HostWarp::HostWarp(Stream& stream, const WarpSource& source, const DirectionTable& directions,
                   const Rect& area, const SeamMask& seam_mask)
    : photo(on_cpu(stream, source.pixels)),
      mask(on_cpu(stream, source.mask)),
      parameters(source.parameters),
      nodes(source.nodes.on_cpu(stream).data()),
      layer_type(source.layer_type),
      lines(lines_for_warping(area)),
      columns(directions.columns(lines).on_cpu(stream).data()),
      rows(directions.rows(lines).on_cpu(stream).data()),
      labels(seam_mask.label_map.labels.on_cpu(stream).data()),
      grid_width(seam_mask.label_map.width),
      label(seam_mask.label),
      within(seam_mask.within) {}

void warp_part_cpu(const HostWarp& warp, const Rect& part, std::uint32_t* target, int pitch) {
  if (!part.empty()) HWY_DYNAMIC_DISPATCH(warp_part)(warp, part, target, pitch);
}

void warp_layer_cpu(const HostWarp& warp, const Rect& area, std::uint32_t* target) {
  if (area.empty()) return;
  constexpr int width = 256;
  constexpr int height = 64;
  const Rect blocks = warp_blocks_of(area);
  const int columns = divide_up(blocks.width, width);
  parallel_for(columns * divide_up(blocks.height, height), [&](int i) {
    const Rect part =
        Rect{blocks.x + i % columns * width, blocks.y + i / columns * height, width, height}.intersection(
            area);
    const std::size_t first = static_cast<std::size_t>(part.y - area.y) * area.width + part.x - area.x;
    warp_part_cpu(warp, part, target + first * element_bytes(warp.layer_type), area.width);
  });
}

}  // namespace pixmoor
#endif
