// Makes a layout of a Hugin .pto project: its cameras, view, crops, masks and control points.
#include <fmt/ranges.h>

#include <map>

#include "base/warn.h"
#include "io/image/image_reader.h"
#include "io/text_file.h"
#include "platform/paths.h"
#include "stitch/project/hugin_masks.h"
#include "stitch/project/hugin_warp.h"
#include "stitch/project/layout.h"
#include "stitch/project/project_formats.h"
#include "stitch/project/pto_script.h"

namespace pixmoor {
namespace {

// The mask of a lens is copied to each of its photos.
constexpr std::size_t max_mask_corners = 1 << 20;

// A project that was saved on Windows has backslashes in its paths.
std::string local_name(const std::string& stored, const std::filesystem::path& folder) {
  std::string name = path_of_bytes(stored).string();
  if (!path_exists(path_from(folder, name))) std::ranges::replace(name, '\\', '/');
  return name;
}

/// The least and the greatest share of its length that a ray of the photo has along `normal`.
std::pair<double, double> depths_along(Vector3 normal, const HuginImage& image) {
  const HuginMap map(image);
  const Camera camera = camera_of(image, false, 0);
  std::vector<double> depths;
  for (const Point pixel : sample_pixels(camera, 5))
    depths.push_back(dot(normalized(map.ray(pixel)), normal));
  const auto [least, greatest] = std::ranges::minmax(depths);
  return {least, greatest};
}

/// Whether the images are a mosaic: all lie on the plane straight ahead, well short of its horizon.
bool is_mosaic(std::span<const PtoImage> images) {
  const auto lies_on_plane = [](const PtoImage& image) {
    if (image.model.lens != Lens::rectilinear ||
        (image.model.is_translated() && image.model.plane != Point()))
      return false;
    const auto [least, greatest] = depths_along({0, 0, 1}, image.model);
    return least > 0.1 * greatest && least > 0;
  };
  return std::ranges::any_of(images, [](const PtoImage& image) { return image.model.is_translated(); }) &&
         std::ranges::all_of(images, lies_on_plane);
}

/// The circle inside a crop, as nona draws it.
struct Circle {
  explicit Circle(const Rect& crop)
      : centre{crop.x + crop.width / 2.0, crop.y + crop.height / 2.0},
        radius(std::min(crop.width, crop.height) / 2.0) {}
  /// How far it lies from the optical centre. What a crop of whole pixels cannot avoid counts as 0.
  double offset_from(const Camera& camera) const {
    const double offset = std::sqrt(squared_distance(centre, camera.centre()));
    return offset < 0.75 ? 0 : offset;
  }
  Point centre;
  double radius;
};

/// Moves a polygon to where another photo shows the same part of the scene.
std::vector<Point> transferred(std::span<const Point> points, const HuginImage& from, const HuginImage& to) {
  if (from.angles == to.angles && from.translation == to.translation) return {points.begin(), points.end()};
  const HuginMap source(from);
  const HuginMap target(to);
  const double longest_step = std::hypot(from.width, from.height) / 64;
  std::vector<Point> moved;
  Point a = points.back();
  for (const Point b : points) {
    // A lens bends straight edges.
    const int steps = static_cast<int>(std::min(std::sqrt(squared_distance(a, b)) / longest_step, 63.0)) + 1;
    for (int i = 1; i <= steps; ++i) {
      const Point point{std::lerp(a.x, b.x, 1.0 * i / steps), std::lerp(a.y, b.y, 1.0 * i / steps)};
      if (const std::optional<Point> seen = target.project(source.ray(point))) moved.push_back(*seen);
    }
    a = b;
  }
  return moved;
}

class Importer {
 public:
  Importer(PtoScript script, const std::filesystem::path& path) : script_(std::move(script)), path_(path) {
    for (PtoImage& image : script_.images) {
      image.name = local_name(image.name, path.parent_path());
      at_line(image.line, [&] { add_photo(image); });
    }
  }

  Project run() {
    Framing framing = script_.view ? framing_of(*script_.view, losses_) : Framing();
    // A flat scene holds a mosaic exactly, but has no other projection than the plane.
    const bool can_be_flat = is_mosaic(script_.images);
    std::vector<WarpFit> fits = fit_maps(can_be_flat && framing.projection <= Projection::planar);
    if (can_be_flat &&
        std::ranges::any_of(fits, [](const WarpFit& fit) { return !(fit.max_error_px < 1); }) &&
        framing.projection > Projection::planar) {
      losses_.emplace_back(
          "so wide a mosaic has only the planar projection, and pixmoor chooses its view and size");
      framing = {};
      fits = fit_maps(true);
    }
    for (std::size_t i = 0; i < fits.size(); ++i)
      at_line(script_.images[i].line, [&] { place_photo(i, fits[i]); });
    add_masks();
    add_points();
    require_valid(layout_);
    set_framing(framing);
    give_warnings(fits);
    const Projection projection = layout_.framing ? Projection::automatic : framing.projection;
    return {{std::move(layout_)}, {}, projection};
  }

