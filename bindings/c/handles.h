// The table that maps the C API's handles to the C++ objects behind them.
#pragma once

#include <memory>
#include <mutex>
#include <typeindex>

#include "base/fail.h"
#include "pixmoor/c_api.h"
#include "pixmoor/device_array.h"

namespace pixmoor {
class Features;
class Matches;
}  // namespace pixmoor

namespace pixmoor::c {

class HandleError : public Error {
  using Error::Error;
};

void* add_handle(std::shared_ptr<void> object, std::type_index kind);
/// Returns the handle's object. Throws a HandleError that names the argument if the handle is invalid.
std::shared_ptr<void> find_handle(const void* handle, std::type_index kind, const char* name);
void remove_handle(const void* handle);

/// Specialised with the `Object` that a type of handle stands for.
template <class Handle>
struct Kind;

template <class Handle>
using ObjectOf = typename Kind<Handle>::Object;

/// Returns a shared pointer, so that the object stays alive even if another thread releases the handle.
template <class Handle>
std::shared_ptr<ObjectOf<Handle>> find(Handle handle, const char* name) {
  return std::static_pointer_cast<ObjectOf<Handle>>(find_handle(handle, typeid(Handle), name));
}

template <class Handle, class... Arguments>
void create(Handle& handle, Arguments&&... arguments) {
  handle = static_cast<Handle>(
      add_handle(std::make_shared<ObjectOf<Handle>>(std::forward<Arguments>(arguments)...), typeid(Handle)));
}

/// An object that threads use in turn.
template <class Object>
struct Shared {
  explicit Shared(Object made) : object(std::move(made)) {}

  Object object;
  std::recursive_mutex mutex;  // Recursive, since a callback may call the API again.
};

/// Returns `body(object)`, with a Shared object locked.
template <class Handle, class Body>
auto with_locked(Handle handle, const char* name, const Body& body) {
  const auto shared = find(handle, name);
  const std::scoped_lock lock(shared->mutex);
  return body(shared->object);
}

template <>
struct Kind<pixmoor_device> {
  using Object = Device;
};
template <>
struct Kind<pixmoor_stream> {
  using Object = Shared<Stream>;
};
template <>
struct Kind<pixmoor_array> {
  using Object = DeviceArray;
};
template <>
struct Kind<pixmoor_features> {
  using Object = Features;
};
template <>
struct Kind<pixmoor_matches> {
  using Object = Matches;
};

}  // namespace pixmoor::c
