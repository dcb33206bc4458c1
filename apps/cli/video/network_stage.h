// The command's side of --network.
#pragma once

#include <optional>

#include "cli/report.h"
#include "cli/video/network_flags.h"
#include "pixmoor/network_stage.h"

namespace pixmoor::cli {

/// Does nothing if no model was given.
class NetworkRun {
 public:
  /// Loads the model, and makes it the stage of `options`.
  NetworkRun(const Device& device, const NetworkFlags& flags, VideoOptions& options);

  /// Waits for the last result and completes the file. Call it once the video is safe: it throws if the model
  /// has failed, but keeps the results up to then.
  void finish();
  /// Prints a summary, and returns `report` with the same added.
  Json reported(Json report) const;

 private:
  NetworkFlags flags_;
  std::optional<NetworkLog> log_;
  std::optional<NetworkStage> stage_;
};

}  // namespace pixmoor::cli