 private:
  void add_photo(const PtoImage& image) {
    PlacedPhoto& photo =
        layout_.photos.emplace_back(PlacedPhoto{image.name, static_cast<int>(stored_.size())});
    photo.is_shown = image.is_active;
    const Camera& camera = stored_.emplace_back(camera_of(image.model, false, 0));
    place(photo, camera);
    // In a mosaic the distance offsets the focal length, so any is valid.
    if (image.model.is_translated() && camera.focal > 0) photo.focal_px = camera.diagonal();
    cameras_of({Model::rotation, 0, {photo}, {}});
    try {
      storages_.emplace_back(stored_orientation(path_from(path_.parent_path(), image.name)));
    } catch (const InputError& error) {
      fail<InputError>("{}: {}", image.name, error.what());
    }
    const auto [x, y, z] = image.model.translation;
    if (dot({x, y, -z}, image.model.plane_normal()) >= 1)
      fail<InputError>("{}: its translation (TrX, TrY, TrZ) puts the camera behind the plane", image.name);
  }

  std::vector<WarpFit> fit_maps(bool is_flat) {
    layout_.model = is_flat ? Model::flat : Model::rotation;
    const double unit = std::ranges::max(stored_, {}, &Camera::diagonal).diagonal();
    std::vector<WarpFit> fits;
    for (const PtoImage& image : script_.images) {
      Camera camera = camera_of(image.model, is_flat, unit);
      const Circle circle(image.crop);
      if (image.has_round_crop)
        camera.circle_radius = std::max(1.0, circle.radius + circle.offset_from(camera));
      fits.push_back(warp_map_of(image.model, camera, storages_[fits.size()]));
    }
    return fits;
  }

  void place_photo(std::size_t i, WarpFit& fit) {
    const PtoImage& image = script_.images[i];
    if (!(fit.max_error_px < 0.02 * stored_[i].diagonal()))
      fail<InputError>("{}: its shear (g, t) or translation (TrX, TrY, TrZ) is too large to follow",
                       image.name);
    PlacedPhoto& photo = layout_.photos[i];
    photo.focal_px = 0;
    photo.rotation = {};
    place(photo, fit.map.camera);
    photo.displacement = std::move(fit.map.displacement);
    cameras_of({layout_.model, 0, {photo}, {}});
    if (image.is_active && image.model.is_translated() &&
        depths_along(image.model.plane_normal(), image.model).first <= 0)
      behind_plane_.push_back(image.name);
  }

  void add_mask(std::size_t i, PhotoMask mask) {
    mask_corners_ += mask.points.size();
    if (mask_corners_ > max_mask_corners)
      fail<InputError>("its masks have over {} corners", max_mask_corners);
    for (Point& point : mask.points) point = storages_[i].upright(point, stored_[i]);
    layout_.photos[i].masks.push_back(std::move(mask));
  }

  void share_mask(const PtoMask& mask, MaskKind kind) {
    const PtoImage& owner = script_.images[mask.image];
    const bool is_of_stack =
        mask.type == PtoMaskType::exclude_stack || mask.type == PtoMaskType::include_stack;
    for (int i = 0; i < std::ssize(script_.images); ++i) {
      const PtoImage& image = script_.images[i];
      const bool is_shared = is_of_stack ? image.stack == owner.stack
                                         : mask.type == PtoMaskType::exclude_lens && image.lens == owner.lens;
      if (i != mask.image && !is_shared) continue;
      const PhotoMask polygon{kind,
                              is_of_stack ? transferred(mask.points, owner.model, image.model) : mask.points};
      if (polygon.points.size() < 3) continue;
      for (PhotoMask& part : from_hugin_polygon(polygon, stored_[i])) add_mask(i, std::move(part));
    }
  }

