// Helpers that check arguments from C, and turn C++ results and exceptions into handles and status codes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "handles.h"
#include "runtime/shape.h"

namespace pixmoor::c {

class Cancelled : public Error {
  using Error::Error;
};

/// Returns the status for the current exception, and stores its message for pixmoor_last_error(). Call it in
/// a catch block.
pixmoor_status status_of_exception() noexcept;

template <class Body>
pixmoor_status guarded(const Body& body) noexcept {
  try {
    body();
    return PIXMOOR_OK;
  } catch (...) {
    return status_of_exception();
  }
}

/// Calls `body` with the stream locked, so that threads can share a stream handle.
template <class Body>
void with_stream(pixmoor_stream handle, const Body& body) {
  with_locked(handle, "stream", body);
}

template <class Body>
pixmoor_status guarded_on(pixmoor_stream handle, const Body& body) noexcept {
  return guarded([&] { with_stream(handle, body); });
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail<InputError>("{} is NULL", name);
  return *pointer;
}

inline const char* text(const char* given, const char* name) { return &required(given, name); }

/// Stores a new handle to the result of `make` in `*handle`, or NULL if that fails.
template <class Handle, class Make>
pixmoor_status make_handle(Handle* handle, const Make& make) noexcept {
  return guarded([&] {
    required(handle, "the place for the result") = nullptr;
    create(*handle, make());
  });
}

template <class Handle, class Make>
pixmoor_status make_handle(pixmoor_stream stream, Handle* handle, const Make& make) noexcept {
  return guarded([&] {
    required(handle, "the place for the result") = nullptr;
    with_stream(stream, [&](Stream& on) { create(*handle, make(on)); });
  });
}

/// Calls `write(stream, target)`. The target is `*result` if that is an array. If it is NULL, the operator
/// allocates the output, and `*result` receives its handle.
template <class Write>
pixmoor_status run_operator(pixmoor_stream stream, pixmoor_array* result, const Write& write) noexcept {
  return guarded_on(stream, [&](Stream& on) {
    if (required(result, "result") != nullptr) {
      const auto target = find(*result, "*result");
      // An operator treats an empty target as absent and allocates, so the shape must be checked here too.
      require_shape(target->shape(), write(on, *target).shape(), "*result");
    } else {
      create(*result, write(on, DeviceArray()));
    }
  });
}

/// The same for an operator with a source: calls `write(stream, source, target)`.
template <class Write>
pixmoor_status run_operator(pixmoor_stream stream, pixmoor_array source, pixmoor_array* result,
                            const Write& write) noexcept {
  return run_operator(stream, result, [&](Stream& on, const DeviceArray& target) {
    return write(on, *find(source, "source"), target);
  });
}

/// Gives each object a new handle. After a failure, all the handles are NULL.
template <class Handle, class Make>
void make_handles(std::span<Handle> handles, const Make& make) {
  std::ranges::fill(handles, nullptr);
  try {
    auto objects = make();
    for (std::size_t i = 0; i < handles.size(); ++i) create(handles[i], std::move(objects.at(i)));
  } catch (...) {
    for (Handle& handle : handles) pixmoor_release(std::exchange(handle, nullptr));
    throw;
  }
}

template <class Enum>
Enum choice(int value, Enum last, const char* name) {
  if (value < 0 || value > static_cast<int>(last))
    fail<InputError>("{} is {}; expected 0 to {}", name, value, static_cast<int>(last));
  return static_cast<Enum>(value);
}

template <class List>
auto& element(List&& list, int index, const char* name) {
  if (index < 0 || index >= std::ssize(list)) fail<InputError>("no {} {} among {}", name, index, list.size());
  return list[index];
}

template <class T>
std::span<T> list_of(T* first, int count, const char* name) {
  if (count < 0) fail<InputError>("the length of {} is {}", name, count);
  return {count > 0 ? &required(first, name) : nullptr, static_cast<std::size_t>(count)};
}

/// Copies the objects of a list of handles.
template <class Handle>
std::vector<ObjectOf<Handle>> objects_of(const Handle* first, int count, const char* name) {
  std::vector<ObjectOf<Handle>> objects;
  for (Handle handle : list_of(first, count, name)) objects.push_back(*find(handle, name));
  return objects;
}

/// Writes as much of a list as fits, and its whole length. The two types have the same layout.
template <class Ours, class Theirs>
void copy_out(const std::vector<Ours>& found, std::span<Theirs> target, int32_t* count) {
  required(count, "count") = static_cast<int32_t>(found.size());
  std::ranges::transform(std::span(found).first(std::min(found.size(), target.size())), target.begin(),
                         [](const Ours& one) { return std::bit_cast<Theirs>(one); });
}

template <std::size_t length>
std::array<double, length> numbers(const double* first, const char* name) {
  std::array<double, length> values{};
  std::copy_n(&required(first, name), length, values.begin());
  return values;
}

inline std::optional<double> optional_of(const pixmoor_optional& given) {
  return given.is_set != 0 ? std::optional(given.value) : std::nullopt;
}

/// Wraps the caller's pixels, which must not be stored bottom up.
Image image_over(const pixmoor_pixels& pixels);

/// Returns how many bytes the caller's struct shares with ours, since the two may be from different releases.
template <class Struct>
std::size_t known_size(const Struct* given, const char* name) {
  const std::uint32_t size = required(given, name).size;
  if (size <= sizeof size || size > sizeof(Struct))
    fail<InputError>("{}.size is {}; expected its sizeof, {}", name, size, sizeof(Struct));
  return size;
}

template <class Options>
Options options_or(const Options* given, Options defaults, const char* name = "options") {
  if (given != nullptr) std::memcpy(&defaults, given, known_size(given, name));
  return defaults;
}

/// The same for a struct that must be given.
template <class Struct>
Struct completed(const Struct* given, Struct defaults, const char* name) {
  return options_or(&required(given, name), defaults, name);
}

template <class Info>
void fill_info(Info* target, Info info) {
  info.size = known_size(target, "info");
  std::memcpy(target, &info, info.size);
}

}  // namespace pixmoor::c
