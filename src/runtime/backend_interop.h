// What a GPU back end does with the caller's handles. Each is of the back end's own API, and may be null or
// of another context, which is an InputError.
#pragma once

#include <array>

#include "runtime/backend.h"

namespace pixmoor::backend {

/// The caller's stream or queue, which may be destroyed once the call that named it has returned.
class ForeignStream : public Resource {
 public:
  /// Call during that call, to hold the stream's later work back.
  virtual void wait_for(const std::shared_ptr<Marker>& marker) = 0;
  /// Call during that call, for the end of the caller's work.
  virtual std::shared_ptr<Marker> mark() = 0;
  /// Call at any time, for a point no earlier than the end of the caller's work.
  virtual std::shared_ptr<Marker> mark_later() { return mark(); }
  /// Call to put commands of our own on it, for as long as the caller keeps it.
  virtual std::unique_ptr<Queue> open_queue() = 0;
  /// True if the points of `this` lie no earlier than those of `earlier`.
  virtual bool supersedes(const ForeignStream& earlier) const = 0;
  /// True if it is known that no work of the caller's is left.
  virtual bool finished() { return false; }
  /// True if the handle means another stream on each thread.
  virtual bool differs_by_thread() const { return false; }
};

struct View {
  std::unique_ptr<Memory> memory;
  std::size_t offset = 0;
  bool pins_host = false;  ///< If so, destroy `memory` before the host memory is freed.
};

/// File descriptors that a successful import takes over, leaving -1.
struct SharedHandles : Resource {
  ~SharedHandles() override;

  int memory = -1;
  int semaphore = -1;
  std::size_t bytes = 0;
  std::array<std::uint8_t, 16> device_uuid{};
};

/// Memory that two APIs take turns on, by the values of a timeline semaphore. The importer has it first.
class SharedMemory : public Resource {
 public:
  virtual const Memory& memory() const = 0;
  /// Call to give it up after the queue's commands so far.
  virtual void release(Queue& queue, std::uint64_t turn) = 0;
  /// Call to hold the queue's later commands back until the other side has given it up.
  virtual void acquire(Queue& queue, std::uint64_t turn) = 0;
};

class JpegDecoder;

class Interop : public Resource {
 public:
  virtual NativeContext native_context() = 0;
  /// The number by which other libraries know the device.
  virtual int ordinal() { return 0; }
  virtual NativeBuffer native_buffer(const Memory& memory, std::size_t offset) = 0;
  virtual std::shared_ptr<ForeignStream> attach(const NativeStream& stream) = 0;
  /// Call for the end of the work on all of the context's streams. Null if the API cannot tell.
  virtual std::shared_ptr<Marker> mark_all_streams() { return nullptr; }

  virtual View view(const NativeBuffer& buffer, std::size_t bytes) = 0;
  virtual View view_host(std::byte* host, std::size_t bytes) = 0;
  /// Vulkan allocates `handles.bytes` and fills the rest in; CUDA imports them.
  virtual std::unique_ptr<SharedMemory> share(SharedHandles& /*handles*/) { return nullptr; }
  /// Null unless the card has one and its vendor's library is installed.
  virtual std::shared_ptr<JpegDecoder> create_jpeg_decoder() { return nullptr; }
};

}  // namespace pixmoor::backend
