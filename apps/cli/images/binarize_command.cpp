#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <utility>

#include "cli/console.h"
#include "cli/device_choice.h"
#include "cli/images/floats.h"
#include "cli/opening.h"
#include "cli/outputs.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "pixmoor/pages.h"
#include "platform/names.h"
#include "platform/paths.h"

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;

bool writes_one_file(const BinarizeFlags& flags) {
  return flags.inputs.size() == 1 && !is_folder(flags.inputs[0]) && !is_folder(flags.output) &&
         fs::path(flags.output).has_filename();
}

struct Scan {
  fs::path path;
  Pages pages;
  Paths outputs;  ///< One TIFF, or a PNG for each page.
};

Scan scan_at(const BinarizeFlags& flags, const fs::path& path) {
  const fs::path output = writes_one_file(flags)
                              ? fs::path(flags.output)
                              : flags.output / path.filename().replace_extension(flags.format);
  Scan scan{path, Pages(path), {}};
  for (int page = 0; page < (has_extension(output, ".png") ? scan.pages.count() : 1); ++page)
    scan.outputs.push_back(numbered(output, page));
  return scan;
}

/// Returns the scans to process, without the results that an earlier run wrote into the same folder.
std::vector<Scan> scans_among(const PhotoFiles& found, const BinarizeFlags& flags) {
  std::vector<Scan> scans;
  std::set<fs::path> results;
  for (const fs::path& path : found.photos) {
    for (const fs::path& output : scans.emplace_back(scan_at(flags, path)).outputs) {
      if (identity_of(output) != identity_of(path)) results.insert(identity_of(output));
    }
  }
  std::erase_if(scans, [&](const Scan& scan) {
    return found.optional.contains(scan.path) && results.contains(identity_of(scan.path)) &&
           is_written_by_pixmoor(scan.path);
  });
  return scans;
}

void claim_results(const CommonFlags& common, const BinarizeFlags& flags, const std::vector<Scan>& scans) {
  Paths inputs;
  for (const Scan& scan : scans) inputs.push_back(scan.path);
  if (writes_one_file(flags)) {
    require_writable_bilevel(flags.output);
    const Paths& outputs = scans.at(0).outputs;
    claim_outputs(common, inputs, {{flags.output}, {outputs.begin() + 1, outputs.end()}});
    return;
  }
  std::map<fs::path, fs::path> sources;
  const auto key_of = [](const fs::path& path) { return platform::fold_case(identity_of(path)); };
  for (const fs::path& input : inputs) sources[key_of(input)] = input;
  Paths outputs;
  for (const Scan& scan : scans) {
    for (const fs::path& output : scan.outputs) {
      const auto [taken, is_free] = sources.try_emplace(key_of(outputs.emplace_back(output)), scan.path);
      if (is_free) continue;
      const std::string other = taken->second.string();
      throw InputError(is_same_file(output, other)
                           ? fmt::format("{}: it would replace {}", output.string(), other)
                           : fmt::format("{}: two outputs name the same file, those of {} and {}",
                                         output.string(), other, scan.path.string()));
    }
  }
  make_folder(flags.output);
  claim_outputs(common, inputs);
  for (const fs::path& output : outputs) {
    if (OutputBatch::holds(output))
      throw InputError(fmt::format("{}: two outputs name the same file", output.string()));
    require_consent(common, output, Consent::derived_name);
    // Only replacements are held back. New files appear at once, so that an interrupted run keeps its
    // results.
    if (path_exists(output)) OutputBatch::hold(output);
  }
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

/// Writes a scan's outputs. Returns why a page could not be read, or nothing.
std::string binarize(const Scan& scan, const SauvolaOptions& options,
                     const std::function<Stream&()>& stream) {
  std::string problem;
  const auto binarized = [&](int index) {
    Photo page;
    try {
      page = scan.pages.read(index);
    } catch (const InputError& error) {
      problem =
          (scan.pages.count() > 1 ? fmt::format("page {}: ", index + 1) : "") + reason_in(error, scan.path);
      throw;
    }
    SauvolaOptions own = options;
    if (is_float(page.image)) page.image = to_8_bits(page.image, std::exchange(own.data_range, 0));
    page.image.shape().type == ElementType::u16 ? whiten_hidden<std::uint16_t>(page)
                                                : whiten_hidden<std::uint8_t>(page);
    return BilevelPage{to_host(stream(), sauvola(stream(), upload(stream(), page.image), own)), page.dpi};
  };
  try {
    const int each = scan.pages.count() / static_cast<int>(scan.outputs.size());
    for (int file = 0; file < std::ssize(scan.outputs); ++file)
      write_bilevel_pages(scan.outputs[file], each, [&](int page) { return binarized(file + page); });
  } catch (const InputError&) {
    if (problem.empty()) throw;
  }
  return problem;
}

/// Returns an error message for each scan, which is empty if the scan succeeded.
std::vector<std::string> binarize_all(const CommonFlags& common, const SauvolaOptions& options,
                                      const std::shared_future<Device>& device,
                                      const std::vector<Scan>& scans) {
  Progress progress(common.quiet);
  std::mutex mutex;  // guards the progress
  std::atomic<std::size_t> next = 0;
  std::vector<std::string> problems(scans.size());
  // Each worker has its own stream, so that one worker's file I/O overlaps another's work on the device.
  const auto work = [&] {
    std::optional<Stream> stream;
    for (std::size_t i = next++; i < scans.size(); i = next++) {
      problems[i] = binarize(scans[i], options,
                             [&]() -> Stream& { return stream ? *stream : stream.emplace(device.get()); });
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
  const std::vector<Scan> scans = scans_among(found, flags);
  claim_results(common, flags, scans);
  for (const auto& [path, reason] : found.refused) warn_of_left_out(path.string(), reason);
  StageTimer stages;
  stages.begin("binarize", 0);
  const CommonFlags chosen = with_device_for(common, found.photos, {.per_megapixel = 4});
  const std::shared_future<Device> device =
      std::async(std::launch::async, [&] { return open_device(chosen); });
  const std::vector<std::string> problems = binarize_all(common, flags.options, device, scans);

  const auto done = std::ranges::count(problems, "");
  Paths written;
  std::vector<std::string> errors;
  for (std::size_t i = 0; i < scans.size(); ++i) {
    if (problems[i].empty()) {
      written.insert(written.end(), scans[i].outputs.begin(), scans[i].outputs.end());
    } else if (done > 0 && found.optional.contains(scans[i].path)) {
      warn_of_left_out(scans[i].path.string(), problems[i]);
    } else {
      errors.push_back(fmt::format("{}: {}", scans[i].path.string(), problems[i]));
    }
  }
  if (!errors.empty()) {
    OutputBatch::commit();  // Keep the scans that succeeded, even though others failed.
    if (scans.size() == 1) throw InputError(errors[0]);
    throw InputError(fmt::format("{} of {} scans could not be read: {}", errors.size(), scans.size(),
                                 fmt::join(errors, "; ")));
  }
  say("{}: {} scan{}, on {}\n", flags.output, done, done > 1 ? "s" : "", device.get().info().id);
  write_report(common, device.get(), stages.finish(), {{"outputs", written}});
}

}  // namespace pixmoor::cli
