#include <cstring>
#include <vector>

#include "runtime/integer_math.h"
#include "runtime/parallel.h"
#include "stitch/warp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitch/warp_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
using IntVector = hn::Vec<Ints>;

constexpr Floats floats;
constexpr Ints ints;
constexpr int lanes = hn::MaxLanes(floats);

HWY_INLINE Vector all(float value) { return hn::Set(floats, value); }

template <int Byte>
HWY_INLINE Vector byte_of(IntVector words) {
  return hn::ConvertTo(floats, hn::ShiftRight<8 * Byte>(words) & hn::Set(ints, 255));
}

HWY_INLINE Vector toned(const kernels::ToneCurve& curve, Vector value) {
  const Vector scaled = value * all(curve.gain);
  const Vector below = hn::Min(scaled, all(curve.knee));
  const Vector above = scaled - below;
  if (curve.squeeze == 0) return hn::MulAdd(above * all(curve.lift), above, scaled);
  return below + above / hn::MulAdd(above, all(curve.squeeze), all(1));
}

/// Four neighbours. The right-hand words start a byte early, so that no load passes the photo's end.
struct Quad {
  template <int Channel>
  HWY_INLINE IntVector interpolate(Vector to_right, Vector to_below,
                                   const kernels::WarpCamera& camera) const {
    const auto mix = [](Vector a, Vector b, Vector share) HWY_ATTR { return hn::MulAdd(b - a, share, a); };
    const Vector upper = mix(byte_of<Channel>(upper_left), byte_of<Channel + 1>(upper_right), to_right);
    const Vector lower = mix(byte_of<Channel>(lower_left), byte_of<Channel + 1>(lower_right), to_right);
    return hn::ShiftLeft<8 * Channel>(
        hn::NearestInt(toned(camera.tone[Channel], mix(upper, lower, to_below))));
  }

  IntVector upper_left;
  IntVector upper_right;
  IntVector lower_left;
  IntVector lower_right;
};

HWY_INLINE IntVector sample(const std::uint8_t* photo, const kernels::WarpCamera& camera, Vector x,
                            Vector y) {
  x = hn::Min(hn::Max(x, all(0)), all(static_cast<float>(camera.width - 1)));
  y = hn::Min(hn::Max(y, all(0)), all(static_cast<float>(camera.height - 1)));
  const IntVector left = hn::Min(hn::ConvertTo(ints, x), hn::Set(ints, camera.width - 2));
  const IntVector top = hn::Min(hn::ConvertTo(ints, y), hn::Set(ints, camera.height - 2));
  const IntVector at = top * hn::Set(ints, camera.pitch) + left + left + left;
  const auto gather = [&](int offset) HWY_ATTR {
    return hn::GatherOffset(ints, reinterpret_cast<const std::int32_t*>(photo + offset), at);
  };
  const Quad quad{gather(0), gather(2), gather(camera.pitch), gather(camera.pitch + 2)};
  const Vector to_right = x - hn::ConvertTo(floats, left);
  const Vector to_below = y - hn::ConvertTo(floats, top);
  return quad.interpolate<0>(to_right, to_below, camera) | quad.interpolate<1>(to_right, to_below, camera) |
         quad.interpolate<2>(to_right, to_below, camera);
}

/// The table of columns, one padded array for each coordinate.
struct Columns {
  explicit Columns(std::span<const kernels::float4> table) {
    for (std::size_t i = 0; i < round_up(table.size(), lanes); ++i) {
      const kernels::float4& column = table[std::min(i, table.size() - 1)];
      x.push_back(column.x);
      y.push_back(column.y);
      z.push_back(column.z);
      cell.push_back(column.w);
    }
  }
  std::vector<float> x, y, z, cell;
};

/// For each column, how much of the way between two cells of one row of the grid is in the share.
void find_shares(const Columns& columns, const HostShare& share, int cell_row, std::vector<float>& shares) {
  const int* owners = share.owners + cell_row * share.grid_width;
  shares.resize(columns.cell.size());
  for (int i = share.within.x; i < share.within.x + share.within.width; ++i) {
    const int left = static_cast<int>(columns.cell[i]);
    const float to_right = columns.cell[i] - static_cast<float>(left);
    shares[i] = (owners[left] == share.owner ? 1 - to_right : 0) +
                (owners[left + 1 < share.grid_width ? left + 1 : 0] == share.owner ? to_right : 0);
  }
}

