#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "backends/cuda/cuda_api.h"
#include "backends/drivers.h"

namespace pixmoor::backend::cuda {
namespace {

/// Makes a context current, and gives the caller's own back afterwards.
class Current {
 public:
  explicit Current(CUcontext context) : pushed_(api().cuCtxPushCurrent(context) == CUDA_SUCCESS) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    CUcontext popped = nullptr;
    if (pushed_) api().cuCtxPopCurrent(&popped);
  }

 private:
  bool pushed_;  // if not, the next driver call reports the cause
};

/// A card's primary context, and the kernels loaded into it.
class Gpu {
 public:
  explicit Gpu(int index) {
    CUdevice device = 0;
    check(api().cuDeviceGet(&device, index), "open the device");
    check(api().cuDevicePrimaryCtxRetain(&context_, device), "open the device");
    cleanup_.add([device] { api().cuDevicePrimaryCtxRelease(device); });
  }

  Current enter() const { return Current(context_); }

  /// Arranges for `destroy(handle)` to be called in this context.
  template <class Handle>
  void destroy_later(Cleanup& cleanup, CUresult (*destroy)(Handle), Handle handle) const {
    cleanup.add([context = context_, destroy, handle] {
      const Current current(context);
      destroy(handle);
    });
  }

  CUfunction function(const KernelCode& code) {
    const std::scoped_lock lock(mutex_);
    CUfunction& function = functions_[&code];
    if (function != nullptr) return function;
    const std::string action = fmt::format("load kernel {}", code.name);
    CUmodule& module = modules_[code.cuda_fatbin.data()];
    if (module == nullptr) {
      check(api().cuModuleLoadData(&module, code.cuda_fatbin.data()), action);
      destroy_later(cleanup_, api().cuModuleUnload, module);
    }
    check(api().cuModuleGetFunction(&function, module, code.name), action);
    return function;
  }

 private:
  CUcontext context_ = nullptr;
  std::mutex mutex_;
  std::unordered_map<const char*, CUmodule> modules_;
  std::unordered_map<const KernelCode*, CUfunction> functions_;
  Cleanup cleanup_;
};

/// Keeps the context alive for as long as the handles in `cleanup`.
struct OnGpu {
  explicit OnGpu(std::shared_ptr<Gpu> owner) : gpu(std::move(owner)) {}
  std::shared_ptr<Gpu> gpu;
  Cleanup cleanup;
};

class CudaMemory final : public Memory, OnGpu {
 public:
  CudaMemory(const std::shared_ptr<Gpu>& owner, std::size_t bytes, bool pinned) : OnGpu(owner) {
    const Current current = gpu->enter();
    const std::string action = fmt::format("allocate {} MiB", bytes >> 20);
    if (pinned) {
      void* memory = nullptr;
      check(api().cuMemHostAlloc(&memory, bytes, 0), action);
      gpu->destroy_later(cleanup, api().cuMemFreeHost, memory);
      host = static_cast<std::byte*>(memory);
      address = reinterpret_cast<std::uintptr_t>(memory);  // addresses are unified
    } else {
      CUdeviceptr memory = 0;
      check(api().cuMemAlloc(&memory, bytes), action);
      gpu->destroy_later(cleanup, api().cuMemFree, memory);
      address = memory;
    }
  }
};

class CudaTexture final : public Texture, OnGpu {
 public:
  CudaTexture(const std::shared_ptr<Gpu>& owner, const TextureShape& size) : OnGpu(owner), shape(size) {
    const Current current = gpu->enter();
    CUDA_ARRAY3D_DESCRIPTOR layout{};
    layout.Width = shape.slice.width;
    layout.Height = shape.slice.height;
    layout.Depth = shape.depth;
    layout.NumChannels = shape.slice.channels;
    layout.Format =
        by_element_type(shape, CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16, CU_AD_FORMAT_FLOAT);
    check(api().cuArray3DCreate(&array, &layout), "create a sampled image");
    gpu->destroy_later(cleanup, api().cuArrayDestroy, array);

    CUDA_RESOURCE_DESC resource{};
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array;
    CUDA_TEXTURE_DESC sampling{};
    std::ranges::fill(sampling.addressMode, CU_TR_ADDRESS_MODE_CLAMP);
    sampling.filterMode = CU_TR_FILTER_MODE_LINEAR;
    check(api().cuTexObjectCreate(&object, &resource, &sampling, nullptr), "create a sampled image");
    gpu->destroy_later(cleanup, api().cuTexObjectDestroy, object);
  }

  TextureShape shape;
  CUarray array = nullptr;
  CUtexObject object = 0;
};

class CudaMarker final : public Marker, OnGpu {
 public:
  CudaMarker(const std::shared_ptr<Gpu>& owner, CUstream stream) : OnGpu(owner) {
    const Current current = gpu->enter();
    check(api().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "create an event");
    gpu->destroy_later(cleanup, api().cuEventDestroy, event);
    check(api().cuEventRecord(event, stream), "record an event");
  }

