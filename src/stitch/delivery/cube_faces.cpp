#include "stitch/delivery/cube_faces.h"

#include "base/fail.h"
#include "base/integer_math.h"
#include "base/median.h"
#include "base/parallel.h"
#include "io/image/pixel_forms.h"
#include "io/provenance.h"
#include "pixmoor/imgproc.h"
#include "stitch/delivery/sphere_view.h"
#include "stitch/light_plan.h"
#include "stitch/panorama_file.h"

namespace pixmoor {
namespace {

constexpr int max_usual_size = 8192;
constexpr int max_size = 32768;
// Faces are resampled in blocks, so that neither a face nor the sphere has to fit on the device.
constexpr int block_side = 512;

constexpr std::array<std::pair<std::string_view, OutputFormat>, 4> formats{{{"jpg", OutputFormat::jpeg},
                                                                            {"png", OutputFormat::png},
                                                                            {"tif", OutputFormat::tiff},
                                                                            {"exr", OutputFormat::exr}}};

struct Face {
  std::string_view name;
  double yaw;
  double pitch;
};
constexpr std::array<Face, 6> faces{
    {{"front", 0, 0}, {"right", 90, 0}, {"back", 180, 0}, {"left", -90, 0}, {"up", 0, 90}, {"down", 0, -90}}};

Image part_of(const Image& image, const Rect& part) {
  return Image::wrap(image.row(part.y) + part.x * image.shape().pixel_bytes(),
                     {part.width, part.height, image.channels(), image.shape().type}, image.pitch());
}

/// The rendered sphere: on the device if it fits there, and else on the host.
class Sphere {
 public:
  Sphere(StitchJob& job, const Composition& plan) : shape_(plan.shape) {
    try {
      on_device_ = job.render(job.store, plan);
    } catch (const ResourceError&) {
      on_host_ = Image(shape_);
      int top = 0;
      job.render_bands(job.store, plan, [&](const Image& band) {
        for (int y = 0; y < band.height(); ++y)
          std::copy_n(band.row(y), shape_.row_bytes(), on_host_.row(top++));
      });
    }
  }

  /// A copy of a rectangle, which may pass the join and the poles.
  DeviceArray window(Stream& stream, const Rect& area) const {
    const auto [width, height, channels, type] = shape_;
    const DeviceArray pixels(stream, {area.width, area.height, channels, type});
    for (int y = 0, rows = 0; y < area.height; y += rows) {
      // Past a pole, the rows come back in reverse, half a turn away.
      const int row = area.y + y;
      const bool is_past_pole = row < 0 || row >= height;
      const int from_y = std::clamp(row < 0        ? -1 - row
                                    : is_past_pole ? 2 * height - 1 - row
                                                   : row,
                                    0, height - 1);
      rows = is_past_pole ? 1 : std::min(area.height - y, height - row);
      for (int x = 0, columns = 0; x < area.width; x += columns) {
        const int column = area.x + x + (is_past_pole ? width / 2 : 0);
        const int from_x = column - round_down(column, width);
        columns = std::min(area.width - x, width - from_x);
        const DeviceArray target = pixels.region(x, y, columns, rows);
        on_device_.shape().empty()
            ? upload(stream, part_of(on_host_, {from_x, from_y, columns, rows}), target)
            : copy(stream, on_device_.region(from_x, from_y, columns, rows), target);
      }
    }
    return type == ElementType::f16 ? convert(stream, pixels, ElementType::f32) : pixels;
  }

