// Takes the place of the onnx_* files in a build without ONNX Runtime's headers.
#include "pixmoor/error.h"
#include "video/network/model_session.h"

namespace pixmoor {
namespace {

constexpr const char* absence =
    "this pixmoor was built without ONNX Runtime's headers; install them, and build it again";

}  // namespace

std::vector<std::string> installed_providers() { throw InputError(absence); }

std::unique_ptr<ModelSession> open_session(const Stream& /*stream*/, const std::filesystem::path& /*model*/,
                                           const std::string& /*provider*/, int /*threads*/) {
  throw InputError(absence);
}

std::string describe_network_runtime() { return absence; }

}  // namespace pixmoor
