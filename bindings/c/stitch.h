// What the C API's whole stitch, its stages and its rigs share.
#pragma once

#include <filesystem>
#include <vector>

#include "boundary.h"
#include "pixmoor/stitch.h"

namespace pixmoor::c {

template <>
struct Kind<pixmoor_panoramas> {
  using Object = StitchResult;
};

Lens lens_of(pixmoor_lens lens);
StitchOptions stitch_options(const pixmoor_stitch_options* options);
std::vector<std::filesystem::path> paths_of(const char* const* first, int count);

void describe_camera(const Layout& layout, int camera, pixmoor_camera_info* info);
void describe_left_out(const std::vector<LeftOut>& list, int index, const char** name, const char** reason);

}  // namespace pixmoor::c
