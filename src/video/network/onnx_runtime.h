// Finds and loads ONNX Runtime, and wraps the habits of its C API.
#pragma once

#include <onnxruntime_c_api.h>

#include <memory>
#include <string>

namespace pixmoor::onnx {

struct Runtime {
  const OrtApi* api = nullptr;
  OrtEnv* environment = nullptr;
  std::string version;
};

/// Loads it on the first call that finds it, and never unloads it. Throws InputError with the remedy.
const Runtime& runtime();
inline const OrtApi& api() { return *runtime().api; }

/// Throws InputError with the status's message on one line, unless the status is null.
void check(OrtStatus* status);

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

/// Calls a function whose last argument receives a new object.
template <class Object, class Create, class... Arguments>
Owned<Object> make(void (*release)(Object*), Create create, Arguments... arguments) {
  Object* object = nullptr;
  check(create(arguments..., &object));
  return {object, release};
}

}  // namespace pixmoor::onnx
