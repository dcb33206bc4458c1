// The CPU's multiplanar reconstruction, which reslice.cpp describes. Each SIMD lane takes one pixel of a row.
#include <cstring>
#include <limits>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "medical/render/reslice.h"
#include "runtime/shape.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "medical/render/reslice_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "medical/volume/stack_vectors.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::volumes::HWY_NAMESPACE {
namespace {

// Planes are drawn in patches of this size, so that the voxels of neighbouring rows stay in the cache.
constexpr int patch_width = 64;
constexpr int patch_height = 32;
/// Values along a patch's row; NaN where there is none.
using Line = std::array<float, patch_width>;

HWY_INLINE Floats nothing() { return all(std::numeric_limits<float>::quiet_NaN()); }
HWY_INLINE Mask is_number(Floats value) { return hn::Not(hn::IsNaN(value)); }

class Slicer {
 public:
  Slicer(const HostStack& volume, const ResliceJob& job, const kernels::CutPlane& cut)
      : volume_(volume),
        job_(job),
        cut_(cut),
        keeps_padding_(job.tiling.writes == kernels::writes_values && cut.samples == 1) {}

  void draw(int left, int y, const Image& target) const {
    const int count = std::min(patch_width, job_.tiling.width - left);
    const int channels = volume_.stack.channels;
    std::array<Line, 3> lines;
    for (int channel = 0; channel < channels; ++channel) sharpened(left, y, count, channel, lines[channel]);
    if (job_.tiling.writes == kernels::writes_values) {
      float* values = target.row<float>(cut_.target_y + y) + (cut_.target_x + left) * channels;
      for (int i = 0; i < count * channels; ++i) values[i] = lines[i % channels][i / channels];
      return;
    }
    std::uint32_t* pixels = target.row<std::uint32_t>(cut_.target_y + y) + cut_.target_x + left;
    const kernels::DisplayParams& display = job_.display;
    const bool is_linear =
        display.voi.function == kernels::voi_linear && display.exponent == 1 && display.first_jnd == 0;
    if (is_linear && channels == 1 && job_.tiling.writes == kernels::writes_picture) {
      paint_linear(lines[0], count, pixels);
    } else {
      for (int x = 0; x < count; ++x) paint(lines, x, pixels[x]);
    }
  }

 private:
  HWY_INLINE Floats interpolate(const Cube& cube, const kernels::Stack& stack) const {
    Floats low = bilinear(cube.below, cube.fraction);
    Floats high = bilinear(cube.above, cube.fraction);
    Floats low_weight = all(1.0F);
    Floats high_weight = all(1.0F);
    if (stack.padding_low <= stack.padding_high) {
      const auto masked_bilinear = [&](const Square& stored, const Square& values) HWY_ATTR {
        const auto kept = [&](Floats voxel, Floats value) HWY_ATTR {
          return hn::IfThenZeroElse(within(voxel, stack.padding_low, stack.padding_high), value);
        };
        return bilinear({kept(stored.a, values.a), kept(stored.b, values.b), kept(stored.c, values.c),
                         kept(stored.d, values.d)},
                        cube.fraction);
      };
      const Square ones{low_weight, low_weight, low_weight, low_weight};
      const Floats low_sum = masked_bilinear(cube.below, ones);
      const Floats high_sum = masked_bilinear(cube.above, ones);
      const Floats total = lerp(low_sum, high_sum, cube.fraction.z);
      const Mask is_measured = total >= all(0.5F);
      low = hn::IfThenElse(is_measured, masked_bilinear(cube.below, cube.below) / total,
                           keeps_padding_ ? low : nothing());
      high = hn::IfThenElse(is_measured, masked_bilinear(cube.above, cube.above) / total, high);
      low_weight = hn::IfThenElse(is_measured, low_sum / total, low_weight);
      high_weight = hn::IfThenElse(is_measured, high_sum / total, high_weight);
    }
    if (stack.is_regular != 0)
      return hn::MulAdd(lerp(low, high, cube.fraction.z), all(stack.slope), all(stack.intercept));
    const auto rescaled = [&](const kernels::StackSlice& first, Floats stored, Floats weight) HWY_ATTR {
      return hn::MulAdd(stored, gather<kernels::StackSlice>(first.slope, cube.slice),
                        weight * gather<kernels::StackSlice>(first.intercept, cube.slice));
    };
    return lerp(rescaled(volume_.table[0], low, low_weight), rescaled(volume_.table[1], high, high_weight),
                cube.fraction.z);
  }

