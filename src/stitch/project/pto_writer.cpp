// Writes a layout as a Hugin .pto project.
#include <fmt/ranges.h>

#include "base/fail.h"
#include "base/parallel.h"
#include "base/warn.h"
#include "io/image/image_reader.h"
#include "io/overwrite_rule.h"
#include "io/provenance.h"
#include "stitch/project/hugin_masks.h"
#include "stitch/project/hugin_photometry.h"
#include "stitch/project/hugin_points.h"
#include "stitch/project/hugin_view.h"
#include "stitch/project/hugin_warp.h"
#include "stitch/project/layout.h"
#include "stitch/project/project_formats.h"

namespace pixmoor {
namespace {

/// A photo as Hugin takes it, in the pixels that are stored.
struct ExportedPhoto {
  std::string name;
  Storage storage{1};
  Camera camera;
  HuginFit fit;
  HuginPhotometry photometry;
  int lens_type = 0;
  Rect crop;
  std::vector<PhotoMask> polygons;
  int lens = 0;  ///< The first photo with the same lens.
};

/// Values that Hugin links to another image's all together, or not at all.
using Variable = std::vector<std::pair<const char*, double>>;

std::string number(double value) {
  std::string text = fmt::format("{:.12f}", value);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text == "-0" ? "0" : text;
}

std::string place_number(double pixels) { return number(std::round(pixels * 1024) / 1024); }

std::string crop_field(const Rect& crop) {
  return crop.empty()
             ? ""
             : fmt::format(" S{},{},{},{}", crop.x, crop.x + crop.width, crop.y, crop.y + crop.height);
}

std::string panorama_line(const HuginView& view) {
  const std::string parameters =
      view.parameters.empty() ? "" : fmt::format(" P\"{:.9f}\"", fmt::join(view.parameters, " "));
  return fmt::format("p f{} w{} h{} v{} E0 R0{}{} n\"TIFF_m c:LZW r:CROP\"\nm i0\n", view.projection,
                     view.width, view.height, number(view.field_of_view), crop_field(view.crop), parameters);
}

// Hugin crops to a circle only for its circular fisheye, which is equidistant. Other lenses get a mask.
void set_crop_and_masks(ExportedPhoto& photo, std::vector<PhotoMask> masks) {
  const Camera& camera = photo.camera;
  const double radius = camera.usable_radius();
  const bool has_circle = radius < corner_radius(camera);
  photo.lens_type = hugin_lenses.at(static_cast<std::size_t>(camera.lens));
  if (has_circle && camera.lens == Lens::fisheye) {
    const auto rounded = [](double value) { return static_cast<int>(std::lround(value)); };
    const int side = rounded(2 * radius);
    photo.lens_type = hugin_circular_fisheye;
    photo.crop = {rounded(camera.centre().x - side / 2.0), rounded(camera.centre().y - side / 2.0), side,
                  side};
  } else if (const std::optional<Rect> crop = masks.empty() ? std::nullopt : crop_of(masks.back(), camera)) {
    photo.crop = *crop;
    masks.pop_back();
  }
  photo.polygons = hugin_polygons_of(masks, camera);
  if (has_circle && camera.lens != Lens::fisheye)
    photo.polygons.push_back(mask_outside(camera.centre(), radius, camera));
}

ExportedPhoto exported(const PlacedPhoto& placed, const Camera& camera, const std::filesystem::path& path) {
  ExportedPhoto photo;
  photo.name = name_in_project(placed.name, path);
  if (photo.name.find_first_of("\"\n\r") != std::string::npos)
    fail<InputError>("Hugin cannot take a name with quotes or line breaks");
  photo.storage = Storage(stored_orientation(placed.name));
  photo.camera = photo.storage.stored(camera);
  photo.fit = hugin_image_of({camera, placed.displacement}, photo.storage);
  std::vector<PhotoMask> masks = placed.masks;
  for (PhotoMask& mask : masks) {
    for (Point& point : mask.points) point = photo.storage.stored(point, camera);
  }
  set_crop_and_masks(photo, std::move(masks));
  return photo;
}

// Hugin gives all the images of a lens one size and one type.
void assign_lenses(std::vector<ExportedPhoto>& photos, std::span<const int> groups) {
  for (std::size_t i = 0; i < photos.size(); ++i) {
    const auto key = [&](std::size_t k) {
      return std::tuple(groups[k], photos[k].camera.width, photos[k].camera.height, photos[k].lens_type);
    };
    while (key(photos[i].lens) != key(i)) ++photos[i].lens;
  }
}

Variable view_variable(const ExportedPhoto& photo) { return {{"v", photo.fit.image.field_of_view}}; }

Variable radial_variable(const ExportedPhoto& photo) {
  const auto [a, b, c] = photo.fit.image.radial;
  return {{"a", a}, {"b", b}, {"c", c}};
}

std::vector<Variable> lens_variables(const ExportedPhoto& photo) {
  const HuginImage& image = photo.fit.image;
  const auto [ra, rb, rc, rd, re] = photo.photometry.response;
  const auto [vb, vc, vd] = photo.photometry.vignetting;
  return {view_variable(photo),
          radial_variable(photo),
          {{"d", image.shift.x}, {"e", image.shift.y}},
          {{"g", image.shear.x}, {"t", image.shear.y}},
          {{"Ra", ra}, {"Rb", rb}, {"Rc", rc}, {"Rd", rd}, {"Re", re}},
          {{"Va", 1}, {"Vb", vb}, {"Vc", vc}, {"Vd", vd}},
          {{"Vx", image.shift.x}, {"Vy", image.shift.y}}};
}

/// Whether photo `i` takes a variable from the first photo of its lens.
bool is_linked(std::span<const ExportedPhoto> photos, int i, const Variable& own, const Variable& first) {
  return photos[i].lens != i && std::ranges::equal(own, first, [](const auto& a, const auto& b) {
           return std::abs(a.second - b.second) < 1e-9;
         });
}

std::string image_lines(std::span<const ExportedPhoto> photos, int i, bool is_shown) {
  const ExportedPhoto& photo = photos[i];
  const HuginImage& image = photo.fit.image;
  std::string text = fmt::format("#-hugin  cropFactor=1{}\ni w{} h{} f{}", is_shown ? "" : " disabled",
                                 image.width, image.height, photo.lens_type);
  const auto append = [&](const Variable& variable, bool links) {
    for (const auto& [key, value] : variable)
      text += links ? fmt::format(" {}={}", key, photo.lens) : fmt::format(" {}{}", key, number(value));
  };
  const std::vector<Variable> own = lens_variables(photo);
  const std::vector<Variable> first = lens_variables(photos[photo.lens]);
  for (std::size_t k = 0; k < own.size(); ++k) append(own[k], is_linked(photos, i, own[k], first[k]));
  append({{"Eev", photo.photometry.exposure_value},
          {"Er", photo.photometry.white_balance[0]},
          {"Eb", photo.photometry.white_balance[1]},
          {"y", image.angles.x},
          {"p", image.angles.y},
          {"r", image.angles.z},
          {"TrX", image.translation.x},
          {"TrY", image.translation.y},
          {"TrZ", image.translation.z},
          {"Tpy", image.plane.x},
          {"Tpp", image.plane.y}},
         false);
  // Without Vm5, Hugin drops the vignetting.
  return text + fmt::format(" Vm5{}{} n\"{}\"\n", photo.photometry.is_linear ? " Rt1" : "",
                            crop_field(photo.crop), photo.name);
}

/// What Hugin may optimise: the poses of all but the first photo, and each lens's view and barrel where the
/// photos close a circle. Elsewhere the points hardly determine those, and they would drift.
std::string variable_lines(std::span<const ExportedPhoto> photos, std::span<const PhotoPair> pairs,
                           std::span<const Camera> cameras) {
  const bool frees_lenses = cameras.size() > 2 && is_full_circle(cameras);
  std::vector<bool> has_points(photos.size());
  for (const PhotoPair& pair : pairs) has_points[pair.a] = has_points[pair.b] = true;
  const auto anchor = std::ranges::find(has_points, true) - has_points.begin();
  std::string text;
  for (int i = 0; i < std::ssize(photos); ++i) {
    if (!has_points[i]) continue;
    const auto owns = [&](const auto& variable) {
      return frees_lenses && !is_linked(photos, i, variable(photos[i]), variable(photos[photos[i].lens]));
    };
    if (owns(view_variable)) text += fmt::format("v v{}\n", i);
    if (owns(radial_variable) && photos[i].fit.image.radial.y != 0) text += fmt::format("v b{}\n", i);
    if (i != anchor) text += fmt::format("v y{0} p{0} r{0}\n", i);
    if (i != anchor && cameras[i].is_flat) text += fmt::format("v TrX{0} TrY{0} TrZ{0}\n", i);
  }
  return text + "v\n";
}

std::string point_lines(const PhotoPair& pair, std::span<const ExportedPhoto> photos,
                        std::span<const Camera> upright) {
  std::string text;
  for (const ControlPoint& point : pair.points) {
    const Point a = photos[pair.a].storage.stored(point.a, upright[pair.a]);
    const Point b = photos[pair.b].storage.stored(point.b, upright[pair.b]);
    text += fmt::format("c n{} N{} x{} y{} X{} Y{} t0\n", pair.a, pair.b, place_number(a.x),
                        place_number(a.y), place_number(b.x), place_number(b.y));
  }
  return text;
}

std::string mask_line(const PhotoMask& polygon, int image) {
  std::vector<std::string> corners;
  for (const Point point : polygon.points)
    corners.push_back(place_number(point.x) + " " + place_number(point.y));
  return fmt::format("k i{} t{} p\"{}\"\n", image, polygon.kind == MaskKind::keep ? 1 : 0,
                     fmt::join(corners, " "));
}

void note_what_hugin_lacks(const Layout& layout, const OutputFrame& frame, const StitchOptions& options,
                           Losses& losses) {
  const auto is_bent = [](const DisplacementGrid& grid) {
    return std::ranges::any_of(grid.cells, [](Point offset) { return squared_distance(offset, {}) > 1; });
  };
  const auto varies = [](const Exposure& exposure) {
    return std::ranges::any_of(exposure.local_gain, [](double gain) { return std::abs(gain - 1) > 0.02; });
  };
  std::vector<const char*> lacking;
  if (frame.crop) lacking.push_back("`crop`");
  if (frame.fill) lacking.push_back("what is filled in");
  if (!options.masks.empty()) lacking.push_back("masks that are pictures");
  if (options.parallax == Parallax::automatic && layout.seams &&
      std::ranges::any_of(layout.seams->warps, is_bent))
    lacking.push_back("the warps that undo parallax");
  if (options.exposure == ExposureMode::automatic && layout.exposure_mode == ExposureMode::automatic &&
      layout.photometry && std::ranges::any_of(layout.photometry->exposures, varies))
    lacking.push_back("the local gains");
  if (!lacking.empty())
    losses.push_back(fmt::format("a Hugin project does not hold {}", fmt::join(lacking, ", ")));
}

}  // namespace

double write_pto(const Layout& layout, const std::filesystem::path& path, const StitchOptions& options) {
  require_replaceable(path);
  require_valid(layout);
  const std::vector<Camera> cameras = cameras_of(layout);
  const int count = static_cast<int>(cameras.size());
  const OutputFrame frame = plan_frame(layout, options);
  Losses losses;
  const PlacedView placed = hugin_view_of(frame, layout.model == Model::flat, losses);
  std::vector<ExportedPhoto> photos(cameras.size());
  parallel_for(count, [&](int i) {
    Camera camera = cameras[i];
    camera.pose = placed.to_hugin * camera.pose;
    try {
      photos[i] = exported(layout.photos[i], camera, path);
    } catch (const InputError& error) {
      fail<InputError>("{}: cannot list {}: {}", path.string(), layout.photos[i].name, error.what());
    }
    if (!layout.photometry || options.exposure == ExposureMode::off) return;
    Exposure exposure = layout.photometry->exposures[i];
    for (double& gain : exposure.gain) gain *= std::exp2(layout.stops);
    photos[i].photometry = hugin_photometry_of(exposure, layout.photometry->response);
  });
  assign_lenses(photos, lens_groups(cameras));
  const std::vector<PhotoPair> pairs = connecting_points(layout);

  std::string text =
      fmt::format("# hugin project file\n#hugin_ptoversion 2\n{}{}", text_mark, panorama_line(placed.view));
  double miss = 0;
  for (int i = 0; i < count; ++i) {
    text += image_lines(photos, i, layout.photos[i].is_shown);
    miss = std::max(miss, photos[i].fit.max_error_px);
  }
  text += variable_lines(photos, pairs, cameras);
  for (const PhotoPair& pair : pairs) text += point_lines(pair, photos, cameras);
  for (int i = 0; i < count; ++i) {
    for (const PhotoMask& polygon : photos[i].polygons) text += mask_line(polygon, i);
  }
  write_file(path, text);
  note_what_hugin_lacks(layout, frame, options, losses);
  for (const std::string& loss : losses) warn("pto_not_carried", "{}: {}", path.string(), loss);
  return miss;
}

}  // namespace pixmoor
