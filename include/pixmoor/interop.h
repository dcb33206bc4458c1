// Sharing contexts and memory with other GPU code. docs/interop.md has the rules of ordering and ownership.
#pragma once

#include <memory>

#include "pixmoor/device_array.h"
#include "pixmoor/export.h"
#include "pixmoor/native.h"

namespace pixmoor {

/// Works in the caller's context, which must outlive the Device and its arrays.
PIXMOOR_API Device adopt_device(const NativeContext& context);

// Each accessor throws InputError for an object of another back end. None makes the host wait.

PIXMOOR_API CUctx_st* cuda_context(const Device& device);
PIXMOOR_API CUstream_st* cuda_stream(const Stream& stream);

PIXMOOR_API OpenClContext opencl_context(const Device& device);
PIXMOOR_API _cl_command_queue* opencl_queue(const Stream& stream);
PIXMOOR_API OpenClBuffer opencl_buffer(const DeviceArray& array);

PIXMOOR_API VulkanDevice vulkan_device(const Device& device);
/// Submits the stream's work so far, and returns the point at which it ends. Never signal that semaphore.
PIXMOOR_API VulkanQueue vulkan_queue(const Stream& stream);
PIXMOOR_API VulkanBuffer vulkan_buffer(const DeviceArray& array);

/// An array over the caller's device memory. A pitch of 0 means packed rows. `owner` is dropped once the
/// array is gone and its work is done; without one, keep the memory until then.
PIXMOOR_API DeviceArray view(const Device& device, const NativeBuffer& buffer, const Shape& shape,
                             std::size_t pitch = 0, std::shared_ptr<const void> owner = {});

/// An array over host memory. Making one pins the memory, which takes longer than an upload, so keep it.
PIXMOOR_API DeviceArray view(const Device& device, const Image& image);

/// One allocation as two APIs see it. pixmoor orders the uses of one array against those of the other.
struct SharedArray {
  DeviceArray vulkan;
  DeviceArray cuda;
};

/// The two devices must be the same card.
PIXMOOR_API SharedArray allocate_shared(const Device& vulkan, const Device& cuda, const Shape& shape,
                                        std::size_t pitch = 0);

}  // namespace pixmoor
