#include <fmt/format.h>

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <utility>

#include "cli/console.h"
#include "cli/images/floats.h"
#include "cli/opening.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/report.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

bool writes_one_file(const BinarizeFlags& flags) {
  std::error_code ignored;
  return flags.inputs.size() == 1 && !fs::is_directory(flags.inputs[0], ignored) &&
         !fs::is_directory(flags.output, ignored) && !flags.output.ends_with('/');
}

fs::path output_of(const BinarizeFlags& flags, const fs::path& scan) {
  return writes_one_file(flags) ? fs::path(flags.output)
                                : flags.output / scan.filename().replace_extension(flags.format);
}

fs::path identity_of(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

/// Returns the scans to process, without the results that an earlier run wrote into the same folder.
Paths scans_among(const PhotoFiles& found, const BinarizeFlags& flags) {
  std::set<fs::path> results;
  for (const fs::path& scan : found.photos) {
    const fs::path result = identity_of(output_of(flags, scan));
    if (result != identity_of(scan)) results.insert(result);
  }
  Paths scans = found.photos;
  std::erase_if(scans, [&](const fs::path& scan) {
    return found.optional.contains(scan) && results.contains(identity_of(scan)) &&
           is_written_by_pixmoor(scan);
  });
  return scans;
}

Paths claim_results(const CommonFlags& common, const BinarizeFlags& flags, const Paths& scans) {
  if (writes_one_file(flags)) {
    require_writable_bilevel(flags.output);
    claim_outputs(common, scans, {{flags.output}});
    return {flags.output};
  }
  std::map<fs::path, fs::path> sources;
  for (const fs::path& scan : scans) sources[identity_of(scan)] = scan;
  Paths outputs;
  for (const fs::path& scan : scans) {
    const fs::path& output = outputs.emplace_back(output_of(flags, scan));
    const auto [taken, is_free] = sources.try_emplace(identity_of(output), scan);
    if (!is_free)
      throw InputError(fmt::format("{}: it would replace {}, or what that becomes", output.string(),
                                   taken->second.string()));
  }
  make_folder(flags.output);
  claim_outputs(common, scans);
  for (const fs::path& output : outputs) {
    if (OutputBatch::holds(output))
      throw InputError(fmt::format("{}: two outputs name the same file", output.string()));
    require_consent(common, output, Consent::derived_name);
    // Only replacements are held back. New files appear at once, so that an interrupted run keeps its
    // results.
    if (std::error_code ignored; fs::exists(output, ignored)) OutputBatch::hold(output);
  }
  return outputs;
}

/// Treats transparent pixels as paper, by giving them the brightest visible value.
template <class T>
void whiten_hidden(const Photo& scan) {
  const int channels = scan.image.channels();
  const auto for_each_pixel = [&](bool is_hidden, const auto& visit) {
    for (int y = 0; y < scan.mask.height(); ++y) {
      for (int x = 0; x < scan.mask.width(); ++x) {
        if ((scan.mask.row(y)[x] == 0) == is_hidden)
          visit(std::span(scan.image.row<T>(y) + x * channels, channels));
      }
    }
  };
  T white = 255;
  for_each_pixel(false, [&](std::span<T> pixel) { white = std::max(white, std::ranges::max(pixel)); });
  for_each_pixel(true, [&](std::span<T> pixel) { std::ranges::fill(pixel, white); });
}

/// Returns an error message for each scan, which is empty if the scan succeeded.
std::vector<std::string> binarize_all(const CommonFlags& common, const SauvolaOptions& options,
                                      const std::shared_future<Device>& device, const Paths& scans,
                                      const Paths& outputs) {
  Progress progress(common.quiet);
  std::mutex mutex;  // guards the progress
  std::atomic<std::size_t> next = 0;
  std::vector<std::string> problems(scans.size());
  // Each worker has its own stream, so that one worker's file I/O overlaps another's work on the device.
  const auto work = [&] {
    std::optional<Stream> stream;
    for (std::size_t i = next++; i < scans.size(); i = next++) {
      Photo scan;
      try {
        scan = read_photo(scans[i]);
      } catch (const InputError& error) {
        problems[i] = reason_in(error, scans[i]);
        continue;
      }
      SauvolaOptions own = options;
      if (is_float(scan.image)) scan.image = to_8_bits(scan.image, std::exchange(own.data_range, 0));
      scan.image.shape().type == ElementType::u16 ? whiten_hidden<std::uint16_t>(scan)
                                                  : whiten_hidden<std::uint8_t>(scan);
      if (!stream) stream.emplace(device.get());
      write_bilevel(outputs[i], to_host(*stream, sauvola(*stream, upload(*stream, scan.image), own)),
                    scan.dpi);
      const std::scoped_lock lock(mutex);
      progress.show("binarize", static_cast<double>(i + 1) / static_cast<double>(scans.size()));
    }
  };
  const auto work_or_stop_all = [&] {
    try {
      work();
    } catch (const std::exception&) {
      next = scans.size();
      throw;
    }
  };
  std::vector<std::future<void>> workers(std::min<std::size_t>(core_count(), scans.size()));
  for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work_or_stop_all);
  for (std::future<void>& worker : workers) worker.get();
  return problems;
}

}  // namespace

void run_binarize(const CommonFlags& common, const BinarizeFlags& flags) {
  const PhotoFiles found = find_photo_files(Paths(flags.inputs.begin(), flags.inputs.end()));
  const Paths scans = scans_among(found, flags);
  const Paths outputs = claim_results(common, flags, scans);
  for (const auto& [path, reason] : found.refused) warn_of_left_out(path.string(), reason);
  StageTimer stages;
  stages.begin("binarize", 0);
  const std::shared_future<Device> device =
      std::async(std::launch::async, [&] { return open_device(common); });
  const std::vector<std::string> problems = binarize_all(common, flags.options, device, scans, outputs);

  const bool has_result = std::ranges::count(problems, "") > 0;
  Paths written;
  std::vector<std::string> errors;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    if (problems[i].empty()) {
      written.push_back(outputs[i]);
    } else if (has_result && found.optional.contains(scans[i])) {
      warn_of_left_out(scans[i].string(), problems[i]);
    } else {
      errors.push_back(fmt::format("{}: {}", scans[i].string(), problems[i]));
    }
  }
  if (!errors.empty()) {
    OutputBatch::commit();  // Keep the scans that succeeded, even though others failed.
    if (scans.size() == 1) throw InputError(errors[0]);
    throw InputError(fmt::format("{} of {} scans could not be read: {}", errors.size(), scans.size(),
                                 fmt::join(errors, "; ")));
  }
  say("{}: {} scan{}, on {}\n", flags.output, written.size(), written.size() > 1 ? "s" : "",
      device.get().info().id);
  write_report(common, device.get(), stages.finish(), {{"outputs", written}});
}

}  // namespace pixmoor::cli
