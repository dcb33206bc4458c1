#include "backends/kernel_cache.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/environment.h"
#include "pixmoor/error.h"
#include "platform/paths.h"
#include "platform/variables.h"

namespace pixmoor::backend {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;

// If another standard library hashes differently, that costs only a compilation.
std::uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

}  // namespace

fs::path kernel_cache_folder() {
  if (const auto named = environment("PIXMOOR_CACHE_DIR"); !named.empty()) return named == "off" ? "" : named;
  const fs::path caches = platform::cache_folder();
  return caches.empty() ? caches : caches / "pixmoor" / "kernels";
}

KernelCache::KernelCache(fs::path folder, std::string_view device, std::string_view driver)
    : folder_(std::move(folder)), device_(device), driver_(driver) {}

// The file's name does not depend on the driver or the source, so that a fresh file replaces a stale one.
fs::path KernelCache::path_of(std::string_view kernel) const {
  return folder_ / fmt::format("{}-{:016x}", kernel, hash_of(device_));
}

std::string KernelCache::header_of(std::string_view source, std::span<const std::uint8_t> binary) const {
  return fmt::format("pixmoor kernel {} {:016x} {:016x} {:016x}\n", format_version, hash_of(driver_),
                     hash_of(source), hash_of({reinterpret_cast<const char*>(binary.data()), binary.size()}));
}

Bytes KernelCache::load(std::string_view kernel, std::string_view source) const {
  if (folder_.empty()) return {};
  try {
    const Bytes file = read_file(path_of(kernel));
    const auto newline = std::ranges::find(file, '\n');
    if (newline == file.end()) return {};
    Bytes binary(newline + 1, file.end());
    return std::string(file.begin(), newline + 1) == header_of(source, binary) ? std::move(binary) : Bytes();
  } catch (const Error&) {
    return {};
  }
}

void KernelCache::store(std::string_view kernel, std::string_view source, const Bytes& binary) const {
  if (folder_.empty() || binary.empty()) return;
  std::error_code ignored;
  make_folders(folder_, ignored);
  try {
    write_file(path_of(kernel), header_of(source, binary).append(binary.begin(), binary.end()));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a full or read-only disk costs only time
  }
}

}  // namespace pixmoor::backend
