#include <fmt/format.h>

#include <cmath>

#include "cli/console.h"
#include "cli/outputs.h"
#include "cli/report.h"
#include "pixmoor/network_stage.h"

namespace pixmoor::cli {
namespace {

/// Detects and matches two known blobs, which exercises transfers, shared memory, atomics and barriers.
/// Returns a description of the failure, or an empty string.
std::string self_test(const std::string& id) {
  const std::array<Vector2, 2> spots{{{30, 34}, {85, 60}}};
  const Image picture({121, 97});
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      const auto blob = [&](int i, double sigma) {
        return std::exp(-squared_distance({1.0 * x, 1.0 * y}, spots[i]) / (2 * sigma * sigma));
      };
      picture.row(y)[x] = static_cast<std::uint8_t>(std::lround(120 + 130 * blob(0, 4) - 90 * blob(1, 6)));
    }
  }
  try {
    Stream stream(Device::open(id));
    const Features features = sift(stream, upload(stream, picture));
    const std::vector<Keypoint> keypoints = features.keypoints(stream);
    for (const Vector2 spot : spots) {
      const auto is_there = [&](const Keypoint& found) {
        return squared_distance({found.x, found.y}, spot) < 0.1;
      };
      if (std::ranges::none_of(keypoints, is_there)) return "SIFT gave a wrong result";
    }
    const std::vector<Match> matches = match(stream, features, features, {.ratio = 1}).read(stream);
    const bool all_found = std::ranges::count(matches, 0.0F, &Match::distance) == std::ssize(keypoints);
    return all_found ? "" : "matching gave a wrong result";
  } catch (const Error& error) {
    return error.what();
  }
}

Json describe_build() {
  Json build{{"pixmoor", PIXMOOR_VERSION}};
  for (const auto& [label, text] : describe_installation()) build[label] = text;
  build["networks"] = describe_network_runtime();
  return build;
}

void print_line(std::string_view label, std::string_view text) {
  if (!text.empty()) say("{:<14}{}\n", label, text);
}

}  // namespace

void run_doctor(const CommonFlags& common) {
  claim_outputs(common);
  const Json build = describe_build();
  for (const auto& item : build.items()) print_line(item.key(), item.value().get<std::string>());

  StageTimer stages;
  Json devices = Json::array();
  std::string failed;
  stages.begin("list", 0);
  for (const DeviceInfo& info : list_devices()) {
    say("\n");
    print_line(info.id, info.name.empty() ? "unavailable" : info.name);
    print_line("  driver", info.driver);
    print_line("  problem", info.problem);
    print_line("  advice", info.advice);
    Json& entry = devices.emplace_back(to_json(info));
    if (!info.problem.empty()) continue;

    std::fflush(stdout);  // If a broken driver crashes the process, the last line printed names its device.
    stages.begin(info.id, 0);
    const std::string fault = self_test(info.id);
    entry["self_test"] = fault.empty() ? "passed" : fault;
    print_line("  self-test", fault.empty() ? "passed" : "FAILED: " + fault);
    if (!fault.empty()) failed += (failed.empty() ? "" : ", ") + info.id;
  }
  const Device chosen = Device::open(common.device);
  say("\nCommands will use {}.\n", chosen.info().id);
  write_report(common, chosen, stages.finish(), {{"build", build}, {"devices", devices}});
  if (!failed.empty()) {
    OutputBatch::commit();  // Keep the report, since it describes the failure.
    throw DeviceError(fmt::format(
        "the self-test failed on {}; update the driver, or name another device with --device", failed));
  }
}

}  // namespace pixmoor::cli
