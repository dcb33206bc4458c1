// The CPU's ray caster, which traces packets of rays, one in each SIMD lane. ray_cast.cpp describes the
// algorithm.
#include "base/integer_math.h"
#include "base/parallel.h"
#include "medical/render/ray_cast.h"
#include "runtime/shape.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "medical/render/ray_cast_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This header is compiled once for each Highway target, so it must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

#include "medical/volume/stack_vectors.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::volumes::HWY_NAMESPACE {
namespace {

// A packet's rays cover a compact patch of pixels, so that they skip and end at about the same time.
constexpr int packet_width = 4;
constexpr int packet_height = lanes / packet_width;
// This many samples along a ray are fetched together, so that the latencies of their gathers overlap.
constexpr int burst = 8;

HWY_INLINE Floats dot_with(kernels::Vec3f a, const Vec3Lanes& b) {
  return all(a.x) * b.x + all(a.y) * b.y + all(a.z) * b.z;
}

/// Interpolates a level from 0 to 1 from the stored voxels, to match what a GPU reads from its texture.
template <class T>
Floats level_in(const HostRays& job, Floats x, Floats y, Floats z) {
  const kernels::Stack& stack = job.volume.stack;
  const T* voxels = job.volume.voxels.row<T>(0);
  const Floats start = all(job.to_levels.start);
  Cube cube = cube_at(voxels, stack, {x, y, z});
  const auto value = [&](Square& four, const kernels::StackSlice& first) HWY_ATTR {
    const bool is_regular = stack.is_regular != 0;
    const Floats slope = is_regular ? all(stack.slope) : gather<kernels::StackSlice>(first.slope, cube.slice);
    const Floats intercept =
        is_regular ? all(stack.intercept) : gather<kernels::StackSlice>(first.intercept, cube.slice);
    if (std::is_integral_v<T> && stack.padding_low > stack.padding_high)
      return hn::MulAdd(bilinear(four, cube.fraction), slope, intercept);
    for (Floats* voxel : {&four.a, &four.b, &four.c, &four.d}) {
      const Mask is_measured =
          hn::AndNot(within(*voxel, stack.padding_low, stack.padding_high), hn::IsFinite(*voxel));
      *voxel = hn::IfThenElse(is_measured, hn::MulAdd(*voxel, slope, intercept), start);
    }
    return bilinear(four, cube.fraction);
  };
  const auto channel = [&]() HWY_ATTR {
    return lerp(value(cube.below, job.volume.table[0]), value(cube.above, job.volume.table[1]),
                cube.fraction.z);
  };
  Floats grey = channel();
  if (stack.channels > 1) {
    grey = grey * all(kernels::luma(1, 0, 0));
    for (const int c : {1, 2}) {
      cube = cube_at(voxels + c, stack, {x, y, z});
      grey = hn::MulAdd(channel(), all(c == 1 ? kernels::luma(0, 1, 0) : kernels::luma(0, 0, 1)), grey);
    }
  }
  return clamped((grey - start) * all(job.to_levels.scale), 0, 1);
}

class RayPacket {
 public:
  RayPacket(const HostRays& job, Floats x, Floats y) : job_(job), rays_(job.rays) {
    Floats t_near = all(-1e30F);
    Floats t_far = all(1e30F);
    for (const kernels::HalfSpace& bound : std::span(rays_.bounds, rays_.bound_count)) {
      const Floats signed_distance = all(bound.start) + all(bound.per_x) * x + all(bound.per_y) * y;
      if (bound.per_mm > 0) t_near = hn::Max(t_near, signed_distance / all(-bound.per_mm));
      if (bound.per_mm < 0) t_far = hn::Min(t_far, signed_distance / all(-bound.per_mm));
      if (bound.per_mm == 0) t_far = hn::IfThenElse(signed_distance < all(0.0F), all(-1e30F), t_far);
    }
    const Mask hits = t_far > t_near;
    const Floats span = hn::IfThenElse(hits, t_far - t_near, all(1.0F));
    const Floats steps = hn::Floor(hn::Min(span / all(rays_.step_mm) + all(1.0F), all(65536.0F)));
    count_ = hn::IfThenElseZero(hits, steps);
    step_mm_ = span / steps;
    const Floats t_first = hn::IfThenElseZero(hits, hn::MulAdd(step_mm_, all(0.5F), t_near));
    first_ = add_scaled(add_scaled(add_scaled(all(rays_.centre), rays_.across, x), rays_.down, y),
                        rays_.forward, t_first);
    first_depth_ = all(rays_.centre_depth) + t_first;
  }

