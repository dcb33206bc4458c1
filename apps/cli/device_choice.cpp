#include "cli/device_choice.h"

#include <cmath>

#include "cli/opening.h"
#include "pixmoor/photo_size.h"
#include "platform/variables.h"

namespace pixmoor::cli {
namespace {

bool is_quicker_on_cpu(std::span<const std::filesystem::path> pictures, const Work& work) {
  constexpr double gpu_start_and_end_ms = 250;
  // In a job this short, sixteen cores do the work of about ten, and more add little.
  const double count = std::min(core_count(), 16);
  const double cores = std::min(count, 4 * std::pow(count / 4, 0.625));
  double left = gpu_start_and_end_ms * cores - work.fixed;
  for (const std::filesystem::path& picture : pictures) {
    if (left < 0) break;
    left -= work.per_file + work.per_megapixel * estimate_megapixels(picture);
  }
  return left >= 0;
}

}  // namespace

CommonFlags with_device_for(CommonFlags common, std::span<const std::filesystem::path> pictures,
                            const Work& work) {
  if (device_name(common) == "auto" && is_quicker_on_cpu(pictures, work)) common.device = "cpu";
  // CUDA spends half of a context's start and end on its eight hardware queues, and one stream needs only
  // one.
  constexpr const char* queues = "CUDA_DEVICE_MAX_CONNECTIONS";
  platform::set_variable(queues, platform::variable(queues).value_or("1"));
  return common;
}

}  // namespace pixmoor::cli
