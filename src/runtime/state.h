// What the public handles point to. Only the runtime includes this.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "pixmoor/device.h"
#include "pixmoor/device_array.h"
#include "runtime/buffer.h"
#include "runtime/memory_resource.h"
#include "runtime/staging.h"

namespace pixmoor::runtime {

class GuardedResource;
class Pool;

struct DeviceState {
  DeviceInfo info;
  std::atomic<std::uint64_t> to_device_bytes = 0;
  std::atomic<std::uint64_t> to_host_bytes = 0;
  std::atomic<std::uint64_t> host_waits = 0;
  std::unique_ptr<backend::Context> context;
  std::unique_ptr<TrackingResource> memory;
  // The resources inside `memory`.
  Pool* pool = nullptr;
  GuardedResource* guard = nullptr;
};

struct EventState {
  Device device;
  std::shared_ptr<backend::Marker> marker;
};

class StreamState : public backend::Resource {
 public:
  explicit StreamState(const Device& owner);
  ~StreamState() override;

  /// Orders this stream after the other users of `bytes`, and returns where they lie.
  backend::Range use(const DeviceBytes& bytes, bool writes) const;

  Device device;
  DeviceState& device_state;
  std::shared_ptr<Timeline> timeline;
  Staging staging;
  /// Textures are not pooled, so each stream keeps those it used until it has finished.
  std::set<std::shared_ptr<const backend::Texture>> textures_in_use;
};

/// The memory behind arrays and buffers. It returns to the pool with its last reference.
class Block : public backend::Resource {
 public:
  Block(const StreamState& stream, std::size_t bytes, std::source_location where);
  ~Block() override;

  Device device;
  std::mutex mutex;  // guards allocation.users
  Allocation allocation;
};

struct Access {
  static DeviceState& state(const Device& device) { return *device.state_; }
  static StreamState& state(const Stream& stream) { return *stream.state_; }
  static DeviceBytes bytes(const DeviceArray& array) {
    if (array.shape_.empty()) return {};
    return {array.block_, array.offset_, (array.height() - 1) * array.pitch_ + array.shape_.row_bytes()};
  }
};

}  // namespace pixmoor::runtime
