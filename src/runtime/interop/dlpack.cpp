// Import and export of arrays as DLPack 1.x tensors, without a copy.
#include "pixmoor/dlpack.h"

#include <algorithm>
#include <array>
#include <limits>

#include "base/process_exit.h"
#include "pixmoor/interop.h"
#include "runtime/interop/dlpack_abi.h"
#include "runtime/state.h"

namespace pixmoor {
namespace {

using dlpack::Place;
using dlpack::types;
using runtime::Access;

struct Export : backend::Resource {
  // DLPack does not say when the consumer's kernels end, or which streams they ran on. So the memory's next
  // writer waits for the consumer's stream and, where the API can mark them, for all of the context's
  // streams.
  ~Export() override {
    const DeviceBytes bytes = bytes_of(array);
    if (!bytes.block) return;
    runtime::DeviceState& state = Access::state(array.device());
    runtime::unless_exiting([&] {
      if (consumer) bytes.block->locked().accessors.add(consumer);
      backend::Interop* interop = state.context->interop();
      if (auto end = interop != nullptr ? interop->mark_all_streams() : nullptr) {
        bytes.block->locked().accessors.add(std::make_shared<runtime::Timeline>(std::move(end)));
      }
    });
  }

  DeviceArray array;
  std::shared_ptr<runtime::Accessor> consumer;
  std::array<std::int64_t, 3> sizes{};
  std::array<std::int64_t, 3> strides{};
  dlpack::Tensor tensor{};
};

void describe_memory(const DeviceArray& array, dlpack::Tensor& tensor) {
  const Device& device = array.device();
  switch (device.info().api) {
    case Api::vulkan:
      fail<InputError>(
          "DLPack has no agreed form for Vulkan memory; use allocate_shared, and export its CUDA array");
    case Api::opencl: {
      const OpenClBuffer buffer = opencl_buffer(array);
      tensor.place = Place::opencl;
      tensor.data = buffer.buffer;
      tensor.byte_offset = buffer.offset;
      break;
    }
    default:
      tensor.place = device.info().api == Api::cuda ? Place::cuda : Place::cpu;
      tensor.data = array.device_pointer();
  }
  if (backend::Interop* interop = Access::state(device).context->interop())
    tensor.device_index = interop->ordinal();
}

struct Layout {
  Shape shape;
  std::size_t pitch;
};

Layout layout_of(const dlpack::Tensor& tensor) {
  const auto type = std::ranges::find(types, tensor.type);
  if (type == types.end()) {
    fail<InputError>("the tensor's type (code {}, {} bits, {} lanes) is not u8, u16, i16, i32, f16 or f32",
                     static_cast<int>(tensor.type.number), tensor.type.bits, tensor.type.lanes);
  }
  if (tensor.dimensions < 1 || tensor.dimensions > 3) {
    fail<InputError>("the tensor has {} dimensions; expected 1, 2 or 3", tensor.dimensions);
  }
  if (tensor.sizes == nullptr) fail<InputError>("the tensor has no sizes");
  // The axes are rows, columns and channels. The stride of an axis of size 1 is ignored.
  std::array<int, 3> sizes{1, 1, 1};
  const int first = tensor.dimensions == 1 ? 1 : 0;
  for (int axis = 0; axis < tensor.dimensions; ++axis) {
    if (tensor.sizes[axis] < 0 || tensor.sizes[axis] > std::numeric_limits<int>::max()) {
      fail<InputError>("the tensor's axis {} has a size of {}", axis, tensor.sizes[axis]);
    }
    sizes[first + axis] = static_cast<int>(tensor.sizes[axis]);
  }
  const Shape shape{sizes[1], sizes[0], sizes[2], static_cast<ElementType>(type - types.begin())};
  const std::array<std::int64_t, 3> packed{std::int64_t{sizes[1]} * sizes[2], sizes[2], 1};
  std::array<std::int64_t, 3> strides = packed;
  for (int axis = 0; axis < tensor.dimensions && tensor.strides != nullptr && !shape.empty(); ++axis) {
    if (sizes[first + axis] > 1) strides[first + axis] = tensor.strides[axis];
  }
  if (strides[0] < packed[0] || strides[0] > std::int64_t{1} << 48 || strides[1] != packed[1] ||
      strides[2] != 1) {
    fail<InputError>("the tensor's strides ({}, {}, {}) are not those of contiguous rows, in rising order",
                     strides[0], strides[1], strides[2]);
  }
  return {shape, checked_pitch(shape, strides[0] * element_bytes(shape.type))};
}

DeviceArray view_tensor(const Device& device, const dlpack::Tensor& tensor,
                        const std::shared_ptr<const void>& owner) {
  const auto [shape, pitch] = layout_of(tensor);
  const bool read_only = (tensor.flags & dlpack::read_only_flag) != 0;
  std::byte* first =
      tensor.data != nullptr ? static_cast<std::byte*>(tensor.data) + tensor.byte_offset : nullptr;
  NativeBuffer buffer;
  switch (tensor.place) {
    case Place::cpu:
    case Place::cuda_host: {
      const Image image = Image::wrap(first, shape, pitch, owner);
      if (shape.empty()) return view(device, image);
      require_aligned(reinterpret_cast<std::uintptr_t>(first), shape);
      return Access::array(runtime::view_host(device, image, read_only), shape, pitch);
    }
    case Place::cuda:
    case Place::cuda_managed:
      buffer = CudaPointer{first};
      break;
    case Place::opencl:
      buffer = OpenClBuffer{static_cast<_cl_mem*>(tensor.data), tensor.byte_offset};
      break;
    default:
      fail<InputError>("the tensor's device type {} is not the CPU, CUDA or OpenCL",
                       static_cast<int>(tensor.place));
  }
  DeviceArray array = view(device, buffer, shape, pitch, owner);
  if (!shape.empty()) bytes_of(array).block->read_only = read_only;
  return array;
}

}  // namespace

DLManagedTensorVersioned* to_dlpack(const DeviceArray& array, const StreamOrQueue& consumer, Usage usage) {
  auto exported = std::make_unique<Export>();
  dlpack::Tensor& tensor = exported->tensor;
  tensor.place = Place::cpu;
  const DeviceBytes bytes = bytes_of(array);
  const bool writes = usage == Usage::write && !(bytes.block && bytes.block->read_only);
  if (bytes.block) {
    describe_memory(array, tensor);
    exported->consumer = runtime::hand_over(bytes, consumer, writes);
  }
  const Shape& shape = array.shape();
  exported->array = array;
  exported->sizes = {shape.height, shape.width, shape.channels};
  exported->strides = {static_cast<std::int64_t>(array.pitch() / element_bytes(shape.type)), shape.channels,
                       1};
  tensor.major = dlpack::major_version;
  tensor.flags = writes ? 0 : dlpack::read_only_flag;
  tensor.dimensions = shape.channels == 1 ? 2 : 3;
  tensor.type = types.at(static_cast<std::size_t>(shape.type));
  tensor.sizes = exported->sizes.data();
  tensor.strides = exported->strides.data();
  tensor.deleter = [](dlpack::Tensor* self) { delete static_cast<Export*>(self->manager); };
  tensor.manager = exported.release();
  return reinterpret_cast<DLManagedTensorVersioned*>(&tensor);
}

DeviceArray from_dlpack(const Device& device, DLManagedTensorVersioned* tensor) {
  auto* given = reinterpret_cast<dlpack::Tensor*>(tensor);
  if (given == nullptr) fail<InputError>("the DLPack tensor is null");
  if (given->major != dlpack::major_version) {
    fail<InputError>("the tensor is of DLPack {}.{}; expected 1.x", given->major, given->minor);
  }
  struct Owner : backend::Resource {
    ~Owner() override {
      if (taken != nullptr && taken->deleter != nullptr) taken->deleter(taken);
    }
    dlpack::Tensor* taken = nullptr;
  };
  const auto owner = std::make_shared<Owner>();
  DeviceArray array = view_tensor(device, *given, owner);
  owner->taken = given;
  return array;
}

}  // namespace pixmoor
