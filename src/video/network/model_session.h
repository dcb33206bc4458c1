// A loaded model. onnx_session.cpp implements it, or no_session.cpp in a build without ONNX Runtime.
#pragma once

#include <span>

#include "pixmoor/network_stage.h"

namespace pixmoor {

/// A model's only input.
struct ModelInput {
  std::vector<std::int64_t> shape;  ///< Negative where the model leaves it open.
  ElementType type = ElementType::f32;
};

class ModelSession {
 public:
  virtual ~ModelSession() = default;

  virtual const ModelInput& input() const = 0;
  /// Runs the model on a packed tensor, after the work on the session's stream, and waits for the outputs.
  virtual std::vector<NetworkOutput> run(const DeviceArray& tensor, std::span<const std::int64_t> shape) = 0;
  /// Makes a run on another thread fail soon, and all later ones.
  virtual void cancel() noexcept = 0;
};

/// Those of "tensorrt", "cuda" and "cpu" that the runtime has, in that order. Throws if there is no runtime.
std::vector<std::string> installed_providers();

/// `stream` is on CUDA, unless the provider is "cpu". Errors give the cause, but not the file's name.
std::unique_ptr<ModelSession> open_session(const Stream& stream, const std::filesystem::path& model,
                                           const std::string& provider, int threads);

}  // namespace pixmoor
