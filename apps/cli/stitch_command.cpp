#include <fmt/core.h>

#include "io/codec.h"
#include "io/photo_files.h"
#include "outputs.h"
#include "progress.h"
#include "report.h"
#include "runtime/stopwatch.h"
#include "stitch/canvas.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

/// OUT, OUT-2, OUT-3 and so on.
fs::path numbered(fs::path path, std::size_t index) {
  if (index > 0) {
    path.replace_filename(fmt::format("{}-{}{}", path.stem().string(), index + 1, path.extension().string()));
  }
  return path;
}

Json to_json(const Panorama& panorama, const fs::path& output) {
  Json images = Json::array();
  for (const PlacedPhoto& photo : panorama.photos) {
    images.push_back({{"path", photo.name},
                      {"focal_px", photo.focal_px},
                      {"rotation", photo.rotation},
                      {"distortion", photo.distortion},
                      {"gain", photo.gain}});
  }
  return {{"output", output.string()},
          {"width", panorama.image.width()},
          {"height", panorama.image.height()},
          {"model", "rotation"},
          {"projection", name_of(panorama.projection)},
          {"rms_px", panorama.rms_px},
          {"full_circle", panorama.full_circle},
          {"images", images}};
}

}  // namespace

void run_stitch(const CommonFlags& common, const StitchFlags& flags) {
  const std::vector<fs::path> inputs(flags.inputs.begin(), flags.inputs.end());
  const std::vector<fs::path> photos = find_photo_files(inputs).photos;
  require_writable_image(flags.output);
  require_output(flags.output, photos);
  require_report(common, photos, flags.output);

  Progress progress(common.quiet);
  StitchOptions options = flags.options;
  options.progress = [&](std::string_view stage, double done) { progress.show(stage, done); };
  StitchResult result = stitch(inputs, options, common.device);

  progress.show("write", 0.9);
  Stopwatch stopwatch;
  const std::size_t count = result.panoramas.size();
  for (std::size_t i = 1; i < count; ++i) require_output(numbered(flags.output, i), photos);
  for (std::size_t i = 0; i < count; ++i) result.panoramas[i].save(numbered(flags.output, i), flags.quality);
  result.timings.push_back({"write", stopwatch.lap_ms()});
  progress.clear();

  const Device& device = result.panoramas.front().image.device();
  Json report{{"panoramas", Json::array()}, {"left_out", Json::array()}};
  for (std::size_t i = 0; i < count; ++i) {
    const Panorama& panorama = result.panoramas[i];
    const fs::path output = numbered(flags.output, i);
    report["panoramas"].push_back(to_json(panorama, output));
    fmt::print("{}: {}x{}, {}, {} photos, error {:.2f} px, on {}\n", output.string(), panorama.image.width(),
               panorama.image.height(), name_of(panorama.projection), panorama.photos.size(), panorama.rms_px,
               device.info().id);
  }
  for (const LeftOut& photo : result.left_out) {
    report["left_out"].push_back({{"path", photo.name}, {"reason", photo.reason}});
    fmt::print(stderr, "left out {}: {}\n", photo.name, photo.reason);
  }
  write_report(common, device, result.timings, report);
}

}  // namespace pixmoor::cli
