#include "pixmoor/stitch.h"

#include "boundary.h"

using namespace pixmoor;
using namespace pixmoor::c;

template <>
struct c::Kind<pixmoor_panoramas> {
  using Object = StitchResult;
};

namespace {

StitchOptions stitch_options(const pixmoor_stitch_options* options) {
  const auto given = options_or(options, PIXMOOR_STITCH_DEFAULTS);
  const auto report = [given](std::string_view stage, double done) {
    if (given.progress != nullptr && given.progress(std::string(stage).c_str(), done, given.user) != 0)
      fail<Cancelled>("the progress callback cancelled the stitch");
  };
  return {.projection = choice(given.projection, Projection::transverse_mercator, "options.projection"),
          .full_sphere = given.full_sphere != 0,
          .width = given.width,
          .crop = given.crop != 0,
          .alpha = given.alpha != 0,
          .model = choice(given.model, Model::flat, "options.model"),
          .lens = given.fisheye != 0 ? Lens::fisheye : Lens::automatic,
          .features = choice(given.features, FeatureKind::orb, "options.features"),
          .max_memory_bytes = given.max_memory_bytes,
          .progress = report};
}

std::shared_ptr<const Panorama> find_panorama(pixmoor_panoramas panoramas, int index) {
  const auto result = find(panoramas, "panoramas");
  return {result, &element(result->panoramas, index, "panorama")};
}

}  // namespace

pixmoor_status pixmoor_stitch_files(pixmoor_stream stream, const char* const* files_or_folders, int32_t count,
                                    const pixmoor_stitch_options* options, pixmoor_panoramas* panoramas) {
  return make_handle(stream, panoramas, [&](Stream& on) {
    std::vector<std::filesystem::path> paths;
    for (const char* path : list_of(files_or_folders, count, "files_or_folders"))
      paths.emplace_back(text(path, "a path"));
    return stitch(Stitcher::from_files(on, paths, stitch_options(options)));
  });
}

pixmoor_status pixmoor_stitch_arrays(pixmoor_stream stream, const pixmoor_array* photos, int32_t count,
                                     const pixmoor_stitch_options* options, pixmoor_panoramas* panoramas) {
  return make_handle(stream, panoramas, [&](Stream& on) {
    std::vector<DeviceArray> arrays;
    for (pixmoor_array photo : list_of(photos, count, "photos")) arrays.push_back(*find(photo, "a photo"));
    return stitch(Stitcher::from_arrays(on, arrays, stitch_options(options)));
  });
}

pixmoor_status pixmoor_panoramas_count(pixmoor_panoramas panoramas, int32_t* count, int32_t* left_out) {
  return guarded([&] {
    const auto result = find(panoramas, "panoramas");
    required(count, "count") = static_cast<int32_t>(result->panoramas.size());
    required(left_out, "left_out") = static_cast<int32_t>(result->left_out.size());
  });
}

pixmoor_status pixmoor_panoramas_left_out(pixmoor_panoramas panoramas, int32_t index, const char** name,
                                          const char** reason) {
  return guarded([&] {
    const auto result = find(panoramas, "panoramas");
    const LeftOut& photo = element(result->left_out, index, "left-out photo");
    required(name, "name") = photo.name.c_str();
    required(reason, "reason") = photo.reason.c_str();
  });
}

pixmoor_status pixmoor_panorama_describe(pixmoor_panoramas panoramas, int32_t index,
                                         pixmoor_panorama_info* info) {
  return guarded([&] {
    const auto panorama = find_panorama(panoramas, index);
    fill_info(info, {0, panorama->width, panorama->height, static_cast<int32_t>(panorama->projection),
                     static_cast<int32_t>(panorama->model), panorama->full_circle,
                     static_cast<int32_t>(panorama->photos.size()), panorama->rms_px});
  });
}

pixmoor_status pixmoor_panorama_camera(pixmoor_panoramas panoramas, int32_t index, int32_t camera,
                                       pixmoor_camera_info* info) {
  return guarded([&] {
    const auto panorama = find_panorama(panoramas, index);
    const PlacedPhoto& photo = element(panorama->photos, camera, "camera");
    pixmoor_camera_info known{0, photo.index, photo.name.c_str(), photo.focal_px, photo.distortion, {}};
    std::ranges::copy(panorama->model == Model::flat ? photo.homography : photo.rotation, known.matrix);
    fill_info(info, known);
  });
}

pixmoor_status pixmoor_panorama_image(pixmoor_panoramas panoramas, int32_t index, pixmoor_array* image) {
  return make_handle(image, [&] { return find_panorama(panoramas, index)->image; });
}

pixmoor_status pixmoor_panorama_save(pixmoor_panoramas panoramas, int32_t index, const char* path,
                                     int32_t jpeg_quality) {
  return guarded([&] { find_panorama(panoramas, index)->save(text(path, "path"), jpeg_quality); });
}
