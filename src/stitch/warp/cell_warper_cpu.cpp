// The cells of warped thumbnails, with a cell in each lane of a Highway vector.
#include <cstring>

#include "base/integer_math.h"
#include "stitch/warp/cell_warper.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitch/warp/cell_warper_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This header is compiled once for each Highway target, so it must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Floats>;
using Words = hn::Vec<Ints>;

constexpr Floats floats;
constexpr Ints ints;
constexpr int lanes = hn::MaxLanes(floats);
constexpr int run = CellWarper::run;

struct Points {
  std::array<float, run> x, y, z;
};

HWY_INLINE Vector all(float value) { return hn::Set(floats, value); }
HWY_INLINE Vector all(int value) { return all(static_cast<float>(value)); }
HWY_INLINE Vector clamped(Vector value, int most) { return hn::Min(hn::Max(value, all(0)), all(most)); }
HWY_INLINE Words whole(Vector value) { return hn::ConvertTo(ints, value); }

HWY_INLINE Words bytes_of(Words first, Words second, Words third, Words fourth) {
  return first | hn::ShiftLeft<8>(second) | hn::ShiftLeft<16>(third) | hn::ShiftLeft<24>(fourth);
}

// The compiler vectorises these loops, since the choices in them are constants.
template <int Surface>
HWY_FLATTEN Points directions_on(const CellWarper& warper, kernels::float4 row, int first) {
  const auto& [x, y, z] = warper.columns;
  Points points;
  for (int i = 0; i < run; ++i) {
    const kernels::float4 towards =
        kernels::surface_direction<float>(Surface, {x[first + i], y[first + i], z[first + i], 0}, row);
    points.x[i] = towards.x;
    points.y[i] = towards.y;
    points.z[i] = towards.z;
  }
  return points;
}

template <int Model>
HWY_FLATTEN void to_places(const kernels::DeviceMap& map, Points& __restrict points) {
  for (int i = 0; i < run; ++i) {
    const kernels::float4 place =
        kernels::project_direction(map, Model, {points.x[i], points.y[i], points.z[i], 0});
    points.x[i] = place.x;
    points.y[i] = place.y;
  }
}

Points places_of(const CellWarper& warper, kernels::float4 row, int first) {
  constexpr std::array by_projection{directions_on<0>, directions_on<1>, directions_on<2>, directions_on<3>,
                                     directions_on<4>, directions_on<5>, directions_on<6>, directions_on<7>};
  const kernels::DeviceMap& map = warper.map;
  Points points = by_projection.at(map.projection)(warper, row, first);
#define LENS_CASE(number, ...) \
  if (map.lens == (number)) to_places<number>(map, points);
  PIXMOOR_LENS_MODELS(LENS_CASE)
#undef LENS_CASE
  for (int i = 0; i < run && map.columns > 0; ++i) {
    const kernels::float4 place =
        kernels::displace(map, warper.nodes.data(), {points.x[i], points.y[i], 0, 0});
    points.x[i] = place.x;
    points.y[i] = place.y;
  }
  return points;
}

/// A point in fractions of the photo's sides.
struct Fractions {
  HWY_INLINE Fractions(const kernels::DeviceMap& map, Vector x, Vector y)
      : across(hn::MulAdd(x, all(map.grid_scale[0]), all(map.grid_shift[0]))),
        down(hn::MulAdd(y, all(map.grid_scale[1]), all(map.grid_shift[1]))) {}

  Vector across, down;
};

/// Bilinear interpolation, clamped to the edge.
HWY_INLINE void sample(const Image& thumbnail, const Fractions& at, Vector* colour) {
  const Vector x = clamped(hn::MulSub(at.across, all(thumbnail.width()), all(0.5F)), thumbnail.width() - 1);
  const Vector y = clamped(hn::MulSub(at.down, all(thumbnail.height()), all(0.5F)), thumbnail.height() - 1);
  // The lower bound is for a place that is not a number.
  const Words left = hn::Max(hn::Min(whole(x), hn::Set(ints, thumbnail.width() - 2)), hn::Zero(ints));
  const Words top = hn::Max(hn::Min(whole(y), hn::Set(ints, thumbnail.height() - 2)), hn::Zero(ints));
  const int pitch = static_cast<int>(thumbnail.pitch());
  const Words offsets = top * hn::Set(ints, pitch) + left + left + left;
  const auto* pixels = reinterpret_cast<const std::int32_t*>(thumbnail.row(0));
  const auto gather = [&](int offset) HWY_ATTR {
    return hn::GatherOffset(ints, pixels, offsets + hn::Set(ints, offset));
  };
  // A right pixel is read from a byte before it, since none may follow it.
  Words corners[4]{gather(0), hn::ShiftRight<8>(gather(2)), gather(pitch),
                   hn::ShiftRight<8>(gather(pitch + 2))};
  const Vector across = x - hn::ConvertTo(floats, left);
  const Vector down = y - hn::ConvertTo(floats, top);
  for (int c = 0; c < 3; ++c) {
    Vector levels[4];
    for (int i = 0; i < 4; ++i) {
      levels[i] = hn::ConvertTo(floats, corners[i] & hn::Set(ints, 255));
      corners[i] = hn::ShiftRight<8>(corners[i]);
    }
    const Vector upper = hn::MulAdd(across, levels[1] - levels[0], levels[0]);
    const Vector lower = hn::MulAdd(across, levels[3] - levels[2], levels[2]);
    colour[c] = hn::MulAdd(down, lower - upper, upper);
  }
}

