#include <fmt/format.h>

#include <atomic>
#include <future>
#include <map>
#include <mutex>

#include "io/image_reader.h"
#include "io/image_writer.h"
#include "io/photo_files.h"
#include "outputs.h"
#include "progress.h"
#include "report.h"
#include "runtime/fail.h"
#include "runtime/parallel.h"
#include "stitch/stages.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> name_outputs(const BinarizeFlags& flags, const std::vector<fs::path>& scans) {
  std::error_code ignored;
  const bool is_one = flags.inputs.size() == 1 && !fs::is_directory(flags.inputs[0], ignored);
  if (is_one && !fs::is_directory(flags.output, ignored) && !flags.output.ends_with('/')) {
    require_writable_bilevel(flags.output);
    require_output(flags.output, scans);
    return {flags.output};
  }
  std::map<fs::path, fs::path> sources;
  for (const fs::path& scan : scans) sources[fs::weakly_canonical(scan, ignored)] = scan;
  std::vector<fs::path> outputs;
  for (const fs::path& scan : scans) {
    const fs::path& output =
        outputs.emplace_back(flags.output / scan.filename().replace_extension(flags.format));
    const auto [taken, is_free] = sources.try_emplace(fs::weakly_canonical(output, ignored), scan);
    if (!is_free)
      fail<InputError>("{}: it would replace {}, or what that becomes", output.string(),
                       taken->second.string());
  }
  make_folder(flags.output);
  return outputs;
}

/// What is transparent is paper.
void whiten_hidden(const Photo& scan) {
  const std::size_t bytes = scan.image.shape().pixel_bytes();
  for (int y = 0; y < scan.mask.height(); ++y) {
    for (int x = 0; x < scan.mask.width(); ++x) {
      if (scan.mask.row(y)[x] == 0) std::fill_n(scan.image.row(y) + x * bytes, bytes, 0xFF);
    }
  }
}

}  // namespace

void run_binarize(const CommonFlags& common, const BinarizeFlags& flags) {
  const PhotoFiles found = find_photo_files(std::vector<fs::path>(flags.inputs.begin(), flags.inputs.end()));
  const std::vector<fs::path>& scans = found.photos;
  const std::vector<fs::path> outputs = name_outputs(flags, scans);
  require_report(common, scans, outputs[0]);
  for (const auto& [path, reason] : found.refused)
    fmt::print(stderr, "left out {}: {}\n", path.string(), reason);
  Stages stages;
  stages.begin("binarize", 0);
  const std::shared_future<Device> device =
      std::async(std::launch::async, [&] { return Device::open(common.device); });
  Progress progress(common.quiet);
  std::mutex mutex;  // guards the progress
  std::atomic<std::size_t> next = 0;
  std::vector<std::string> problems(scans.size());
  // Each worker has a stream, so that one's files overlap another's work on the device.
  parallel_for(std::min<int>(core_count(), std::ssize(scans)), [&](int) {
    std::optional<Stream> stream;
    for (std::size_t i = next++; i < scans.size(); i = next++) {
      int pages = 1;
      Photo scan;
      try {
        scan = decode_photo(load_photo_file(scans[i]), &pages);
      } catch (const InputError& error) {
        problems[i] = error.what();
        continue;
      }
      whiten_hidden(scan);
      if (!stream) stream.emplace(device.get());
      write_bilevel(outputs[i],
                    to_host(*stream, sauvola(*stream, upload(*stream, scan.image), flags.options)), scan.dpi);
      const std::scoped_lock lock(mutex);
      if (pages > 1)
        fmt::print(stderr, "warning: {}: only the first of its {} pages was taken\n", scans[i].string(),
                   pages);
      progress.show("binarize", static_cast<double>(i + 1) / static_cast<double>(scans.size()));
    }
  });
  progress.clear();
  std::erase(problems, "");
  if (scans.size() == 1 && !problems.empty()) throw InputError(problems[0]);
  if (!problems.empty())
    fail<InputError>("{} of {} scans could not be read: {}", problems.size(), scans.size(),
                     fmt::join(problems, "; "));
  fmt::print("{}: {} scan{}, on {}\n", flags.output, scans.size(), scans.size() > 1 ? "s" : "",
             device.get().info().id);
  write_report(common, device.get(), stages.finish(), {{"outputs", outputs}});
}

}  // namespace pixmoor::cli