  /// Samples `count` pixels of a row, starting `first` pixels to the right of the point `middle`.
  template <class T>
  void read_as(kernels::Vec3f middle, float first, int count, int channel, Line& line) const {
    const kernels::Stack stack = volume_.stack;
    const kernels::Vec3f across = cut_.across;
    const T* voxels = volume_.voxels.row<T>(0) + channel;
    const bool nearest = job_.tiling.nearest != 0;
    for (int x = 0; x < count; x += lanes) {
      const Vec3Lanes at =
          add_scaled(all(middle), across, hn::Iota(floats, 0) + all(first + static_cast<float>(x)));
      const Vec3Lanes indices = to_indices(stack, volume_.table, at);
      const Mask inside =
          hn::And(within(at.z, stack.low_z, stack.high_z), is_scanned(stack, volume_.table, indices));
      Floats values = nothing();
      if (any(inside)) {
        Cube cube = cube_at(voxels, stack, indices);
        if (nearest) {
          for (Floats* fraction : {&cube.fraction.x, &cube.fraction.y, &cube.fraction.z})
            *fraction = hn::Floor(*fraction + all(0.5F));
        }
        values = hn::IfThenElse(inside, interpolate(cube, stack), values);
      }
      hn::StoreU(values, floats, &line[x]);
    }
  }

  void read(float x, float y, int sample, int count, int channel, Line& line) const {
    const auto from_middle = [](float at, int size) { return at - 0.5F * static_cast<float>(size - 1); };
    const kernels::Vec3f middle =
        kernels::add_scaled(kernels::add_scaled(cut_.centre, cut_.down, from_middle(y, job_.tiling.height)),
                            cut_.through, from_middle(static_cast<float>(sample), cut_.samples));
    with_element_type(volume_.voxels.shape().type, [&]<class T>(T) {
      read_as<T>(middle, from_middle(x, job_.tiling.width), count, channel, line);
    });
  }

  void project_slab(float x, float y, int count, int channel, Line& line) const {
    if (cut_.samples == 1) return read(x, y, 0, count, channel, line);
    line.fill(std::numeric_limits<float>::quiet_NaN());
    Line counts{};
    Line next;
    for (int sample = 0; sample < cut_.samples; ++sample) {
      read(x, y, sample, count, channel, next);
      for (int i = 0; i < count; i += lanes) {
        const Floats old = hn::LoadU(floats, &line[i]);
        const Floats value = hn::LoadU(floats, &next[i]);
        const Floats both = cut_.slab == kernels::slab_mip     ? hn::Max(old, value)
                            : cut_.slab == kernels::slab_minip ? hn::Min(old, value)
                                                               : old + value;
        hn::StoreU(hn::IfThenElse(is_number(value), hn::IfThenElse(is_number(old), both, value), old), floats,
                   &line[i]);
        hn::StoreU(hn::LoadU(floats, &counts[i]) + hn::IfThenElseZero(is_number(value), all(1.0F)), floats,
                   &counts[i]);
      }
    }
    if (cut_.slab != kernels::slab_mean) return;
    for (int i = 0; i < count; ++i) line[i] /= counts[i];
  }

