// What "auto" means for a command that runs once: a GPU only if the job repays the time to start it.
#pragma once

#include "cli/commands.h"

namespace pixmoor::cli {

/// What a GPU would take off the CPU, in milliseconds of one core.
struct Work {
  double per_file = 0;
  double per_megapixel = 0;
  double fixed = 0;
};

/// Returns the flags with the device for a job on these pictures, on one stream. Only the job's size and the
/// number of cores decide, so the choice repeats. Call it before any device is opened.
CommonFlags with_device_for(CommonFlags common, std::span<const std::filesystem::path> pictures,
                            const Work& work);

}  // namespace pixmoor::cli
