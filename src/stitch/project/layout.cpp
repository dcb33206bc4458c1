#include "stitch/project/layout.h"

#include "base/fail.h"
#include "imgproc/arguments.h"
#include "stitch/warp/framing.h"

namespace pixmoor {
namespace {

/// From the camera's frame to its pixels, without distortion.
Matrix3 intrinsics(const Camera& camera) {
  return {{camera.focal, 0, camera.centre().x, 0, camera.focal, camera.centre().y, 0, 0, 1}};
}

Matrix3 scaling(double factor) { return {{factor, 0, 0, 0, factor, 0, 0, 0, 1}}; }

bool is_near(const Matrix3& a, const Matrix3& b, double tolerance) {
  return std::ranges::equal(a.values, b.values,
                            [&](double x, double y) { return std::abs(x - y) < tolerance; });
}

void require(bool holds, const PlacedPhoto& photo, std::string_view what) {
  if (!holds) fail<InputError>("{}: its {} is not valid", photo.name, what);
}

bool is_rotation(const Matrix3& matrix) {
  return is_near(matrix * matrix.transposed(), {}, 1e-3) && matrix.determinant() > 0;
}

bool is_sensible_focal(const Camera& camera) {
  return camera.focal > 0.01 * camera.diagonal() && camera.focal < 1e4 * camera.diagonal();
}

template <class T>
bool is_whole(const Raster<T>& raster, int min_side) {
  return std::min(raster.width, raster.height) >= min_side &&
         std::ssize(raster.cells) == std::int64_t{raster.width} * raster.height;
}

void require_valid_displacement(const DisplacementGrid& grid, const PlacedPhoto& photo,
                                std::string_view what) {
  constexpr std::size_t max_nodes = 1 << 24;  // kernels compute a node's index as a float
  const double diagonal = std::hypot(photo.width, photo.height);
  const auto is_modest = [&](Point offset) { return squared_distance(offset, {}) < diagonal * diagonal; };
  require(grid.cells.empty() || (is_whole(grid, 2) && grid.cells.size() <= max_nodes &&
                                 std::ranges::all_of(grid.cells, is_modest)),
          photo, what);
}

void require_valid(const Photometry& photometry, std::span<const PlacedPhoto> photos) {
  if (photometry.exposures.size() != photos.size())
    fail<InputError>("the photometry has {} exposures, for {} photos", photometry.exposures.size(),
                     photos.size());
  const auto [gamma, offset, shoulder] = photometry.response;
  if (!(gamma >= (offset > 0 ? 1.1 : 1) && gamma <= 10 && offset >= 0 && offset <= 0.5 && shoulder >= 0 &&
        shoulder <= 1.9))
    fail<InputError>("the photometry's response is not valid");
  for (std::size_t i = 0; i < photos.size(); ++i) {
    const auto& [gain, vignetting, local_gain] = photometry.exposures[i];
    const auto is_sensible = [](double factor) { return factor > 1e-9 && factor < 1e9; };
    require(std::ranges::all_of(gain, is_sensible), photos[i], "gain");
    require(std::ranges::all_of(local_gain, is_sensible), photos[i], "local gain");
    require(is_valid_vignetting(vignetting), photos[i], "vignetting");
  }
}

void require_valid(const Seams& seams, std::span<const PlacedPhoto> photos) {
  const int photo_count = static_cast<int>(photos.size());
  if (!seams.warps.empty() && seams.warps.size() != photos.size())
    fail<InputError>("the seams have {} warps, for {} photos", seams.warps.size(), photo_count);
  for (std::size_t i = 0; i < seams.warps.size(); ++i)
    require_valid_displacement(seams.warps[i], photos[i], "warp");
  if (!is_whole(seams.labels, 1) ||
      !std::ranges::all_of(seams.labels.cells, [&](int label) { return label >= -1 && label < photo_count; }))
    fail<InputError>("the seams' labels must fill a rectangle, with numbers from -1 to {}", photo_count - 1);
  const auto [left, top, width, height] = seams.extent;
  if (seams.projection == Projection::automatic || !(std::min(width, height) > 0) ||
      !std::isfinite(left + top + width + height) || !is_rotation({seams.orientation}))
    fail<InputError>("the seams' projection, extent or orientation is not valid");
}

}  // namespace

void place(PlacedPhoto& photo, const Camera& camera) {
  photo.width = camera.width;
  photo.height = camera.height;
  photo.lens = camera.lens;
  photo.distortion = camera.distortion;
  photo.odd_distortion = camera.odd_distortion;
  photo.centre_offset = {camera.centre_offset.x, camera.centre_offset.y};
  photo.circle_radius_px = camera.circle_radius;
  if (camera.is_flat) {
    photo.homography = (scaling(camera.focal) * camera.pose * intrinsics(camera).adjugate()).values;
    const double last = photo.homography[8];
    for (double& value : photo.homography) value /= last;
  } else {
    photo.focal_px = camera.focal;
    photo.rotation = camera.pose.values;
  }
}

Camera prior_camera_of(const PlacedPhoto& photo) {
  if (photo.name.find('\0') != std::string::npos) fail<InputError>("a photo's name has a zero byte in it");
  const Camera camera{.width = photo.width,
                      .height = photo.height,
                      .focal = photo.focal_px,
                      .distortion = photo.distortion,
                      .lens = photo.lens,
                      .odd_distortion = photo.odd_distortion,
                      .centre_offset = {photo.centre_offset[0], photo.centre_offset[1]},
                      .circle_radius = photo.circle_radius_px};
  require(photo.lens < Lens::automatic, photo, "lens");
  require(photo.width > 0 && photo.height > 0, photo, "size");
  require(camera.focal == 0 || is_sensible_focal(camera), photo, "focal length");
  require(
      std::abs(photo.distortion) + std::abs(photo.odd_distortion[0]) + std::abs(photo.odd_distortion[1]) < 4,
      photo, "distortion");
  require(std::hypot(photo.centre_offset[0], photo.centre_offset[1]) < camera.diagonal(), photo,
          "optical centre");
  require(photo.circle_radius_px == 0 || (photo.circle_radius_px >= 1 && photo.circle_radius_px < 1e9), photo,
          "circle's radius");
  require_valid_displacement(photo.displacement, photo, "displacement");
  const auto is_near_photo = [&](Point point) {
    return std::hypot(point.x, point.y) < 100 * camera.diagonal();
  };
  for (const PhotoMask& mask : photo.masks) {
    require(mask.radius_px >= 0 && mask.radius_px <= camera.diagonal() &&
                mask.points.size() >= (mask.radius_px > 0 ? 1 : 3) &&
                std::ranges::all_of(mask.points, is_near_photo),
            photo, "mask");
  }
  return camera;
}

std::vector<Camera> cameras_of(const Layout& layout) {
  if (layout.photos.empty()) fail<InputError>("the layout has no photos");
  double unit = 0;
  for (const PlacedPhoto& photo : layout.photos) unit = std::max(unit, std::hypot(photo.width, photo.height));
  std::vector<Camera> cameras;
  for (const PlacedPhoto& photo : layout.photos) {
    Camera& camera = cameras.emplace_back(prior_camera_of(photo));
    if (layout.model == Model::flat) {
      camera.is_flat = true;
      camera.focal = unit;
      camera.pose = with_determinant_one(scaling(1 / unit) * Matrix3{photo.homography} * intrinsics(camera));
      require(!is_fisheye(photo.lens), photo, "lens, in a flat scene,");
      require(std::abs(camera.pose.determinant() - 1) < 1e-3 && camera.pose.values[8] > 0, photo,
              "homography");
    } else {
      camera.pose = {photo.rotation};
      require(is_rotation(camera.pose), photo, "rotation");
    }
    require(is_sensible_focal(camera), photo, "focal length");
  }
  return cameras;
}

void require_valid_pairs(std::span<const PhotoPair> pairs, std::span<const PlacedPhoto> photos) {
  for (const PhotoPair& pair : pairs) {
    if (std::min(pair.a, pair.b) < 0 || std::max(pair.a, pair.b) >= std::ssize(photos) || pair.a == pair.b)
      fail<InputError>("the control points do not fit the photos: there is no pair ({}, {}) among {}", pair.a,
                       pair.b, photos.size());
    // Rounding or a detector's refinement can put a point just outside its photo.
    const auto is_on = [](Point point, const PlacedPhoto& photo) {
      return std::abs(point.x / photo.width - 0.5) < 0.6 && std::abs(point.y / photo.height - 0.5) < 0.6;
    };
    const auto refuse = [&](std::string_view fault) {
      fail<InputError>("{} and {}: {}", photos[pair.a].name, photos[pair.b].name, fault);
    };
    if (!(std::abs(pair.photometric_score) <= 1.001)) refuse("their photometric score must be from -1 to 1");
    for (const ControlPoint& point : pair.points) {
      if (!is_on(point.a, photos[pair.a]) || !is_on(point.b, photos[pair.b])) {
        refuse(fmt::format("the control point from ({}, {}) to ({}, {}) lies outside them", point.a.x,
                           point.a.y, point.b.x, point.b.y));
      }
      if (!(point.sigma_px > 1e-6 && point.sigma_px < 1e6 && std::isfinite(point.ambiguity)))
        refuse("a control point's sigma or ambiguity is not valid");
    }
  }
}

void require_valid(const Layout& layout) {
  cameras_of(layout);
  require_valid_pairs(layout.control_points, layout.photos);
  if (layout.photometry) require_valid(*layout.photometry, layout.photos);
  if (layout.seams) require_valid(*layout.seams, layout.photos);
  if (layout.framing) require_valid(*layout.framing);
  require_within(layout.stops, -10, 10, "stops");
}

Layout resized(Layout layout, std::span<const Size> sizes) {
  std::vector<Camera> cameras = cameras_of(layout);
  std::vector<double> factors;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    Camera& camera = cameras[i];
    const auto [width, height] = sizes[i];
    const double factor = factors.emplace_back(Camera{width, height}.diagonal() / camera.diagonal());
    if (width == camera.width && height == camera.height && factors[0] == 1) continue;
    const double old_focal = camera.focal;
    camera.width = width;
    camera.height = height;
    for (double* length :
         {&camera.focal, &camera.centre_offset.x, &camera.centre_offset.y, &camera.circle_radius})
      *length *= factor;
    const auto scale = [&](DisplacementGrid& grid) {
      for (Point& offset : grid.cells) offset = {offset.x * factor, offset.y * factor};
    };
    scale(layout.photos[i].displacement);
    if (layout.seams && i < layout.seams->warps.size()) scale(layout.seams->warps[i]);
    place(layout.photos[i], camera);
    // All photos of a flat scene share the plane's unit, which follows the first.
    for (double& value : std::span(layout.photos[i].homography).first(6))
      value *= old_focal * factors[0] / camera.focal;
  }
  const auto scaled = [](Point point, double factor) {
    return factor == 1 ? point : Point{(point.x + 0.5) * factor - 0.5, (point.y + 0.5) * factor - 0.5};
  };
  for (std::size_t i = 0; i < factors.size(); ++i) {
    for (PhotoMask& mask : layout.photos[i].masks) {
      mask.radius_px *= factors[i];
      for (Point& point : mask.points) point = scaled(point, factors[i]);
    }
  }
  if (layout.framing) {
    for (int& side : layout.framing->size)
      side = static_cast<int>(std::min(std::round(side * factors[0]), 1e9));
  }
  for (PhotoPair& pair : layout.control_points) {
    for (ControlPoint& point : pair.points) {
      point.a = scaled(point.a, factors[pair.a]);
      point.b = scaled(point.b, factors[pair.b]);
    }
  }
  return layout;
}

std::vector<int> lens_groups(std::span<const Camera> cameras) {
  std::vector<int> first;
  for (const Camera& camera : cameras) {
    const auto is_alike = [&](const Camera& other) {
      return other.lens == camera.lens && std::abs(other.diagonal() / camera.diagonal() - 1) < 0.01 &&
             std::abs(other.focal / camera.focal - 1) < 0.05;
    };
    const auto found = std::ranges::find_if(cameras, is_alike) - cameras.begin();
    first.push_back(found < std::ssize(first) ? first[found] : static_cast<int>(found));
  }
  return first;
}

}  // namespace pixmoor