HWY_INLINE Words weight_at(const Fractions& at, Vector squared_radius, float circle) {
  const Vector across = hn::Min(at.across, all(1) - at.across);
  const Vector down = hn::Min(at.down, all(1) - at.down);
  auto is_inside = hn::And(across >= all(0), down >= all(0));
  Vector centrality = all(2) * hn::Sqrt(hn::Abs(across * down));
  if (circle > 0) {
    const Vector share = hn::Sqrt(squared_radius) * all(1 / circle);
    is_inside = hn::And(is_inside, share <= all(1));
    centrality = hn::Min(centrality,
                         hn::Abs(hn::Cos(floats, hn::Min(share, all(1)) * all(static_cast<float>(pi / 2)))));
  }
  return whole(
      hn::IfThenElseZero(is_inside, hn::MulAdd(centrality, all(253), all(Cell::min_covered_weight))));
}

void hide_masked(const CellWarper& warper, const Points& places, std::span<Cell> cells) {
  const kernels::DeviceMap& map = warper.map;
  const auto nearest = [&](float place, int axis, int size) {
    const float fraction = place * map.grid_scale[axis] + map.grid_shift[axis];
    return std::clamp(static_cast<int>(fraction * static_cast<float>(size)), 0, size - 1);
  };
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].weight > 0 &&
        warper.mask.row(nearest(places.y[i], 1,
                                warper.mask.height()))[nearest(places.x[i], 0, warper.mask.width())] < 128)
      cells[i].weight = 0;
  }
}

void warp_run(const CellWarper& warper, kernels::float4 row, int first, std::span<Cell> cells) {
  static_assert(sizeof(Cell) == 8 && std::endian::native == std::endian::little);
  const kernels::DeviceMap& map = warper.map;
  const Points places = places_of(warper, row, first);
  std::array<std::int32_t, std::size_t{2} * run> words;
  for (int i = 0; i < std::ssize(cells); i += lanes) {
    const Vector x = hn::LoadU(floats, &places.x[i]);
    const Vector y = hn::LoadU(floats, &places.y[i]);
    const Fractions at(map, x, y);
    const Vector squared_radius = hn::MulAdd(x, x, y * y);
    const Vector share =
        map.circle > 0 ? hn::Min(all(warper.colour_radius) / hn::Sqrt(squared_radius), all(1)) : all(1);
    Vector colour[3];
    sample(warper.thumbnail, {map, x * share, y * share}, colour);
    Vector clipped = all(0);
    for (const Vector level : colour)
      clipped = clipped + hn::IfThenElseZero(level > all(Cell::clipped_level), all(1));
    const auto rounded = [](Vector level) HWY_ATTR { return whole(level + all(0.5F)); };
    const Vector smooth =
        hn::Min(squared_radius, all(std::min(1.0F, warper.smooth_radius * warper.smooth_radius)));
    hn::StoreInterleaved2(bytes_of(rounded(colour[0]), rounded(colour[1]), rounded(colour[2]),
                                   weight_at(at, squared_radius, map.circle)),
                          bytes_of(rounded(smooth * all(255)), whole(clamped(at.across * all(256), 255)),
                                   whole(clamped(at.down * all(256), 255)), whole(clipped)),
                          ints, &words[2 * i]);
  }
  std::memcpy(static_cast<void*>(cells.data()), words.data(), cells.size_bytes());
  if (!warper.mask.shape().empty()) hide_masked(warper, places, cells);
}

}  // namespace
}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {
namespace {

HWY_EXPORT(warp_run);

// Past this share of an image circle's radius the light falls too steeply for the model of vignetting, which
// would brighten the whole picture to follow it.
constexpr double smooth_share = 0.88;

/// A side of one pixel is doubled, which changes no interpolated colour.
Image with_two_pixels_each_way(const Image& image) {
  if (image.width() > 1 && image.height() > 1) return image;
  Image doubled({std::max(2, image.width()), std::max(2, image.height()), 3});
  for (int y = 0; y < doubled.height(); ++y) {
    for (int x = 0; x < doubled.width(); ++x)
      std::copy_n(image.row(y % image.height()) + 3 * (x % image.width()), 3, doubled.row(y) + 3 * x);
  }
  return doubled;
}

}  // namespace

CellWarper::CellWarper(const ImageInfo& photo, const WarpMap& warp, const Canvas& grid, const Rect& area)
    : thumbnail(with_two_pixels_each_way(photo.thumbnail)),
      mask(photo.thumbnail_mask),
      map(to_device_map(warp, grid.projection, {warp.camera.width, warp.camera.height}, false, nodes)) {
  for (int x = 0; x < round_up(area.width, run); ++x) {
    const kernels::float4 column = to_table_entry(grid.column(area.x + std::min(x, area.width - 1)));
    columns[0].push_back(column.x);
    columns[1].push_back(column.y);
    columns[2].push_back(column.z);
  }
  const Camera& camera = warp.camera;
  if (camera.circle_radius <= 0 || map.circle >= 1) return;
  // A thumbnail's pixels at an image circle are mixed with the black outside it.
  const double circle = 2 * camera.circle_radius / camera.diagonal();
  colour_radius = static_cast<float>(std::max(circle - 2.0 / thumbnail_diagonal, circle / 2));
  smooth_radius = static_cast<float>(smooth_share * map.circle);
}

void CellWarper::warp(const Canvas::Line& row, int first, std::span<Cell> cells) const {
  HWY_DYNAMIC_DISPATCH(warp_run)(*this, to_table_entry(row), first, cells);
}

}  // namespace pixmoor
#endif
