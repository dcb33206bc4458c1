#include "video/capture/input_masks.h"

#include "colour/video_format.h"
#include "io/image/photo_files.h"
#include "io/image/pixel_forms.h"
#include "platform/paths.h"
#include "stitch/masks.h"
#include "video/calibration/rig.h"

namespace pixmoor {

namespace {

// A mask may be all that keeps something private, so one with a wrong name must not pass unnoticed.
void warn_of_unused(const FeedOptions& options, std::span<const std::filesystem::path> used) {
  if (options.masks.empty()) return;
  for (const std::filesystem::path& file : find_photo_files({&options.masks, 1}).photos) {
    if (std::ranges::count(used, file) == 0)
      options.warn(
          {"unused_mask", fmt::format("{}: no input has its name, so it hides nothing", file.string())});
  }
}

}  // namespace

std::vector<Image> read_masks(const FeedOptions& options, const Sources& sources) {
  std::vector<std::filesystem::path> names;
  for (const std::string& location : options.locations) {
    const bool has_own_name = is_file(location) && std::ranges::count(options.locations, location) == 1;
    names.emplace_back(has_own_name ? location : std::to_string(names.size() + 1));
  }
  const std::vector<std::filesystem::path> files = find_masks(options.masks, names);
  warn_of_unused(options, files);
  std::vector<Image> masks(sources.size());
  for (int i = 0; i < std::ssize(sources); ++i) {
    if (files[i].empty()) continue;
    const int turns = sources[i]->quarter_turns & 3;
    Shape shown{display_width(sources[i]->format), sources[i]->format.height};
    if (turns % 2 != 0) std::swap(shown.width, shown.height);
    Photo frame{.image = Image(shown), .name = camera_name(i, options.locations[i])};
    apply_mask_file(frame, files[i]);
    constexpr std::array undoing_orientations{1, 8, 3, 6};
    masks[i] = make_upright(frame.mask, undoing_orientations[turns]);
  }
  return masks;
}

}  // namespace pixmoor
