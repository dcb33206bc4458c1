#include "stitch/panorama_metadata.h"

#include <fmt/format.h>
#include "base/median.h"
#include "base/warn.h"
#include "io/image/metadata/exif_fields.h"
#include "io/provenance.h"
#include "stitch/hints/compass.h"

namespace pixmoor {
namespace {

// Google's Photo Sphere (GPano) XMP, which tells viewers where the image lies in a full equirectangular one.
std::string gpano_description(const Composition& plan, const std::optional<Compass>& compass) {
  const Canvas& canvas = plan.canvas;
  const Rect& window = plan.window;
  const auto whole = [](double pixels) { return std::max(0L, std::lround(pixels)); };
  const long top = whole((canvas.corner.y + pi / 2) / canvas.step.y) + window.y;
  const long full_height = std::max<long>(whole(pi / canvas.step.y), window.height);
  const std::array<std::pair<const char*, long>, 7> numbers{
      {{"CroppedAreaImageWidthPixels", window.width},
       {"CroppedAreaImageHeightPixels", window.height},
       {"FullPanoWidthPixels", whole(2 * pi / canvas.step.x)},
       {"FullPanoHeightPixels", full_height},
       {"CroppedAreaLeftPixels", whole((canvas.corner.x + pi) / canvas.step.x) + window.x},
       {"CroppedAreaTopPixels", std::min(top, full_height - window.height)},
       {"SourcePhotosCount", std::ssize(plan.photos)}}};
  std::string fields;
  for (const auto& [name, value] : numbers)
    fields += fmt::format("<GPano:{0}>{1}</GPano:{0}>\n", name, value);
  // This heading is that of the full sphere's middle.
  if (const auto heading = compass ? compass->heading_of(canvas.orientation.column(2)) : std::nullopt)
    fields += fmt::format("<GPano:PoseHeadingDegrees>{:.2f}</GPano:PoseHeadingDegrees>\n",
                          rounded_heading(*heading));
  return R"(<rdf:Description rdf:about="" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/">
<GPano:ProjectionType>equirectangular</GPano:ProjectionType>
<GPano:UsePanoramaViewer>True</GPano:UsePanoramaViewer>
<GPano:StitchingSoftware>pixmoor</GPano:StitchingSoftware>
)" + fields +
         "</rdf:Description>\n";
}

// Only a flat scene has one scale.
std::array<double, 2> pixel_size_of(const Composition& plan, const PhotoStore& store) {
  std::vector<double> across;
  std::vector<double> down;
  for (std::size_t i = 0; i < plan.photos.size(); ++i) {
    const std::array<double, 2>& own = store.info(plan.photos[i]).metadata.pixel_size_um;
    const Camera& camera = plan.maps[i].camera;
    if (!camera.is_flat || !(own[0] > 0 && own[1] > 0)) continue;
    across.push_back(own[0] * camera.pixels_per_unit() * plan.canvas.step.x);
    down.push_back(own[1] * camera.pixels_per_unit() * plan.canvas.step.y);
  }
  if (across.empty()) return {};
  return {median_of(across), median_of(down)};
}

// A flat scene has no level frame, and so no heading.
std::optional<Compass> compass_of(const Composition& plan, const PhotoStore& store) {
  std::vector<CompassReading> readings;
  for (std::size_t i = 0; i < plan.photos.size(); ++i) {
    const ImageInfo& info = store.info(plan.originals[i]);
    const Camera& camera = plan.maps[i].camera;
    // Of a file's several views, such as a 360-degree camera's, its heading is that of the first.
    const auto before = std::span(plan.layout.photos).first(plan.positions[i]);
    if (!camera.is_flat && std::ranges::count(before, plan.originals[i], &PlacedPhoto::index) == 0)
      readings.push_back(
          {plan.canvas.orientation * camera.pose, info.location, info.metadata.gimbal_degrees});
  }
  return find_north(readings);
}

std::optional<Location> location_of(const Composition& plan, const PhotoStore& store,
                                    const std::optional<Compass>& compass) {
  const ImageInfo* earliest = nullptr;
  const auto order = [](const ImageInfo& info) {
    return std::tuple(info.metadata.taken.empty(), info.metadata.taken, info.fingerprint);
  };
  for (const PlacedPhoto& photo : plan.layout.photos) {
    const ImageInfo& info = store.info(photo.index);
    if (info.location && (earliest == nullptr || order(info) < order(*earliest))) earliest = &info;
  }
  if (earliest == nullptr) return std::nullopt;
  Location place{earliest->location->latitude, earliest->location->longitude, earliest->location->altitude_m};
  if (!compass) return place;
  const Rect& window = plan.window;
  const Vector3 middle =
      plan.canvas.direction(window.x + (window.width - 1) / 2.0, window.y + (window.height - 1) / 2.0);
  place.heading_degrees = compass->heading_of(plan.canvas.orientation * middle);
  place.is_heading_magnetic = compass->is_magnetic;
  return place;
}

}  // namespace

Metadata metadata_of(const Composition& plan, const PhotoStore& store, const StitchOptions& options) {
  std::vector<int> photos = plan.originals;
  std::ranges::stable_sort(photos, {}, [&](int photo) {
    return std::pair(store.info(photo).shape.channels == 1, store.info(photo).metadata.taken);
  });
  Metadata metadata;
  for (const int photo : photos) {
    const Metadata& own = store.info(photo).metadata;
    for (const auto field : {&Metadata::camera_make, &Metadata::camera_model, &Metadata::taken,
                             &Metadata::artist, &Metadata::copyright}) {
      if ((metadata.*field).empty()) metadata.*field = own.*field;
    }
  }
  metadata.pixel_size_um = pixel_size_of(plan, store);
  metadata.encoding = plan.colours;
  metadata.icc_profile = plan.icc_profile;
  const std::optional<Compass> compass = options.keep_location ? compass_of(plan, store) : std::nullopt;
  if (options.keep_location) metadata.location = location_of(plan, store, compass);
  metadata.xmp =
      composite_xmp(plan.canvas.projection == Projection::spherical ? gpano_description(plan, compass) : "");
  return metadata;
}

bool warn_of_location_left_out(const Layout& layout, const PhotoStore& store, const StitchOptions& options) {
  const auto has_location = [&](const PlacedPhoto& photo) {
    return store.info(photo.index).location.has_value();
  };
  if (options.keep_location || std::ranges::none_of(layout.photos, has_location)) return false;
  warn("location_left_out",
       "the photos' GPS location was left out of the panorama; use `keep_location` to keep it");
  return true;
}

}  // namespace pixmoor