  void trace(std::int32_t* pixels, float* depths) {
    Floats i = all(0.0F);
    for (Mask open = i < count_; any(open);
         open = hn::And(i<count_, transmittance_> all(kernels::min_transmittance))) {
      const Floats empty = rays_.skips != 0 ? empty_steps(place_of(i)) : all(0.0F);
      const Mask skips = empty > all(0.0F);
      if (any(hn::AndNot(skips, open))) add_burst(i, hn::AndNot(skips, open));
      i = i + hn::IfThenElse(skips, empty, all(1.0F * burst));
    }
    const auto level = [](Floats fraction) HWY_ATTR {
      return hn::ConvertTo(ints, hn::MulAdd(clamped(fraction, 0, 1), all(255.0F), all(0.5F)));
    };
    hn::StoreU(level(colour_.x) + hn::ShiftLeft<8>(level(colour_.y)) + hn::ShiftLeft<16>(level(colour_.z)),
               ints, pixels);
    hn::StoreU(hn::IfThenElse(transmittance_ > all(kernels::half_transmittance), all(kernels::no_depth),
                              hn::MulAdd(last_seen_, step_mm_, first_depth_)),
               floats, depths);
    HWY_ALIGN float peaks[lanes];
    hn::Store(peak_, floats, peaks);
    const kernels::DisplayParams& display = rays_.mip_display;
    for (int lane = 0; lane < lanes && rays_.is_mip != 0; ++lane) {
      if (peaks[lane] >= 0)
        pixels[lane] =
            rays_.palette[kernels::display_level(display, kernels::apply_window(display.voi, peaks[lane]))];
    }
  }

 private:
  HWY_INLINE Vec3Lanes place_of(Floats i) const { return add_scaled(first_, rays_.forward, i * step_mm_); }

  /// The number of samples from `at` onwards that lie in empty space and can be skipped.
  HWY_INLINE Floats empty_steps(const Vec3Lanes& at) const {
    const auto brick_along = [](Floats coordinate, int count) HWY_ATTR {
      return hn::Floor(
          clamped(coordinate * all(1.0F / kernels::brick_side), 0, static_cast<float>(count - 1)));
    };
    const kernels::Bricks& bricks = rays_.bricks;
    const Vec3Lanes brick{brick_along(at.x, bricks.across), brick_along(at.y, bricks.down),
                          brick_along(at.z, bricks.deep)};
    const Ints index = (hn::ConvertTo(ints, brick.z) * all(bricks.down) + hn::ConvertTo(ints, brick.y)) *
                           all(bricks.across) +
                       hn::ConvertTo(ints, brick.x);
    Floats clearance;
    if (rays_.is_mip != 0) {
      const Ints range = hn::GatherIndex(ints, reinterpret_cast<const std::int32_t*>(job_.ranges), index);
      const Floats highest = hn::ConvertTo(floats, hn::And(hn::ShiftRight<16>(range), all(0xFFFF)));
      clearance = hn::IfThenElseZero(highest * all(1 / 65535.0F) <= peak_, all(1.0F));
    } else {
      clearance = hn::ConvertTo(floats, hn::GatherIndex(ints, job_.clearances, index));
    }
    const auto mm_to_leave = [&](Floats coordinate, Floats own, float forward) HWY_ATTR {
      if (std::abs(forward) < 1e-12F) return all(1e12F);
      const Floats wall = forward > 0 ? own + clearance : own + all(1.0F) - clearance;
      return (wall * all(1.0F * kernels::brick_side) - coordinate) * all(1 / forward);
    };
    const Floats mm = hn::Min(
        hn::Min(mm_to_leave(at.x, brick.x, rays_.forward.x), mm_to_leave(at.y, brick.y, rays_.forward.y)),
        mm_to_leave(at.z, brick.z, rays_.forward.z));
    return hn::IfThenElseZero(clearance > all(0.0F),
                              hn::Floor(clamped(mm / step_mm_ - all(0.01F), 0, 65536)) + all(1.0F));
  }

  HWY_INLINE Floats level_at(const Vec3Lanes& indices) const {
    return level_in_(job_, indices.x, indices.y, indices.z);
  }

  HWY_INLINE void add_burst(Floats first, Mask active) {
    Floats levels[burst];
    for (int n = 0; n < burst; ++n) {
      const Floats i = first + all(static_cast<float>(n));
      const Vec3Lanes indices = to_indices(job_.volume.stack, job_.volume.table, place_of(i));
      Mask samples = hn::And(active, i < count_);
      if (job_.volume.stack.is_regular == 0)
        samples = hn::And(samples, is_scanned(job_.volume.stack, job_.volume.table, indices));
      levels[n] = hn::IfThenElse(samples, level_at(indices), all(-1.0F));
      peak_ = hn::Max(peak_, levels[n]);
    }
    for (int n = 0; n < burst && rays_.is_mip == 0; ++n) {
      const Mask may_show =
          hn::And(levels[n] >= all(job_.least_level), transmittance_ > all(kernels::min_transmittance));
      if (any(may_show)) add(first + all(static_cast<float>(n)), levels[n], may_show);
    }
  }

