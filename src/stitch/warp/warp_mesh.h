// Where the CPU's warp reads the photo, and with what gains. Both change slowly, so they are worked out at
// the nodes of a mesh and interpolated between them. Where that would be inexact, as at a photo's edge or
// beside a pole, they are worked out for each pixel. The mesh is fixed to the canvas, so a pixel's value does
// not depend on the rectangle that is warped.
#if defined(PIXMOOR_WARP_MESH) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXMOOR_WARP_MESH
#undef PIXMOOR_WARP_MESH
#else
#define PIXMOOR_WARP_MESH
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/integer_math.h"
#include "stitch/warp/warp_cpu.h"

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE::warping {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, warp_block_width>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
using Words = hn::Vec<Ints>;

inline constexpr Floats floats;
inline constexpr Ints ints;
inline constexpr int lanes = hn::MaxLanes(floats);

/// A value for each pixel of a block, row by row.
inline constexpr int run = warp_block_width * mesh_step;
template <class T>
struct alignas(64) Run : std::array<T, run> {};

HWY_INLINE Vector all(float value) { return hn::Set(floats, value); }
HWY_INLINE Vector load(const float& first) { return hn::LoadU(floats, &first); }
HWY_INLINE void store(Vector values, float& first) { hn::StoreU(values, floats, &first); }

/// The planes of Samples: a pixel clamped to the photo, three gains before the tone and three after it, and 1
/// inside the photo or 0.
enum Plane : std::uint8_t { photo_x, photo_y, gain_before, gain_after = 5, inside = 8, plane_count };
using Samples = std::array<Run<float>, plane_count>;

/// Columns and rows of the canvas (see surface.shared.h), one pair for each sample.
struct Lines {
  void set(int i, const kernels::float4& column, const kernels::float4& row) {
    column_x[i] = column.x;
    column_y[i] = column.y;
    column_z[i] = column.z;
    row_x[i] = row.x;
    row_y[i] = row.y;
    row_z[i] = row.z;
  }
  Run<float> column_x, column_y, column_z, row_x, row_y, row_z;
};

// These loops call the functions that the kernel calls, and the compiler vectorises them. It can do so
// because each is short, the lens is a constant, and the parameters are copies that no store can change.
HWY_FLATTEN inline void find_directions(int projection, const Lines& HWY_RESTRICT lines,
                                        Samples& HWY_RESTRICT samples) {
  for (int i = 0; i < run; ++i) {
    const kernels::float4 towards = kernels::surface_direction<float>(
        projection, {lines.column_x[i], lines.column_y[i], lines.column_z[i], 0},
        {lines.row_x[i], lines.row_y[i], lines.row_z[i], 0});
    samples[0][i] = towards.x;
    samples[1][i] = towards.y;
    samples[2][i] = towards.z;
  }
}

template <int Model>
HWY_FLATTEN void project_run(const kernels::DeviceMap map, Samples& samples) {
  for (int i = 0; i < run; ++i) {
    const kernels::float4 place =
        kernels::project_direction(map, Model, {samples[0][i], samples[1][i], samples[2][i], 0});
    // A block may pass the edge of the canvas, where a projection can overflow.
    const bool is_finite = std::fabs(place.x) + std::fabs(place.y) <= 2 * kernels::far_outside;
    samples[photo_x][i] = is_finite ? place.x : kernels::far_outside;
    samples[photo_y][i] = is_finite ? place.y : 0;
  }
}

HWY_FLATTEN inline void to_sampling_points(const kernels::DeviceMap map, const kernels::Tone tone,
                                           Samples& samples) {
  for (int i = 0; i < run; ++i) {
    const kernels::float4 point =
        kernels::sampling_point(map, tone, {samples[photo_x][i], samples[photo_y][i], 0, 0});
    samples[photo_x][i] = point.x;
    samples[photo_y][i] = point.y;
    samples[inside][i] = point.w;
    for (int c = 0; c < 3; ++c) {
      samples[gain_before + c][i] = tone.gain[c] * point.z;
      samples[gain_after + c][i] = 1;
    }
  }
}

/// The vector form of displacement_cell() and bilinear(), for a grid with `Channels` floats at each node.
template <int Channels>
class GridCells {
 public:
  HWY_INLINE GridCells(const float* nodes, int columns, int rows, Vector x, Vector y)
      : nodes_(nodes), pitch_(Channels * columns) {
    const auto split = [](Vector position, int count, Vector& fraction) HWY_ATTR {
      const Vector scaled = hn::Min(hn::Max(position, all(0)), all(1)) * all(static_cast<float>(count - 1));
      const Vector whole = hn::Min(hn::Floor(scaled), all(static_cast<float>(count - 2)));
      fraction = scaled - whole;
      return whole;
    };
    const Vector cell =
        hn::MulAdd(split(y, rows, down_), all(static_cast<float>(columns)), split(x, columns, across_));
    at_ = hn::ConvertTo(ints, cell * all(Channels));
    first_ = hn::GetLane(at_);
    is_one_cell_ = hn::AllTrue(ints, at_ == hn::Set(ints, first_));
  }

  HWY_INLINE Vector value(int channel) const {
    const Vector upper = along(channel);
    return hn::MulAdd(down_, along(pitch_ + channel) - upper, upper);
  }

 private:
  // Neighbouring pixels mostly lie in one cell, and then nothing is gathered.
  HWY_INLINE Vector node(int offset) const {
    return is_one_cell_ ? all(nodes_[first_ + offset]) : hn::GatherIndex(floats, nodes_ + offset, at_);
  }
  HWY_INLINE Vector along(int offset) const {
    const Vector before = node(offset);
    return hn::MulAdd(across_, node(offset + Channels) - before, before);
  }

  Vector across_, down_;
  Words at_;
  const float* nodes_;
  int pitch_;
  int first_;
  bool is_one_cell_;
};

// The vector form of displace().
inline void displace_run(const kernels::DeviceMap map, const float* nodes, Samples& samples) {
  for (int i = 0; i < run && map.columns > 0; i += lanes) {
    const auto position = [&](int axis) HWY_ATTR {
      return hn::MulAdd(load(samples[axis][i]), all(map.grid_scale[axis]), all(map.grid_shift[axis]));
    };
    const GridCells<2> cells(nodes + 2 * map.first_node, map.columns, map.rows, position(0), position(1));
    for (int axis = 0; axis < 2; ++axis) store(load(samples[axis][i]) + cells.value(axis), samples[axis][i]);
  }
}

// Multiplies three planes by the vector form of local_gains().
inline void apply_local_gains(const HostWarp& warp, const kernels::GainNodes grid, Plane first,
                              Samples& samples) {
  const Vector per_column = all(1 / static_cast<float>(warp.parameters.map.width));
  const Vector per_row = all(1 / static_cast<float>(warp.parameters.map.height));
  for (int i = 0; i < run && grid.columns > 0; i += lanes) {
    const GridCells<3> cells(warp.nodes + grid.first, grid.columns, grid.rows,
                             (load(samples[photo_x][i]) + all(0.5F)) * per_column,
                             (load(samples[photo_y][i]) + all(0.5F)) * per_row);
    for (int c = 0; c < 3; ++c) store(load(samples[first + c][i]) * cells.value(c), samples[first + c][i]);
  }
}

// One copy of this code serves nodes and pixels alike, so that no two round differently.
HWY_NOINLINE inline void find_exactly(const HostWarp& warp, const Lines& lines, Samples& samples) {
  const kernels::DeviceMap& map = warp.parameters.map;
  find_directions(map.projection, lines, samples);
#define LENS_CASE(number, ...) \
  if (map.lens == (number)) project_run<number>(map, samples);
  PIXMOOR_LENS_MODELS(LENS_CASE)
#undef LENS_CASE
  displace_run(map, warp.nodes, samples);
  to_sampling_points(map, warp.parameters.tone, samples);
  apply_local_gains(warp, warp.parameters.exposure_gains, gain_before, samples);
  apply_local_gains(warp, warp.parameters.seam_gains, gain_after, samples);
}

class Mesh {
 public:
  /// `blocks` is a rectangle of whole blocks.
  Mesh(const HostWarp& warp, const Rect& blocks)
      : warp_(warp),
        area_(blocks.grown(mesh_step)),
        columns_(area_.width / mesh_step + 1),
        count_(columns_ * (area_.height / mesh_step + 1)),
        pitch_(round_up(count_, run) + lanes),
        values_(static_cast<std::size_t>(plane_count + 1) * pitch_) {
    find_nodes();
    find_bends();
  }

  /// Finds the samples of the block whose first pixel is (x, y) of the canvas.
  HWY_INLINE void find(int x, int y, Samples& samples) const {
    const int node = node_at(x, y);
    if (is_smooth(node)) return interpolate(node, samples);
    Lines lines;
    for (int row = 0; row < mesh_step; ++row) {
      for (int i = 0; i < warp_block_width; ++i)
        lines.set(row * warp_block_width + i, warp_.column(x + i), warp_.row(y + row));
    }
    find_exactly(warp_, lines, samples);
  }

  /// About the pixels of the photo that hold that block's samples.
  HWY_INLINE Rect box_in_photo(int x, int y) const {
    const auto range = [&](Plane axis) {
      const float* upper = plane(axis) + node_at(x, y);
      const float* lower = upper + columns_;
      const int first =
          static_cast<int>(std::min(std::min(upper[0], upper[2]), std::min(lower[0], lower[2])));
      const int last = static_cast<int>(std::max(std::max(upper[0], upper[2]), std::max(lower[0], lower[2])));
      return std::pair(first, last + 1 - first);
    };
    const auto [left, width] = range(photo_x);
    const auto [top, height] = range(photo_y);
    return {left, top, width, height};
  }

 private:
  static constexpr int bend_plane = plane_count;

  int node_at(int x, int y) const { return (y - area_.y) / mesh_step * columns_ + (x - area_.x) / mesh_step; }
  const float* plane(int index) const { return &values_[static_cast<std::size_t>(index) * pitch_]; }
  float* plane(int index) { return &values_[static_cast<std::size_t>(index) * pitch_]; }

  void find_nodes() {
    Lines lines{};
    Samples samples;
    int x = area_.x;
    int y = area_.y;
    for (int first = 0; first < count_; first += run) {
      for (int i = 0; i < std::min(run, count_ - first); ++i) {
        lines.set(i, warp_.column(x), warp_.row(y));
        x += mesh_step;
        if (x <= area_.x + area_.width) continue;
        x = area_.x;
        y += mesh_step;
      }
      find_exactly(warp_, lines, samples);
      for (int p = 0; p < plane_count; ++p) std::ranges::copy(samples[p], plane(p) + first);
    }
  }

  // A node's bend is its largest second difference, as a share of what is allowed. Interpolation errs by an
  // eighth of that difference on a curve, and by at most half of it at a kink.
  void find_bends() {
    constexpr float most_pixels = 1.0F / 8;
    constexpr float most_gain = 1.0F / 256;
    for (int i = columns_; i < count_ - columns_; i += lanes) {
      Vector bend = all(0);
      for (int p = 0; p < inside; ++p) {
        const float* node = plane(p) + i;
        const Vector twice = load(*node) + load(*node);
        const Vector difference = hn::Abs(load(node[-1]) + load(node[1]) - twice) +
                                  hn::Abs(load(node[-columns_]) + load(node[columns_]) - twice);
        bend = hn::Max(bend, p < gain_before ? difference * all(1 / most_pixels)
                                             : difference * all(2 / most_gain) / twice);
      }
      store(bend, plane(bend_plane)[i]);
    }
  }

  /// Whether the block is gently curved, and wholly inside the photo or wholly beyond one side of its frame.
  HWY_INLINE bool is_smooth(int node) const {
    const auto everywhere = [&](int index, const auto& holds) {
      const float* upper = plane(index) + node;
      const float* lower = upper + columns_;
      return holds(upper[0]) && holds(upper[1]) && holds(upper[2]) && holds(lower[0]) && holds(lower[1]) &&
             holds(lower[2]);
    };
    const auto equals = [&](Plane index, int value) {
      return everywhere(index, [value](float own) { return own == static_cast<float>(value); });
    };
    const kernels::DeviceMap& map = warp_.parameters.map;
    // A tiny photo is quick to warp exactly, and the same error would be a larger part of it.
    if (std::max(map.width, map.height) < 32 * mesh_step) return false;
    return everywhere(bend_plane, [](float bend) { return bend <= 1; }) &&
           (equals(inside, 1) ||
            (equals(inside, 0) && (equals(photo_x, 0) || equals(photo_x, map.width - 1) ||
                                   equals(photo_y, 0) || equals(photo_y, map.height - 1))));
  }

  HWY_INLINE void interpolate(int node, Samples& samples) const {
    static_assert(warp_block_width == 2 * mesh_step);
    for (int i = 0; i < warp_block_width; i += lanes) {
      const Vector from_middle = hn::Iota(floats, static_cast<float>(i - mesh_step)) * all(1.0F / mesh_step);
      const Vector to_left = hn::Max(hn::Neg(from_middle), all(0));
      const Vector to_right = hn::Max(from_middle, all(0));
      const auto along = [&](const float* nodes) HWY_ATTR {
        const Vector middle = all(nodes[1]);
        return hn::MulAdd(to_left, all(nodes[0]) - middle,
                          hn::MulAdd(to_right, all(nodes[2]) - middle, middle));
      };
      for (int p = 0; p < plane_count; ++p) {
        const Vector upper = along(plane(p) + node);
        const Vector change = along(plane(p) + node + columns_) - upper;
        for (int row = 0; row < mesh_step; ++row)
          store(hn::MulAdd(change, all(static_cast<float>(row) / mesh_step), upper),
                samples[p][row * warp_block_width + i]);
      }
    }
  }

  const HostWarp& warp_;
  Rect area_;  // from the first node to the last
  int columns_;
  int count_;
  int pitch_;
  std::vector<float> values_;  // the planes of the nodes, and then their bends
};

}  // namespace pixmoor::HWY_NAMESPACE::warping
HWY_AFTER_NAMESPACE();

#endif