  // Hugin never shows what a photo excludes or crops, so those masks come last.
  void add_masks() {
    for (const MaskKind kind : {MaskKind::keep, MaskKind::remove}) {
      for (const PtoMask& mask : script_.masks) {
        const bool includes = mask.type == PtoMaskType::include || mask.type == PtoMaskType::include_stack;
        if (includes == (kind == MaskKind::keep)) at_line(mask.line, [&] { share_mask(mask, kind); });
      }
    }
    for (std::size_t i = 0; i < stored_.size(); ++i) {
      const PtoImage& image = script_.images[i];
      const Rect frame{0, 0, image.model.width, image.model.height};
      if (image.has_round_crop) {
        const Circle circle(image.crop);
        if (circle.offset_from(stored_[i]) > 0)
          add_mask(i, mask_outside(circle.centre, circle.radius, stored_[i]));
      } else if (!image.crop.empty() && !image.crop.holds(frame)) {
        const Rect crop = image.crop.intersection(frame);
        add_mask(i, mask_outside(crop.empty() ? Rect() : crop, stored_[i]));
      }
    }
  }

  // Hugin trusts every point, and does not record which were placed by hand. So all count as manual.
  void add_points() {
    std::map<std::array<int, 2>, std::vector<ControlPoint>> by_pair;
    int of_lines = 0;
    int astray = 0;
    const auto is_on = [&](int image, Point place) {
      return image >= 0 && image < std::ssize(stored_) &&
             std::abs(place.x / stored_[image].width - 0.5) < 0.55 &&
             std::abs(place.y / stored_[image].height - 0.5) < 0.55;
    };
    for (auto [images, places, is_on_line] : script_.points) {
      if (images[0] > images[1]) {
        std::swap(images[0], images[1]);
        std::swap(places[0], places[1]);
      }
      const auto [a, b] = images;
      if (is_on_line) {
        ++of_lines;
      } else if (a == b || !is_on(a, places[0]) || !is_on(b, places[1])) {
        ++astray;
      } else {
        by_pair[images].push_back(
            {storages_[a].upright(places[0], stored_[a]), storages_[b].upright(places[1], stored_[b])});
      }
    }
    for (auto& [images, points] : by_pair)
      layout_.control_points.push_back({images[0], images[1], std::move(points)});
    if (of_lines > 0)
      losses_.push_back(
          fmt::format("control points of vertical, horizontal or straight lines are left out: {}", of_lines));
    if (astray > 0)
      losses_.push_back(fmt::format("control points that are not on two photos are left out: {}", astray));
  }

  void set_framing(Framing& framing) {
    if (framing.fov[0] > 0) {
      try {
        const Framing strip{.projection = framing.projection,
                            .fov = {framing.fov[0], 0.001},
                            .compression = framing.compression};
        plan_canvas(cameras_of(layout_), strip, 2);
      } catch (const InputError&) {
        losses_.push_back(
            fmt::format("a view of {:g} degrees is too wide for its projection, and pixmoor chooses its own "
                        "view and size",
                        framing.fov[0]));
        framing = {};
      }
    }
    if (framing.fov[0] > 0 || framing.compression != 1) layout_.framing = framing;
  }

  void give_warnings(std::span<const WarpFit> fits) {
    const std::string file = path_.string();
    if (!behind_plane_.empty()) {
      losses_.push_back(fmt::format(
          "pixmoor shows what lies behind the translation plane (Tpy, Tpp) of {}, which Hugin leaves out",
          fmt::join(behind_plane_, ", ")));
    }
    for (const std::string& loss : losses_) warn("pto_not_carried", "{}: {}", file, loss);
    if (!script_.corrections.empty()) {
      warn("pto_photometry", "{}: pixmoor finds its own photometry, in place of the project's {}", file,
           fmt::join(script_.corrections, ", "));
    }
    const auto worst = std::ranges::max_element(fits, {}, &WarpFit::max_error_px);
    if (worst->max_error_px > 1) {
      warn("inexact_pto", "{}: the shear and translation of {} are followed only to within {:.1f} pixels",
           file, script_.images[worst - fits.begin()].name, worst->max_error_px);
    }
  }

  PtoScript script_;
  std::filesystem::path path_;
  Layout layout_;
  std::vector<Camera> stored_;  ///< Without shear and translation.
  std::vector<Storage> storages_;
  Losses losses_;
  std::vector<std::string> behind_plane_;
  std::size_t mask_corners_ = 0;
};

}  // namespace

Project parse_pto(std::string_view text, const std::filesystem::path& path) {
  PtoScript script = parse_pto_script(text);
  if (script.images.empty())
    fail<InputError>("it is neither a pixmoor project, nor a Hugin project with images");
  return Importer(std::move(script), path).run();
}

}  // namespace pixmoor