  bool reached() override {
    const Current current = gpu->enter();
    const CUresult result = api().cuEventQuery(event);
    if (result == CUDA_ERROR_NOT_READY) return false;
    check(result, "finish its work");
    return true;
  }

  void wait() override {
    const Current current = gpu->enter();
    check(api().cuEventSynchronize(event), "finish its work");
  }

  CUevent event = nullptr;
};

class CudaQueue final : public Queue, OnGpu {
 public:
  explicit CudaQueue(const std::shared_ptr<Gpu>& owner) : OnGpu(owner) {
    const Current current = gpu->enter();
    check(api().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "create a stream");
    gpu->destroy_later(cleanup, api().cuStreamDestroy, stream_);
  }

  void launch(const Launch& launch) override {
    const Current current = gpu->enter();
    PackedArguments arguments(launch.buffers);
    for (const Texture* texture : launch.textures) {
      arguments.append(static_cast<const CudaTexture*>(texture)->object);
    }
    arguments.append(launch.values);
    std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, arguments.bytes.data(),
                               CU_LAUNCH_PARAM_BUFFER_SIZE, &arguments.size, CU_LAUNCH_PARAM_END};
    const KernelCode& code = launch.code;
    const CUresult result =
        api().cuLaunchKernel(gpu->function(code), launch.grid.x, launch.grid.y, launch.grid.z,
                             code.group_width, code.group_height, 1, 0, stream_, nullptr, extra.data());
    if (result != CUDA_SUCCESS) check(result, fmt::format("launch kernel {}", code.name));
  }

  void copy(const Rows& source, const Rows& target, std::size_t row_bytes, std::size_t rows) override {
    const Current current = gpu->enter();
    const CUdeviceptr from = source.memory->address + source.offset;
    const CUdeviceptr to = target.memory->address + target.offset;
    if (is_contiguous(source, target, row_bytes, rows)) {
      check(api().cuMemcpyAsync(to, from, row_bytes * rows, stream_), "copy memory");
      return;
    }
    CUDA_MEMCPY2D rectangle{};
    rectangle.srcMemoryType = rectangle.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    rectangle.srcDevice = from;
    rectangle.srcPitch = source.pitch;
    rectangle.dstDevice = to;
    rectangle.dstPitch = target.pitch;
    rectangle.WidthInBytes = row_bytes;
    rectangle.Height = rows;
    check(api().cuMemcpy2DAsync(&rectangle, stream_), "copy rows");
  }

  void clear(const Range& range) override {
    const Current current = gpu->enter();
    check(api().cuMemsetD32Async(range.memory->address + range.offset, 0, range.bytes / 4, stream_),
          "clear memory");
  }

  void fill_texture(const Rows& source, const Texture& target) override {
    const Current current = gpu->enter();
    const auto& texture = static_cast<const CudaTexture&>(target);
    CUDA_MEMCPY3D box{};
    box.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    box.srcDevice = source.memory->address + source.offset;
    box.srcPitch = source.pitch;
    box.WidthInBytes = texture.shape.slice.row_bytes();
    box.srcHeight = box.Height = texture.shape.slice.height;
    box.Depth = std::max(1, texture.shape.depth);
    box.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    box.dstArray = texture.array;
    check(api().cuMemcpy3DAsync(&box, stream_), "fill a sampled image");
  }

  std::shared_ptr<Marker> mark() override { return std::make_shared<CudaMarker>(gpu, stream_); }

  void wait_for(const std::shared_ptr<Marker>& marker) override {
    const Current current = gpu->enter();
    check(api().cuStreamWaitEvent(stream_, static_cast<CudaMarker&>(*marker).event, 0), "order two streams");
  }

 private:
  CUstream stream_ = nullptr;
};

class CudaContext final : public Context {
 public:
  explicit CudaContext(int index) : gpu_(std::make_shared<Gpu>(index)) {}

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    return std::make_unique<CudaMemory>(gpu_, bytes, false);
  }
  std::unique_ptr<Memory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<CudaMemory>(gpu_, bytes, true);
  }
  std::unique_ptr<Texture> create_texture(const TextureShape& shape) override {
    return std::make_unique<CudaTexture>(gpu_, shape);
  }
  std::unique_ptr<Queue> create_queue() override { return std::make_unique<CudaQueue>(gpu_); }

 private:
  std::shared_ptr<Gpu> gpu_;
};

}  // namespace

std::unique_ptr<Context> open(int index) { return std::make_unique<CudaContext>(index); }

}  // namespace pixmoor::backend::cuda
