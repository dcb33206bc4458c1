#include "platform/machine.h"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <climits>

#include "platform/amd_cards.h"
#include "platform/windows/win32.h"

namespace pixmoor::platform {
namespace {

MEMORYSTATUSEX memory_status() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return status;
}

/// The limit of the job that holds the process, as in a container.
std::uint64_t job_memory() {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr);
  const auto limit = [&](DWORD flag, std::uint64_t bytes) {
    return (job.BasicLimitInformation.LimitFlags & flag) != 0 ? bytes : UINT64_MAX;
  };
  return std::min(limit(JOB_OBJECT_LIMIT_JOB_MEMORY, job.JobMemoryLimit),
                  limit(JOB_OBJECT_LIMIT_PROCESS_MEMORY, job.ProcessMemoryLimit));
}

}  // namespace

// The heap takes large blocks straight from the system, and gives them back when they are freed.
std::shared_ptr<std::byte> allocate_memory(std::size_t bytes) {
  constexpr std::size_t vector_alignment = 256;
  void* memory = _aligned_malloc(bytes, vector_alignment);
  if (memory == nullptr) return nullptr;
  return {static_cast<std::byte*>(memory), [](std::byte* block) { _aligned_free(block); }};
}

std::uint64_t total_memory(const std::filesystem::path& /*root*/) {
  return std::min<std::uint64_t>(memory_status().ullTotalPhys, job_memory());
}

std::uint64_t free_memory(const std::filesystem::path& root) {
  const MEMORYSTATUSEX status = memory_status();
  // Windows does not overcommit, so what the process may still commit is a limit too.
  return std::min<std::uint64_t>({status.ullAvailPhys, status.ullAvailPageFile, total_memory(root)});
}

int core_quota(const std::filesystem::path& /*root*/) { return INT_MAX; }

std::string processor_name() {
  std::array<wchar_t, 128> name{};
  DWORD bytes = sizeof name;
  if (RegGetValueW(HKEY_LOCAL_MACHINE, LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)",
                   L"ProcessorNameString", RRF_RT_REG_SZ, nullptr, name.data(), &bytes) != ERROR_SUCCESS)
    return "CPU";
  const std::string text = utf8(name.data());
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool may_have_gpu() { return true; }

std::vector<AmdCard> amd_cards(const std::filesystem::path& /*root*/) { return {}; }

}  // namespace pixmoor::platform
