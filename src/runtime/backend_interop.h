// The interface through which a GPU back end uses the caller's native handles. A handle is always of the back
// end's own API, but it may be null or belong to another context, which is an InputError.
#pragma once

#include <array>

#include "runtime/backend.h"

namespace pixmoor::backend {

/// The caller's native stream or queue. The caller may destroy it as soon as the public function that it was
/// passed to has returned, so some methods may be called only until then.
class ForeignStream : public Resource {
 public:
  /// Makes the stream's later work wait for the marker. Call only before that function returns.
  virtual void wait_for(const std::shared_ptr<Marker>& marker) = 0;
  /// Marks the end of the caller's work so far. Call only before that function returns.
  virtual std::shared_ptr<Marker> mark() = 0;
  /// Marks a point no earlier than the end of the caller's work. Call at any time.
  virtual std::shared_ptr<Marker> mark_later() { return mark(); }
  /// Returns a queue for putting our own commands on the stream. It is valid while the caller keeps the
  /// stream.
  virtual std::unique_ptr<Queue> open_queue() = 0;
  /// True if this stream's markers never come before those of `earlier`, so that `earlier` need not be
  /// tracked.
  virtual bool supersedes(const ForeignStream& earlier) const = 0;
  /// True if it is known that no work of the caller's is left.
  virtual bool finished() { return false; }
  /// True if the handle means a different stream on each thread, as CUDA's per-thread default stream does.
  virtual bool differs_by_thread() const { return false; }
};

/// The caller's memory, wrapped without a copy.
struct View {
  std::unique_ptr<Memory> memory;
  std::size_t offset = 0;
  bool pins_host = false;  ///< If true, `memory` must be destroyed before the host memory is freed.
};

/// The file descriptors that Vulkan exports and CUDA imports, or on Windows the NT handles, of which 32 bits
/// count. An import that takes one over sets it to -1.
struct SharedHandles : Resource {
  ~SharedHandles() override;

  int memory = -1;
  int semaphore = -1;
  std::size_t bytes = 0;
  std::array<std::uint8_t, 16> device_uuid{};
};

/// Memory that two APIs take turns to own, ordered by a timeline semaphore whose value is the number of the
/// turn. The importer owns it first.
class SharedMemory : public Resource {
 public:
  virtual const Memory& memory() const = 0;
  /// Call to give up ownership after the queue's commands so far.
  virtual void release(Queue& queue, std::uint64_t turn) = 0;
  /// Call to make the queue's later commands wait until the other API has given up ownership.
  virtual void acquire(Queue& queue, std::uint64_t turn) = 0;
};

class Interop : public Resource {
 public:
  virtual NativeContext native_context() = 0;
  /// The number by which other libraries know the device.
  virtual int ordinal() { return 0; }
  virtual NativeBuffer native_buffer(const Memory& memory, std::size_t offset) = 0;
  virtual std::shared_ptr<ForeignStream> attach(const NativeStream& stream) = 0;
  /// Call to mark the end of the work on all of the context's streams. Returns null if the API cannot.
  virtual std::shared_ptr<Marker> mark_all_streams() { return nullptr; }

  virtual View view(const NativeBuffer& buffer, std::size_t bytes) = 0;
  virtual View view_host(std::byte* host, std::size_t bytes) = 0;
  /// On Vulkan, allocates `handles.bytes` and fills in the other fields. On CUDA, imports the handles.
  virtual std::unique_ptr<SharedMemory> share(SharedHandles& /*handles*/) { return nullptr; }
};

}  // namespace pixmoor::backend
