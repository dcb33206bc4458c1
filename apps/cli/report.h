#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "commands.h"

namespace pixmoor::cli {

using Json = nlohmann::ordered_json;

Json to_json(const DeviceInfo& info);

/// Writes the common fields and those of `result`, if --report was given.
void write_report(const CommonFlags& common, const Device& device, std::span<const StageTime> timings,
                  const Json& result);

}  // namespace pixmoor::cli
