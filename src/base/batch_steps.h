#pragma once

#include <filesystem>
#include <functional>

namespace pixmoor {

/// Runs `step` now, or leaves it to the commit of the OutputBatch that holds the path. A batch that is not
/// committed drops it. The step must not call the batch.
void run_on_commit(const std::filesystem::path& path, std::function<void()> step);

}  // namespace pixmoor