 private:
  Shape shape_;
  DeviceArray on_device_;
  Image on_host_;
};

struct BlockMap {
  Rect window;  // the part of the sphere that the block samples
  Image places;
};

BlockMap map_block(const Canvas& sphere, const Face& face, int size, const Rect& block) {
  const Matrix3 turn = orientation_of({.yaw = face.yaw, .pitch = face.pitch});
  const auto place_of = [&](int x, int y) {
    return sphere.pixel_of(
        turn * Vector3{(2.0 * (block.x + x) + 1) / size - 1, (2.0 * (block.y + y) + 1) / size - 1, 1});
  };
  // Places are taken relative to the block's middle, so that a block across the join stays in one piece.
  const Point middle = place_of(block.width / 2, block.height / 2);
  const Point origin{std::round(middle.x), std::round(middle.y)};
  const Image places({block.width, block.height, 2, ElementType::f32});
  std::vector<Rect> bounds(block.height);
  parallel_for(block.height, [&](int y) {
    float* out = places.row<float>(y);
    for (int x = 0; x < block.width; ++x, out += 2) {
      const Point place = place_of(x, y);
      const double across = place.x - origin.x;
      out[0] = static_cast<float>(across - sphere.width * std::round(across / sphere.width));
      out[1] = static_cast<float>(place.y - origin.y);
      bounds[y] = bounds[y].hull({static_cast<int>(out[0]), static_cast<int>(out[1]), 1, 1});
    }
  });
  Rect window;
  for (const Rect& row : bounds) window = window.hull(row.grown(3));
  for (float* out = places.row<float>(0); out != places.row<float>(block.height); out += 2) {
    out[0] -= static_cast<float>(window.x);
    out[1] -= static_cast<float>(window.y);
  }
  return {window.moved(static_cast<int>(origin.x), static_cast<int>(origin.y)), places};
}

// Bicubic sampling overshoots, and mixes the black of clear pixels into their neighbours. So values are
// clamped, and alpha and the pixels beside clear ones are the nearest pixel's.
template <class T>
void tidy(const Image& block, const Image& nearest, double white) {
  const int channels = block.channels();
  const T highest = std::is_integral_v<T> ? static_cast<T>(white) : std::numeric_limits<T>::max();
  parallel_for(block.height(), [&](int y) {
    for (int at = 0; at < block.width() * channels; at += channels) {
      T* pixel = block.row<T>(y) + at;
      for (int c = 0; c < 3; ++c) pixel[c] = std::clamp<T>(pixel[c], 0, highest);
      if (channels < 4) continue;
      const T* near = nearest.row<T>(y) + at;
      const bool is_mixed = std::abs(static_cast<float>(pixel[3]) - near[3]) >= 0.01F * near[3];
      if (is_mixed) std::copy_n(near, 3, pixel);
      pixel[3] = near[3];
    }
  });
}

void resample(Stream& stream, const Sphere& sphere, const BlockMap& map, double white, const Image& block) {
  const DeviceArray window = sphere.window(stream, map.window);
  const DeviceArray places = upload(stream, map.places);
  const Image nearest = block.channels() == 4
                            ? to_host(stream, remap(stream, window, places, {Interpolation::nearest}))
                            : Image();
  const Image cubic = to_host(stream, remap(stream, window, places, {Interpolation::cubic}));
  const ElementType type = block.shape().type;
  (type == ElementType::u8    ? tidy<std::uint8_t>
   : type == ElementType::u16 ? tidy<std::uint16_t>
                              : tidy<float>)(cubic, nearest, white);
  for (int y = 0; y < block.height(); ++y) std::copy_n(cubic.row(y), block.shape().row_bytes(), block.row(y));
}

std::string name_of(const Face& face, const CubeOptions& cube) {
  return fmt::format("{}.{}", face.name, cube.format);
}

}  // namespace

CubeOptions checked_cube(const std::filesystem::path& folder, CubeOptions cube, bool is_linear) {
  const std::string name = folder.string();
  if (cube.format.empty()) cube.format = is_linear ? "tif" : "jpg";
  if (std::ranges::none_of(formats, [&](const auto& entry) { return entry.first == cube.format; }))
    fail<InputError>("{}: the faces' format is {}; expected jpg, png, tif or exr", name, cube.format);
  if (is_linear && cube.format != "tif" && cube.format != "exr")
    fail<InputError>("{}: JPEG and PNG cannot hold faces in linear light; write tif or exr", name);
  if (cube.format == "exr") require_exr_module(folder);
  if (cube.size < 0 || cube.size > max_size)
    fail<InputError>("{}: the faces' size is {}; expected up to {} pixels", name, cube.size, max_size);
  if (cube.jpeg_quality < 1 || cube.jpeg_quality > 100)
    fail<InputError>("{}: the JPEG quality is {}; expected 1 to 100", name, cube.jpeg_quality);
  return cube;
}

OutputFormat format_of(const CubeOptions& cube) {
  return std::ranges::find(formats, cube.format, [](const auto& entry) { return entry.first; })->second;
}

NamePatterns cube_names(const CubeOptions& cube) {
  NamePatterns names;
  for (const Face& face : faces) names.push_back(name_of(face, cube));
  return names;
}

int frame_cube(const PhotoStore& store, const CubeOptions& cube, Layout& layout, StitchOptions& options) {
  constexpr int least_width = 64;
  view_as_sphere(layout, options);
  options.full_sphere = true;
  options.crop = false;
  options.fov = {};
  options.alpha = format_of(cube) != OutputFormat::jpeg;
  int size = cube.size;
  if (size == 0) {
    // A face that is the sphere's width over pi has the same scale at its middle.
    std::vector<double> scales;
    for (const Camera& camera : shown_cameras(fitted_layout(store, layout)))
      scales.push_back(camera.pixels_per_unit());
    const double wanted = options.width > 0 ? options.width / pi : 2 * median_of(scales);
    size = static_cast<int>(std::clamp<double>(std::round(wanted), 1, max_usual_size));
  }
  options.width = std::max(least_width, 2 * static_cast<int>(std::lround(size * pi / 2)));
  return size;
}

void write_cube_faces(StitchJob& job, const Composition& plan, Panorama panorama, int size,
                      const CubeOptions& cube, OutputFolder& folder) {
  // A face is no panorama for a 360-degree viewer, and only one faces the panorama's way.
  panorama.metadata.xmp = composite_xmp();
  if (panorama.metadata.location) panorama.metadata.location->heading_degrees.reset();
  const Sphere sphere(job, plan);
  const ElementType type = is_float(plan.shape.type) ? ElementType::f32 : plan.shape.type;
  const OutputFormat format = format_of(cube);
  const bool has_unit = plan.unit && (format == OutputFormat::tiff || format == OutputFormat::exr);
  const Shape shape{size, size, plan.shape.channels, has_unit ? ElementType::f32 : plan.shape.type};
  for (const Face& face : faces) {
    PanoramaFile file(folder.add(name_of(face, cube)), panorama, shape, false, cube.jpeg_quality);
    for (int top = 0; top < size; top += block_side) {
      job.stages.begin("cube", 0.75);
      const Image band({size, std::min(block_side, size - top), shape.channels, type});
      for (int left = 0; left < size; left += block_side) {
        const Rect block{left, top, std::min(block_side, size - left), band.height()};
        const BlockMap map = map_block(plan.canvas, face, size, block);
        job.store.retry_without_cache([&] {
          resample(job.start(), sphere, map, plan.data_range, part_of(band, block.moved(0, -top)));
        });
      }
      file.write(has_unit ? in_own_unit(band, plan) : band);
    }
  }
}

}  // namespace pixmoor
