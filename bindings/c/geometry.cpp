#include "pixmoor/geometry.h"

#include "operators.h"

using namespace pixmoor;
using namespace pixmoor::c;

template <>
struct c::Kind<pixmoor_geometry> {
  using Object = Geometry;
};

namespace {

GeometryOptions geometry_options(const pixmoor_geometry_options* options, const pixmoor_intrinsics* a,
                                 const pixmoor_intrinsics* b) {
  const auto given = options_or(options, PIXMOOR_GEOMETRY_DEFAULTS);
  return {.model = choice(given.model, GeometryModel::essential, "options.model"),
          .threshold = given.threshold,
          .confidence = given.confidence,
          .max_samples = given.max_samples,
          .seed = given.seed,
          .cameras = {a != nullptr ? intrinsics_of(a) : Intrinsics{},
                      b != nullptr ? intrinsics_of(b) : Intrinsics{}}};
}

std::vector<Correspondence> correspondences_of(const pixmoor_correspondence* points, int count) {
  std::vector<Correspondence> ours;
  for (const pixmoor_correspondence& point : list_of(points, count, "points"))
    ours.push_back(
        {{point.ax, point.ay}, {point.bx, point.by}, point.sigma != 0 ? point.sigma : 1, point.ambiguity});
  return ours;
}

}  // namespace

pixmoor_status pixmoor_matched_points(pixmoor_stream stream, pixmoor_matches matches,
                                      pixmoor_correspondence points[], int32_t capacity, int32_t* count) {
  return guarded_on(stream, [&](Stream& on) {
    copy_out(matched_points(on, *find(matches, "matches")), list_of(points, capacity, "points"), count);
  });
}

pixmoor_status pixmoor_fit_geometry(const pixmoor_correspondence points[], int32_t count,
                                    const pixmoor_geometry_options* options, const pixmoor_intrinsics* a,
                                    const pixmoor_intrinsics* b, pixmoor_geometry* geometry) {
  return make_handle(geometry, [&] {
    return fit_geometry(correspondences_of(points, count), geometry_options(options, a, b));
  });
}

pixmoor_status pixmoor_fit_geometries(const pixmoor_correspondence points[], const int32_t counts[],
                                      int32_t pairs, const pixmoor_geometry_options* options,
                                      const pixmoor_intrinsics* a, const pixmoor_intrinsics* b,
                                      pixmoor_geometry geometries[]) {
  return guarded([&] {
    make_handles(list_of(geometries, pairs, "geometries"), [&] {
      std::vector<std::vector<Correspondence>> lists;
      for (const int count : list_of(counts, pairs, "counts")) {
        lists.push_back(correspondences_of(points, count));
        points += count;
      }
      return fit_geometries(lists, geometry_options(options, a, b));
    });
  });
}

pixmoor_status pixmoor_geometry_describe(pixmoor_geometry geometry, pixmoor_geometry_info* info) {
  return guarded([&] {
    const auto fit = find(geometry, "geometry");
    const auto [x, y, z] = fit->translation;
    pixmoor_geometry_info known{0,
                                fit->found,
                                static_cast<int32_t>(fit->inliers.size()),
                                fit->samples,
                                fit->is_planar,
                                fit->rms_error,
                                {},
                                {},
                                {x, y, z}};
    std::ranges::copy(fit->matrix.values, known.matrix);
    std::ranges::copy(fit->rotation.values, known.rotation);
    fill_info(info, known);
  });
}

pixmoor_status pixmoor_geometry_inliers(pixmoor_geometry geometry, int32_t inliers[], int32_t capacity,
                                        int32_t* count) {
  return guarded(
      [&] { copy_out(find(geometry, "geometry")->inliers, list_of(inliers, capacity, "inliers"), count); });
}

pixmoor_status pixmoor_geometry_points(pixmoor_geometry geometry, double coordinates[], int32_t capacity,
                                       int32_t* count) {
  return guarded([&] {
    const auto fit = find(geometry, "geometry");
    std::vector<double> all;
    for (const Vector3& point : fit->points) all.insert(all.end(), {point.x, point.y, point.z});
    copy_out(all, list_of(coordinates, capacity, "coordinates"), count);
  });
}
