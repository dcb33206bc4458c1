#include "stitch.h"

using namespace pixmoor;
using namespace pixmoor::c;

namespace {

std::shared_ptr<const Panorama> find_panorama(pixmoor_panoramas panoramas, int index) {
  const auto result = find(panoramas, "panoramas");
  return {result, &element(result->panoramas, index, "panorama")};
}

}  // namespace

std::vector<std::filesystem::path> c::paths_of(const char* const* first, int count) {
  std::vector<std::filesystem::path> paths;
  for (const char* path : list_of(first, count, "the list of paths"))
    paths.emplace_back(text(path, "a path"));
  return paths;
}

void c::describe_camera(const Layout& layout, int camera, pixmoor_camera_info* info) {
  const PlacedPhoto& photo = element(layout.photos, camera, "camera");
  pixmoor_camera_info known{0, photo.index, photo.name.c_str(), photo.focal_px, photo.distortion, {}};
  std::ranges::copy(layout.model == Model::flat ? photo.homography : photo.rotation, known.matrix);
  fill_info(info, known);
}

void c::describe_left_out(const std::vector<LeftOut>& list, int index, const char** name,
                          const char** reason) {
  const LeftOut& photo = element(list, index, "left-out photo");
  required(name, "name") = photo.name.c_str();
  required(reason, "reason") = photo.reason.c_str();
}

pixmoor_status pixmoor_stitch_files(pixmoor_stream stream, const char* const* files_or_folders, int32_t count,
                                    const pixmoor_stitch_options* options, pixmoor_panoramas* panoramas) {
  return make_handle(stream, panoramas, [&](Stream& on) {
    return stitch(Stitcher::from_files(on, paths_of(files_or_folders, count), stitch_options(options)));
  });
}

pixmoor_status pixmoor_stitch_arrays(pixmoor_stream stream, const pixmoor_array* photos, int32_t count,
                                     const pixmoor_stitch_options* options, pixmoor_panoramas* panoramas) {
  return make_handle(stream, panoramas, [&](Stream& on) {
    return stitch(Stitcher::from_arrays(on, objects_of(photos, count, "photos"), stitch_options(options)));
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
  return guarded([&] { describe_left_out(find(panoramas, "panoramas")->left_out, index, name, reason); });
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
  return guarded([&] { describe_camera(*find_panorama(panoramas, index), camera, info); });
}

pixmoor_status pixmoor_panorama_image(pixmoor_panoramas panoramas, int32_t index, pixmoor_array* image) {
  return make_handle(image, [&] { return find_panorama(panoramas, index)->image; });
}

pixmoor_status pixmoor_panorama_save(pixmoor_panoramas panoramas, int32_t index, const char* path,
                                     int32_t jpeg_quality) {
  return guarded([&] { find_panorama(panoramas, index)->save(text(path, "path"), jpeg_quality); });
}