  void sharpened(int left, int row, int count, int channel, Line& line) const {
    const auto x = static_cast<float>(left);
    const auto y = static_cast<float>(row);
    project_slab(x, y, count, channel, line);
    if (job_.display.sharpen == 0) return;
    Line detail{};
    Line beside;
    const float sharpen_radius = cut_.sharpen_radius;
    for (const auto& [dx, dy] : {std::array{sharpen_radius, 0.0F},
                                 {-sharpen_radius, 0.0F},
                                 {0.0F, sharpen_radius},
                                 {0.0F, -sharpen_radius}}) {
      project_slab(x + dx, y + dy, count, channel, beside);
      for (int i = 0; i < count; ++i) detail[i] += std::isnan(beside[i]) ? 0 : line[i] - beside[i];
    }
    for (int i = 0; i < count; ++i) line[i] += 0.25F * job_.display.sharpen * detail[i];
  }

  void paint_linear(const Line& line, int count, std::uint32_t* pixels) const {
    const kernels::DisplayParams display = job_.display;
    const auto* palette = reinterpret_cast<const std::int32_t*>(job_.palette.data());
    const bool is_grey = &job_.palette == &palette_of(ColourMap::grey);
    const Ints black = all(static_cast<int>(kernels::opaque_black));
    std::array<std::int32_t, patch_width> painted;
    for (int x = 0; x < count; x += lanes) {
      const Floats value = hn::LoadU(floats, &line[x]);
      const Floats fraction =
          clamped(hn::MulAdd(value - all(display.voi.centre), all(display.voi.scale), all(0.5F)), 0, 1);
      const Ints level = hn::ConvertTo(
          ints, hn::MulAdd(display.invert != 0 ? all(1.0F) - fraction : fraction, all(255.0F), all(0.5F)));
      const Ints colour =
          is_grey ? hn::Or(level * all(0x010101), black) : hn::GatherIndex(ints, palette, level);
      hn::StoreU(hn::IfThenElse(hn::RebindMask(ints, is_number(value)), colour, black), ints, &painted[x]);
    }
    std::memcpy(pixels, painted.data(), count * sizeof *pixels);
  }

  void paint(const std::array<Line, 3>& lines, int x, std::uint32_t& target) const {
    const int channels = volume_.stack.channels;
    std::uint32_t pixel = kernels::opaque_black;
    bool shows = false;
    for (int channel = 0; channel < channels; ++channel) {
      if (std::isnan(lines[channel][x])) continue;
      const float windowed = kernels::apply_voi(job_.display.voi, job_.voi_lut.data(), lines[channel][x]);
      const int level = kernels::display_level(job_.display, windowed);
      pixel |= channels == 1 ? job_.palette[level] : level << (8 * channel);
      shows = shows || windowed > 0;
    }
    if (job_.tiling.writes == kernels::writes_picture) {
      target = pixel;
    } else if (shows) {
      target = kernels::alpha_blend(target, pixel, job_.display.opacity);
    }
  }

  const HostStack& volume_;
  const ResliceJob& job_;
  const kernels::CutPlane& cut_;
  bool keeps_padding_;
};

}  // namespace

void reslice_tiles(const HostStack& volume, const ResliceJob& job, const Image& target) {
  const int strips = divide_up(job.tiling.height, patch_height);
  parallel_for(static_cast<int>(job.cuts.size()) * strips, [&](int task) HWY_ATTR {
    const Slicer slicer(volume, job, job.cuts[task / strips]);
    const int top = task % strips * patch_height;
    for (int left = 0; left < job.tiling.width; left += patch_width) {
      for (int y = top; y < std::min(top + patch_height, job.tiling.height); ++y)
        slicer.draw(left, y, target);
    }
  });
}

}  // namespace pixmoor::volumes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor::volumes {

HWY_EXPORT(reslice_tiles);

void reslice_cpu(const HostStack& volume, const ResliceJob& job, const Image& target) {
  HWY_DYNAMIC_DISPATCH(reslice_tiles)(volume, job, target);
}

}  // namespace pixmoor::volumes
#endif