void warp_rows(const HostWarp& warp, const HostShare& share, int begin, int end) {
  const kernels::WarpCamera camera = warp.camera;  // a copy, which stores cannot alias
  const Columns columns(warp.columns);
  const int width = static_cast<int>(warp.columns.size());
  std::vector<float> shares_above;
  std::vector<float> shares_below;
  std::vector<std::int32_t> line(columns.x.size());
  std::pair<int, int> cell_rows{-1, -1};

  for (int y = begin; y < end; ++y) {
    const kernels::float4 row = warp.rows[y];
    const std::pair<int, int> wanted{static_cast<int>(row.w), static_cast<int>(std::ceil(row.w))};
    if (wanted.first != cell_rows.first) find_shares(columns, share, wanted.first, shares_above);
    if (wanted.second != cell_rows.second) find_shares(columns, share, wanted.second, shares_below);
    cell_rows = wanted;
    const float full_weight = y >= share.within.y && y < share.within.y + share.within.height ? 254 : 0;

    for (int i = 0; i < width; i += lanes) {
      const auto matrix_row = [&](int first) HWY_ATTR {
        const float* m = camera.matrix + first;
        return hn::MulAdd(hn::LoadU(floats, &columns.x[i]), all(m[0] * row.x),
                          hn::MulAdd(hn::LoadU(floats, &columns.y[i]), all(m[1] * row.y),
                                     hn::LoadU(floats, &columns.z[i]) * all(m[2] * row.z)));
      };
      const Vector depth = matrix_row(6);
      const Vector inverse = all(1) / hn::Max(depth, all(kernels::least_depth));
      const Vector u = hn::IfThenElse(depth > all(0), matrix_row(0) * inverse, all(1e6F));
      const Vector v = matrix_row(3) * inverse;
      const Vector scale = hn::MulAdd(hn::Min(hn::MulAdd(u, u, v * v), all(camera.max_squared_radius)),
                                      all(camera.distortion), all(1));
      const Vector photo_x = hn::MulAdd(u, scale, all(camera.centre_x));
      const Vector photo_y = hn::MulAdd(v, scale, all(camera.centre_y));
      const auto inside = hn::And(hn::Min(photo_x, photo_y) >= all(-0.5F),
                                  hn::And(photo_x <= all(static_cast<float>(camera.width) - 0.5F),
                                          photo_y <= all(static_cast<float>(camera.height) - 0.5F)));

      const Vector above = hn::LoadU(floats, &shares_above[i]);
      const Vector owned = hn::MulAdd(hn::LoadU(floats, &shares_below[i]) - above,
                                      all(row.w - static_cast<float>(wanted.first)), above);
      const Vector square = owned * owned;
      const Vector mask =
          hn::IfThenElseZero(inside, hn::MulAdd(square * square, all(full_weight), all(1.5F)));
      hn::StoreU(sample(warp.photo, camera, photo_x, photo_y) | hn::ShiftLeft<24>(hn::ConvertTo(ints, mask)),
                 ints, &line[i]);
    }
    std::memcpy(warp.target + y * width, line.data(), warp.columns.size() * sizeof(std::uint32_t));
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(warp_rows);

void warp_thumbnail_cpu(const HostWarp& warp) {
  parallel_strips(static_cast<int>(warp.rows.size()), 16, [&](int begin, int end) {
    std::uint32_t* out = warp.target + begin * warp.columns.size();
    for (int y = begin; y < end; ++y) {
      for (const kernels::float4& column : warp.columns) {
        *out++ = kernels::thumbnail_pixel(warp.photo, warp.camera, column, warp.rows[y]);
      }
    }
  });
}

void warp_layer_cpu(const HostWarp& warp, const HostShare& share) {
  parallel_strips(static_cast<int>(warp.rows.size()), 48,
                  [&](int begin, int end) { HWY_DYNAMIC_DISPATCH(warp_rows)(warp, share, begin, end); });
}

}  // namespace pixmoor
#endif
