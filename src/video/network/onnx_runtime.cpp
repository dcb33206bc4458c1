#include "video/network/onnx_runtime.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/environment.h"
#include "base/fail.h"
#include "platform/libraries.h"
#include "platform/paths.h"
#include "platform/variables.h"
#include "video/network/model_session.h"

namespace pixmoor {
namespace onnx {
namespace {

namespace fs = std::filesystem;

// Version 1.16 has all that is called. Later ones only add to the table of functions.
constexpr std::uint32_t api_version = 16;
static_assert(ORT_API_VERSION >= api_version, "ONNX Runtime's headers must be of 1.16 or later");

std::string usual_name() { return platform::library_file("onnxruntime", 1); }

// A wheel's library has the whole version in its name.
std::string library_in(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& entry : entries_of(folder, ignored)) {
    if (entry.filename().string().starts_with(usual_name())) return entry.string();
  }
  return {};
}

void* open_named(const std::string& named) {
  const std::string file = is_folder(named) ? library_in(named) : named;
  void* library = file.empty() ? nullptr : platform::open_library(file);
  if (library == nullptr)
    fail<InputError>("ONNX Runtime cannot be loaded from PIXMOOR_ONNXRUNTIME={}: {}", named,
                     file.empty() ? "the folder has no " + usual_name() : platform::library_error());
  return library;
}

void* open_installed() {
  // pip puts ONNX Runtime's package beside pixmoor's.
  const fs::path own = platform::own_folder();
  const std::string wheel = own.filename() == "pixmoor" ? library_in(own / "../onnxruntime/capi") : "";
  void* library = platform::open_library(wheel.empty() ? usual_name() : wheel);
  if (library == nullptr)
    fail<InputError>(
        "ONNX Runtime was not found ({}); install it, or name its library in PIXMOOR_ONNXRUNTIME",
        platform::library_error());
  return library;
}

Runtime load() {
  // Recent releases would otherwise report their use over the internet.
  if (!platform::variable("ORT_DISABLE_TELEMETRY")) platform::set_variable("ORT_DISABLE_TELEMETRY", "1");
  const std::string named(environment("PIXMOOR_ONNXRUNTIME"));
  void* library = named.empty() ? open_installed() : open_named(named);
  const auto entry =
      reinterpret_cast<decltype(&OrtGetApiBase)>(platform::find_symbol(library, "OrtGetApiBase"));
  if (entry == nullptr) fail<InputError>("{} is not ONNX Runtime", named.empty() ? usual_name() : named);

  Runtime loaded{.api = entry()->GetApi(api_version), .version = entry()->GetVersionString()};
  if (loaded.api == nullptr)
    fail<InputError>("ONNX Runtime {} is too old; it must be 1.{} or later", loaded.version, api_version);
  // Errors come back as statuses, so its log would only repeat them.
  if (OrtStatus* status = loaded.api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "pixmoor", &loaded.environment)) {
    const std::string cause = loaded.api->GetErrorMessage(status);
    loaded.api->ReleaseStatus(status);
    fail<InputError>("ONNX Runtime {} did not start: {}", loaded.version, cause);
  }
  return loaded;
}

}  // namespace

const Runtime& runtime() {
  static const Runtime loaded = load();
  return loaded;
}

void check(OrtStatus* status) {
  if (status == nullptr) return;
  const Owned<OrtStatus> owned(status, api().ReleaseStatus);
  std::string message = api().GetErrorMessage(status);
  std::ranges::replace(message, '\n', ' ');
  message.erase(message.find_last_not_of(' ') + 1);
  throw InputError(message);
}

}  // namespace onnx

std::vector<std::string> installed_providers() {
  char** names = nullptr;
  int count = 0;
  onnx::check(onnx::api().GetAvailableProviders(&names, &count));
  const std::vector<std::string> all(names, names + count);
  onnx::check(onnx::api().ReleaseAvailableProviders(names, count));

  std::vector<std::string> providers;
  if (std::ranges::count(all, "TensorrtExecutionProvider") > 0) providers.emplace_back("tensorrt");
  if (std::ranges::count(all, "CUDAExecutionProvider") > 0) providers.emplace_back("cuda");
  providers.emplace_back("cpu");
  return providers;
}

std::string describe_network_runtime() try {
  return fmt::format("ONNX Runtime {}, for {}", onnx::runtime().version,
                     fmt::join(installed_providers(), ", "));
} catch (const Error& error) {
  return error.what();
}

}  // namespace pixmoor
