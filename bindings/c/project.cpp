#include "project.h"

using namespace pixmoor;
using namespace pixmoor::c;

namespace {

template <class Body>
pixmoor_status guarded_on_layout(pixmoor_project project, int layout, const Body& body) {
  return guarded([&] { with_layout(project, layout, body); });
}

Exposure& exposure_of(Layout& layout, int camera) {
  if (!layout.photometry) fail<InputError>("the layout has no photometry; estimate it first");
  return element(layout.photometry->exposures, camera, "camera");
}

std::vector<int>& labels_of(Layout& layout) {
  if (!layout.seams) fail<InputError>("the layout has no seams; find them first");
  return layout.seams->labels.cells;
}

}  // namespace

pixmoor_status pixmoor_project_load(const char* path, pixmoor_project* project) {
  return make_handle(project, [&] { return Project::load(text(path, "path")); });
}

pixmoor_status pixmoor_project_save(pixmoor_project project, const char* path) {
  return guarded([&] { copy_of(project).save(text(path, "path")); });
}

pixmoor_status pixmoor_project_with_photos(pixmoor_project project, const char* const files[], int32_t count,
                                           pixmoor_project* changed) {
  return make_handle(changed, [&] {
    Project copy = copy_of(project);
    copy.use_photos(paths_of(files, count));
    return copy;
  });
}

pixmoor_status pixmoor_project_count(pixmoor_project project, int32_t* layouts, int32_t* left_out) {
  return guarded([&] {
    with_locked(project, "project", [&](const Project& found) {
      required(layouts, "layouts") = static_cast<int32_t>(found.layouts.size());
      required(left_out, "left_out") = static_cast<int32_t>(found.left_out.size());
    });
  });
}

pixmoor_status pixmoor_project_left_out(pixmoor_project project, int32_t index, const char** name,
                                        const char** reason) {
  return guarded([&] {
    with_locked(project, "project",
                [&](const Project& found) { describe_left_out(found.left_out, index, name, reason); });
  });
}

pixmoor_status pixmoor_project_describe(pixmoor_project project, int32_t layout, pixmoor_layout_info* info) {
  return guarded_on_layout(project, layout, [&](const Layout& found) {
    fill_info(info, {0, static_cast<int32_t>(found.model), static_cast<int32_t>(found.photos.size()),
                     found.photometry.has_value(), found.seams ? found.seams->labels.width : 0,
                     found.seams ? found.seams->labels.height : 0, found.rms_px});
  });
}

pixmoor_status pixmoor_project_camera(pixmoor_project project, int32_t layout, int32_t camera,
                                      pixmoor_camera_info* info) {
  return guarded_on_layout(project, layout,
                           [&](const Layout& found) { describe_camera(found, camera, info); });
}

pixmoor_status pixmoor_project_set_camera(pixmoor_project project, int32_t layout, int32_t camera,
                                          double focal_px, double distortion, const double matrix[9]) {
  return guarded_on_layout(project, layout, [&](Layout& found) {
    PlacedPhoto& photo = element(found.photos, camera, "camera");
    (found.model == Model::flat ? photo.homography : photo.rotation) = numbers<9>(matrix, "matrix");
    photo.focal_px = focal_px;
    photo.distortion = distortion;
  });
}

pixmoor_status pixmoor_project_exposure(pixmoor_project project, int32_t layout, int32_t camera,
                                        pixmoor_exposure* exposure) {
  return guarded_on_layout(project, layout, [&](Layout& found) {
    const Exposure& ours = exposure_of(found, camera);
    pixmoor_exposure known{};
    std::ranges::copy(ours.gain, known.gain);
    std::ranges::copy(ours.vignetting, known.vignetting);
    std::ranges::copy(ours.local_gain, known.local_gain);
    fill_info(exposure, known);
  });
}

pixmoor_status pixmoor_project_set_exposure(pixmoor_project project, int32_t layout, int32_t camera,
                                            const pixmoor_exposure* exposure) {
  return guarded_on_layout(project, layout, [&](Layout& found) {
    const auto given = completed(exposure, PIXMOOR_EXPOSURE_DEFAULTS, "exposure");
    exposure_of(found, camera) = {std::to_array(given.gain), std::to_array(given.vignetting),
                                  std::to_array(given.local_gain)};
  });
}

pixmoor_status pixmoor_project_labels(pixmoor_project project, int32_t layout, int32_t labels[],
                                      int32_t capacity, int32_t* count) {
  return guarded_on_layout(project, layout, [&](Layout& found) {
    copy_out(labels_of(found), list_of(labels, capacity, "labels"), count);
  });
}

pixmoor_status pixmoor_project_set_labels(pixmoor_project project, int32_t layout, const int32_t labels[],
                                          int32_t count) {
  return guarded_on_layout(project, layout, [&](Layout& found) {
    std::vector<int>& cells = labels_of(found);
    if (count != std::ssize(cells)) fail<InputError>("there are {} labels; expected {}", count, cells.size());
    const std::span given = list_of(labels, count, "labels");
    for (const int label : given) {
      if (label != -1) element(found.photos, label, "camera");
    }
    std::ranges::copy(given, cells.begin());
  });
}
