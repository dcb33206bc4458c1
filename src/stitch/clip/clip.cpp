// The video is decoded twice: first to measure every frame's position and sharpness, and then to take the
// frames that were chosen. So it costs a few bytes of memory for each frame that is not taken.
#include "stitch/clip/clip.h"

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/median.h"
#include "colour/colour_codes.h"
#include "stitch/clip/clip_reader.h"
#include "stitch/clip/frame_choice.h"
#include "stitch/clip/frame_spool.h"
#include "stitch/masks.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

// A whole sphere through a long lens needs fewer.
constexpr int max_frames = 1000;

[[noreturn]] void fail_as_no_pan(const fs::path& clip) {
  fail<NoAnswerError>(
      "{}: it would take more than {} of its frames to cover what it shows; cut out one steady pan",
      clip.string(), max_frames);
}

/// By how much frames are shrunk to be measured. Blur that shows in a panorama still shows, and most noise is
/// gone.
int shrink_factor(const ClipReader& reader) {
  constexpr double working_diagonal = 1100;
  const VideoFormat& format = reader.format();
  const auto factor =
      static_cast<int>(std::lround(std::hypot(format.width, format.height) / working_diagonal));
  // What deinterlacing leaves of the comb would pass for sharp detail.
  return std::min({std::max(factor, reader.has_met_interlacing() ? 2 : 1), format.width, format.height});
}

std::vector<FrameRecord> measure_frames(const fs::path& clip) {
  ClipReader reader(clip, [](const Warning& warning) { warn(warning); });
  PanTracker tracker;
  std::vector<FrameRecord> frames;
  for (int factor = 0; reader.advance();) {
    checkpoint();
    if (frames.empty()) factor = shrink_factor(reader);
    const Raster<float> luma = reader.luma(factor);
    frames.push_back({tracker.track(luma), sharpness_of(luma)});
    if (frames.back().position.shot >= max_frames) fail_as_no_pan(clip);
  }
  return frames;
}

void require_pan(const fs::path& clip, std::span<const FrameRecord> frames, std::span<const int> chosen) {
  constexpr double min_pan = 0.1;
  if (frames.empty()) fail<InputError>("{}: it has no whole frame", clip.string());
  if (chosen.empty()) fail<NoAnswerError>("{}: its frames have too little detail to follow", clip.string());
  if (std::ssize(chosen) > max_frames) fail_as_no_pan(clip);
  for (const int a : chosen) {
    for (const int b : chosen) {
      const PanPosition& from = frames[a].position;
      const PanPosition& to = frames[b].position;
      if (from.shot != to.shot || squared_distance(from.at, to.at) > min_pan * min_pan) return;
    }
  }
  fail<NoAnswerError>(
      "{}: the camera does not move in its {} frame{}; a panorama needs a pan of at least a tenth of the "
      "picture",
      clip.string(), frames.size(), frames.size() > 1 ? "s" : "");
}

std::string name_of_frame(const fs::path& clip, int index) {
  return fmt::format("{} (frame {})", clip.string(), index + 1);
}

void warn_of_blur(const fs::path& clip, std::span<const FrameRecord> frames, std::span<const int> chosen) {
  std::vector<double> values;
  for (const int frame : chosen) values.push_back(frames[frame].sharpness);
  const int worst = chosen[std::ranges::min_element(values) - values.begin()];
  if (frames[worst].sharpness > 0.5 * median_of(values)) return;
  warn("blurred_frame", "{}: it is blurred, but no sharper frame shows that part; pan more slowly",
       name_of_frame(clip, worst));
}

}  // namespace

PhotoStore read_clip(const fs::path& clip, const fs::path& mask, StageTimer& stages) {
  stages.begin("choose_frames", 0);
  const std::vector<FrameRecord> frames = measure_frames(clip);
  const std::vector<int> chosen = choose_frames(frames);
  require_pan(clip, frames, chosen);
  warn_of_blur(clip, frames, chosen);

  stages.begin("read", 0.05);
  ClipReader reader(clip, [](const Warning&) {});
  const ColourEncoding encoding = reader.encoding();
  if (is_hdr(reader.format().encoding.transfer))
    warn("hdr_video", "{}: it is HDR video; its highlights are compressed to fit an sRGB panorama",
         clip.string());
  Stream cpu(Device::open("cpu"));
  FrameSpool spool(clip.string());
  std::vector<DeferredPhoto> photos;
  for (int index = 0; index <= chosen.back(); ++index) {
    checkpoint();
    if (!reader.advance())
      fail<InputError>("{}: the file changed while it was being stitched", clip.string());
    if (index != chosen[photos.size()]) continue;
    const std::string name = name_of_frame(clip, index);
    photos.push_back({name, clip, mask, [name, mask, encoding, picture = spool.keep(reader.picture(cpu))] {
                        Photo photo{.image = picture(), .name = name, .metadata = {.encoding = encoding}};
                        if (!mask.empty()) apply_mask_file(photo, mask);
                        return photo;
                      }});
  }
  return PhotoStore::deferred(std::move(photos));
}

}  // namespace pixmoor