  void add(Floats i, Floats level, Mask samples) {
    const auto [start, scale] = rays_.to_entries;
    const Ints entry = hn::ConvertTo(ints, clamped(hn::MulAdd(level - all(start), all(scale), all(0.5F)), 0,
                                                   kernels::transfer_entries - 1));
    const Floats density = hn::IfThenElseZero(samples, gather<kernels::float4>(job_.transfer->w, entry));
    if (!any(density > all(0.0F))) return;
    Floats diffuse = all(1.0F);
    Floats specular = all(0.0F);
    if (rays_.shades != 0) shade(place_of(i), diffuse, specular);
    const Floats absorbed =
        transmittance_ * (all(1.0F) - hn::Exp(floats, hn::Max(hn::Neg(density * step_mm_), all(-80.0F))));
    const auto add_channel = [&](Floats& sum, const float& member) HWY_ATTR {
      sum = hn::MulAdd(hn::MulAdd(gather<kernels::float4>(member, entry), diffuse, specular), absorbed, sum);
    };
    add_channel(colour_.x, job_.transfer->x);
    add_channel(colour_.y, job_.transfer->y);
    add_channel(colour_.z, job_.transfer->z);
    last_seen_ = hn::IfThenElse(transmittance_ > all(kernels::half_transmittance), i, last_seen_);
    transmittance_ = transmittance_ - absorbed;
  }

  void shade(const Vec3Lanes& at, Floats& diffuse, Floats& specular) const {
    const Vec3Lanes indices = to_indices(job_.volume.stack, job_.volume.table, at);
    const auto beside = [&](float side) HWY_ATTR {
      return Vec3Lanes{
          level_at({indices.x + all(side), indices.y, indices.z}),
          level_at({indices.x, indices.y + all(side), indices.z}),
          level_at(to_indices(job_.volume.stack, job_.volume.table, {at.x, at.y, at.z + all(side)}))};
    };
    const Vec3Lanes ahead = beside(1);
    const Vec3Lanes behind = beside(-1);
    const Vec3Lanes differences{ahead.x - behind.x, ahead.y - behind.y, ahead.z - behind.z};
    const Floats right = dot_with(rays_.to_right, differences);
    const Floats down = dot_with(rays_.to_down, differences);
    const Floats away = dot_with(rays_.forward, differences);
    const Floats squared = right * right + down * down + away * away;
    const Floats surface = squared / (squared + all(rays_.gradient_threshold));
    Floats facing = away * away / hn::Max(squared, all(1e-30F));
    diffuse =
        lerp(diffuse, all(kernels::ambient_light) + all(kernels::diffuse_light) * hn::Sqrt(facing), surface);
    // Small values are zeroed, since their 16th power could be a denormal, which is slow.
    facing = hn::IfThenElseZero(facing > all(0.1F), facing);
    for (int doubling = 0; doubling < 4; ++doubling) facing = facing * facing;
    specular = all(kernels::specular_light) * facing * surface;
  }

  Vec3Lanes first_;
  Floats first_depth_;
  Floats count_;
  Floats step_mm_;
  Vec3Lanes colour_{all(0.0F), all(0.0F), all(0.0F)};
  Floats transmittance_ = all(1.0F);
  Floats last_seen_ = all(0.0F);
  Floats peak_ = all(-1.0F);
  const HostRays& job_;
  const kernels::Rays& rays_;
  decltype(&level_in<float>) level_in_ =
      with_element_type(job_.volume.voxels.shape().type, []<class T>(T) { return &level_in<T>; });
};

}  // namespace

void cast_packets(const HostRays& job, const Image& target, const Image& depths) {
  parallel_for(divide_up(target.height(), packet_height), [&](int band) HWY_ATTR {
    const int top = band * packet_height;
    const Ints lane = hn::Iota(ints, 0);
    const Floats column = hn::ConvertTo(floats, hn::And(lane, all(packet_width - 1)));
    const Floats y = hn::ConvertTo(floats, hn::ShiftRight<2>(lane) + all(top)) -
                     all(0.5F * static_cast<float>(target.height() - 1));
    for (int left = 0; left < target.width(); left += packet_width) {
      const Floats x = column + all(static_cast<float>(left) - 0.5F * static_cast<float>(target.width() - 1));
      std::int32_t pixels[lanes];
      float depths_of_rays[lanes];
      RayPacket(job, x, y).trace(pixels, depths_of_rays);
      for (int i = 0; i < lanes; ++i) {
        const int pixel_x = left + i % packet_width;
        const int pixel_y = top + i / packet_width;
        if (pixel_x >= target.width() || pixel_y >= target.height()) continue;
        target.row<std::uint32_t>(pixel_y)[pixel_x] = pixels[i] | kernels::opaque_black;
        if (job.rays.depth_pitch > 0) depths.row<float>(pixel_y)[pixel_x] = depths_of_rays[i];
      }
    }
  });
}

}  // namespace pixmoor::volumes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor::volumes {

HWY_EXPORT(cast_packets);

void cast_rays_cpu(const HostRays& job, const Image& target, const Image& depths) {
  HWY_DYNAMIC_DISPATCH(cast_packets)(job, target, depths);
}

}  // namespace pixmoor::volumes
#endif
