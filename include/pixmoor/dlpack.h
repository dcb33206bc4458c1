// Arrays as DLPack 1.x tensors, on CUDA, OpenCL and the CPU. Include <dlpack/dlpack.h> to look inside one.
#pragma once

#include "pixmoor/device_array.h"
#include "pixmoor/export.h"

struct DLManagedTensorVersioned;

namespace pixmoor {

/// Hands the array to `consumer` as rows x columns, or rows x columns x channels. The tensor keeps the memory
/// until its deleter is called, and the memory is not reused before the consumer's work has ended.
/// Usage::read marks the tensor read-only.
PIXMOOR_API DLManagedTensorVersioned* to_dlpack(const DeviceArray& array, const StreamOrQueue& consumer,
                                                Usage usage = Usage::write);

/// Views a tensor of one, two or three dimensions whose rows are contiguous. Its deleter is called once the
/// array is gone and its work is done; if this throws, the tensor stays the caller's.
/// Order the producer's work first, with Stream::wait.
PIXMOOR_API DeviceArray from_dlpack(const Device& device, DLManagedTensorVersioned* tensor);

}  // namespace pixmoor
