#include "pixmoor/stitch.h"

#include <future>
#include <utility>

#include "geometry/alignment.h"
#include "geometry/levelling.h"
#include "imgproc/shrink.h"
#include "io/photo_files.h"
#include "runtime/fail.h"
#include "runtime/shape.h"
#include "stitch/composition.h"
#include "stitch/registration.h"

namespace pixmoor {
namespace {

// Fewer than an overlap needs to be verified.
constexpr int too_few_features = 10;

void check(const StitchOptions& options) {
  if (options.width < 0) fail<InputError>("the width is {}; expected 0 or more", options.width);
  if (options.full_sphere &&
      (options.projection == Projection::planar || options.projection == Projection::cylindrical)) {
    fail<InputError>("--full-sphere is spherical, and cannot be {}", name_of(options.projection));
  }
}

void check(const std::vector<Photo>& photos) {
  for (const Photo& photo : photos) {
    const Shape& shape = photo.image.shape();
    require_picture(shape, photo.name);
    if (shape.empty() || shape.type != ElementType::u8) {
      fail<InputError>("{} is {}; expected 8-bit pixels", photo.name, describe(shape));
    }
  }
  if (photos.empty()) fail<InputError>("a panorama needs at least two photos, and none was given");
  if (photos.size() == 1) {
    fail<InputError>("a panorama needs at least two photos, and {} is the only one", photos[0].name);
  }
}

/// The photos on the device, and what registration knows of them.
struct Scene {
  std::vector<std::string> names;
  std::vector<DeviceArray> pixels;
  std::vector<Camera> hinted;
  std::vector<RegistrationFeatures> features;
  std::vector<Link> links;
};

Scene register_photos(Stream& stream, std::vector<Photo> photos, Stages& stages) {
  Scene scene;
  for (Photo& photo : photos) {
    stages.begin("features",
                 0.1 + 0.3 * static_cast<double>(scene.names.size()) / static_cast<double>(photos.size()));
    const DeviceArray pixels = shrink_to_rgb(stream, upload(stream, std::exchange(photo.image, {})), 1);
    Camera camera{pixels.width(), pixels.height()};
    const double focal_in_diagonals = photo.focal_px / camera.diagonal();
    if (focal_in_diagonals > 0.1 && focal_in_diagonals < 100) camera.focal = photo.focal_px;
    scene.names.push_back(std::move(photo.name));
    scene.pixels.push_back(pixels);
    scene.hinted.push_back(camera);
    scene.features.push_back(find_registration_features(stream, pixels));
  }
  scene.links = link_photos(stream, scene.features, scene.hinted, stages);
  return scene;
}

Alignment align_group(const Scene& scene, const std::vector<int>& group) {
  std::vector<int> index_in_group(scene.names.size(), -1);
  std::vector<Camera> hinted;
  for (const int photo : group) {
    index_in_group[photo] = static_cast<int>(hinted.size());
    hinted.push_back(scene.hinted[photo]);
  }
  std::vector<Link> links;
  for (const Link& link : scene.links) {
    if (index_in_group[link.a] >= 0 && index_in_group[link.b] >= 0) {
      links.push_back({index_in_group[link.a], index_in_group[link.b], link.matches, link.inliers});
    }
  }
  return align_cameras(hinted, links);
}

Panorama make_panorama(Stream& stream, Scene& scene, const std::vector<int>& group,
                       const StitchOptions& options, Stages& stages) {
  stages.begin("align", 0.6);
  const Alignment alignment = align_group(scene, group);
  const Canvas canvas = plan_canvas(alignment.cameras, options);
  std::vector<DeviceArray> pixels;
  pixels.reserve(group.size());
  for (const int photo : group) pixels.push_back(std::exchange(scene.pixels[photo], {}));
  const Composition composition = compose(stream, std::move(pixels), alignment.cameras, canvas, stages);

  Panorama panorama{
      composition.image, canvas.projection, !middle_longitude(alignment.cameras), alignment.rms_px, {}};
  for (std::size_t i = 0; i < group.size(); ++i) {
    const Camera& camera = alignment.cameras[i];

    panorama.photos.push_back({scene.names[group[i]], camera.focal, camera.distortion, camera.rotation.values,
                               composition.gains[i]});
  }
  return panorama;
}

std::string why_alone(Stream& stream, const RegistrationFeatures& photo) {
  const int count = photo.features.size(stream);
  if (count < too_few_features) return fmt::format("it has too little detail to match ({} features)", count);
  return "it overlaps no other photo";
}

StitchResult stitch_in_stages(Stream& stream, std::vector<Photo> photos, const StitchOptions& options,
                              Stages& stages) {
  check(photos);
  Scene scene = register_photos(stream, std::move(photos), stages);
  const std::size_t count = scene.names.size();
  const std::vector<std::vector<int>> groups = connected_groups(static_cast<int>(count), scene.links);
  if (groups.size() == count) {
    fail<NoAnswerError>("the photos do not overlap: no two of {}{}{} share enough detail",
                        scene.names.front(), count == 2 ? " and " : " to ", scene.names.back());
  }

  StitchResult result;
  for (const std::vector<int>& group : groups) {
    if (group.size() == 1) {
      result.left_out.push_back({scene.names[group[0]], why_alone(stream, scene.features[group[0]])});
      continue;
    }
    try {
      result.panoramas.push_back(make_panorama(stream, scene, group, options, stages));
    } catch (const NoAnswerError& error) {
      if (result.panoramas.empty()) throw;
      for (const int photo : group) result.left_out.push_back({scene.names[photo], error.what()});
    }
  }
  result.timings = stages.finish();
  return result;
}

}  // namespace

StitchResult stitch(Stream& stream, std::vector<Photo> photos, const StitchOptions& options) {
  check(options);
  for (std::size_t i = 0; i < photos.size(); ++i) {
    if (photos[i].name.empty()) photos[i].name = fmt::format("photo {}", i);
  }
  Stages stages(options.progress);
  return stitch_in_stages(stream, std::move(photos), options, stages);
}

StitchResult stitch(const std::vector<std::filesystem::path>& files_or_folders, const StitchOptions& options,
                    std::string_view device) {
  check(options);
  Stages stages(options.progress);
  stages.begin("read", 0);
  const PhotoFiles files = find_photo_files(files_or_folders);
  std::future<Stream> opening =
      std::async(std::launch::async, [device] { return Stream(Device::open(device)); });
  std::vector<Photo> photos = read_photos(files.photos);
  stages.begin("start_device", 0.1);
  Stream stream = opening.get();

  StitchResult result = stitch_in_stages(stream, std::move(photos), options, stages);
  for (const std::filesystem::path& path : files.other_formats) {
    result.left_out.push_back({path.string(), "only JPEG and PNG files are read"});
  }
  // The stream ends here and waits for the blend, which belongs to the last stage.
  Stopwatch last_wait;
  stream.synchronize();
  result.timings.back().milliseconds += last_wait.lap_ms();
  return result;
}

void Panorama::save(const std::filesystem::path& path, int jpeg_quality) const {
  Stream stream(image.device());
  write_image(path, to_host(stream, image), jpeg_quality);
}

}  // namespace pixmoor
