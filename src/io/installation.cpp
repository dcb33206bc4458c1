#include "pixmoor/installation.h"

#include <hwy/targets.h>
#include <tbb/version.h>

#include "backends/kernel_cache.h"
#include "base/fail.h"
#include "colour/icc.h"
#include "io/image/codec.h"

namespace pixmoor {

std::vector<std::pair<std::string, std::string>> describe_installation() {
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  const std::filesystem::path cache = backend::kernel_cache_folder();
  return {{"JPEG", jpeg_library()},
          {"PNG", png_library()},
          {"TIFF", tiff_library()},
          {"HEIC", heif_library()},
          {"WebP", webp_library()},
          {"OpenEXR", exr_library()},
          {"camera raw", raw_library()},
          {"ICC profiles", icc_library()},
          {"threads", fmt::format("oneTBB {}", TBB_runtime_version())},
          {"vectors", fmt::format("Highway, using {}", hwy::TargetName(targets & -targets))},
          {"kernel cache", cache.empty() ? "off" : cache.string()}};
}

}  // namespace pixmoor
