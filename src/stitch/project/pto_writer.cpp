// Writes a layout as a Hugin .pto project.
#include "base/fail.h"
#include "base/parallel.h"
#include "io/image/image_reader.h"
#include "io/overwrite_rule.h"
#include "io/provenance.h"
#include "stitch/project/hugin_image.h"
#include "stitch/project/layout.h"
#include "stitch/project/project_formats.h"
#include "stitch/warp/canvas.h"

namespace pixmoor {
namespace {

/// Hugin's canvas is centred on the surface's origin, so ours is a crop of a larger one.
struct Span {
  Span(double corner, int pixels)
      : whole(std::lround(2 * std::max(-corner, corner + pixels))),
        first(std::lround(corner + static_cast<double>(whole) / 2)) {}
  long whole;
  long first;
};

std::string panorama_line(const Canvas& canvas, double plane_scale) {
  const Span across(canvas.corner.x / canvas.step.x, canvas.width);
  const Span down(canvas.corner.y / canvas.step.y, canvas.height);
  const double half = static_cast<double>(across.whole) / 2 * canvas.step.x * plane_scale;
  const double half_view = canvas.projection == Projection::planar          ? std::atan(half)
                           : canvas.projection == Projection::stereographic ? 2 * std::atan(half / 2)
                                                                            : half;
  return fmt::format("p f{} w{} h{} v{:.12f} E0 R0 S{},{},{},{} n\"TIFF_m c:LZW r:CROP\"\nm i0\n",
                     hugin_projections.at(static_cast<std::size_t>(canvas.projection)), across.whole,
                     down.whole, half_view * 360 / pi, across.first, across.first + canvas.width, down.first,
                     down.first + canvas.height);
}

// Hugin crops to a circle only for its circular fisheye, which is equidistant. Other lenses get the square.
bool has_round_crop(const Camera& camera) { return camera.circle_radius > 0 && camera.lens == Lens::fisheye; }

std::string crop_field(const Camera& camera) {
  if (camera.circle_radius == 0) return {};
  const auto edge = [&](double centre, int side) {
    return std::lround(centre + 0.5 + side * camera.circle_radius);
  };
  const auto [x, y] = camera.centre();
  return fmt::format(" S{},{},{},{}", edge(x, -1), edge(x, 1), edge(y, -1), edge(y, 1));
}

std::string image_line(const HuginImage& image, const Camera& camera, const std::string& name) {
  if (name.find_first_of("\"\n\r") != std::string::npos)
    fail<InputError>("Hugin cannot take a name with quotes or line breaks");
  std::string line =
      fmt::format("i w{} h{} f{}", image.width, image.height,
                  has_round_crop(camera) ? hugin_circular_fisheye
                                         : hugin_lenses.at(static_cast<std::size_t>(image.lens)));
  const std::initializer_list<std::pair<const char*, double>> values{
      {"v", image.field_of_view},   {"y", image.angles.x},        {"p", image.angles.y},
      {"r", image.angles.z},        {"TrX", image.translation.x}, {"TrY", image.translation.y},
      {"TrZ", image.translation.z}, {"a", image.radial.x},        {"b", image.radial.y},
      {"c", image.radial.z},        {"d", image.shift.x},         {"e", image.shift.y},
      {"g", image.shear.x},         {"t", image.shear.y}};
  for (const auto& [key, value] : values)
    line += value == 0 ? fmt::format(" {}0", key) : fmt::format(" {}{:.12f}", key, value);
  return line + crop_field(camera) + " n\"" + name + "\"\n";
}

// Hugin has no local warps.
double largest_offset(const DisplacementGrid& grid) {
  double largest = 0;
  for (const Point offset : grid.cells) largest = std::max(largest, std::hypot(offset.x, offset.y));
  return largest;
}

}  // namespace

double write_pto(const Layout& layout, const std::filesystem::path& path, const StitchOptions& options) {
  require_replaceable(path);
  const std::vector<Camera> cameras = cameras_of(layout);
  Canvas canvas = plan_canvas(cameras, options);
  // Hugin's origin is the centre or the corner of a pixel, which that of tiles need not be.
  const Point nudge = layout.model == Model::flat ? Point{-std::remainder(canvas.corner.x, canvas.step.x / 2),
                                                          -std::remainder(canvas.corner.y, canvas.step.y / 2)}
                                                  : Point();
  canvas.corner = {canvas.corner.x + nudge.x, canvas.corner.y + nudge.y};
  // A flat scene is scaled to fill a modest field of view. Hugin's stereographic plane lies ahead of the
  // viewer, whereas ours lies below.
  const double plane_scale =
      layout.model == Model::flat ? 1 / (std::max(canvas.width, canvas.height) * canvas.step.x) : 1;
  const Matrix3 to_hugin =
      canvas.projection == Projection::stereographic
          ? Matrix3{{1, 0, 0, 0, 0, -1, 0, 1, 0}}
          : Matrix3{{plane_scale, 0, plane_scale * nudge.x, 0, plane_scale, plane_scale * nudge.y, 0, 0, 1}};
  std::vector<std::string> lines(cameras.size());
  std::vector<double> errors_px(cameras.size());
  parallel_for(static_cast<int>(cameras.size()), [&](int i) {
    const std::string& name = layout.photos[i].name;
    Camera camera = canvas.local(cameras[i]);
    camera.pose = to_hugin * camera.pose;
    try {
      const Camera stored = as_stored(camera, stored_orientation(name));
      const HuginFit fit = hugin_image_of(stored);
      lines[i] = image_line(fit.image, stored, name_in_project(name, path));
      errors_px[i] = fit.max_error_px + largest_offset(layout.photos[i].displacement);
    } catch (const InputError& error) {
      fail<InputError>("{}: cannot list {}: {}", path.string(), name, error.what());
    }
  });
  std::string text = fmt::format("# hugin project file\n#hugin_ptoversion 2\n{}{}", text_mark,
                                 panorama_line(canvas, plane_scale));
  for (const std::string& line : lines) text += line;
  write_file(path, text);
  return std::ranges::max(errors_px);
}

}  // namespace pixmoor
