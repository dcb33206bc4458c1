// Interoperation with the caller's CUDA streams and pointers, and the import of memory from Vulkan.
#include "backends/cuda/cuda_interop.h"

#include <algorithm>

#include "backends/cuda/cuda_commands.h"

namespace pixmoor::backend::cuda {
namespace {

// Marks the end of the work on all of the context's streams. A driver that cannot do so blocks the host until
// that work is done, and the result is null.
std::shared_ptr<Marker> mark_context(const std::shared_ptr<Gpu>& gpu) {
  const ScopedContext current = gpu->enter();
  if (api().record_context == nullptr) {
    ++gpu->host_waits;
    check(api().cuCtxSynchronize(), "finish its work");
    return nullptr;
  }
  auto marker = std::make_shared<CudaMarker>(gpu, CU_EVENT_DISABLE_TIMING);
  check(api().record_context(gpu->context, marker->event), "record an event on the context");
  return marker;
}

class CudaForeignStream final : public ForeignStream {
 public:
  CudaForeignStream(std::shared_ptr<Gpu> gpu, CUstream stream)
      : gpu_(std::move(gpu)), stream_(stream != nullptr ? stream : CU_STREAM_LEGACY) {
    const ScopedContext current = gpu_->enter();
    CUcontext owner = nullptr;
    if (api().cuStreamGetCtx(stream_, &owner) != CUDA_SUCCESS)
      fail<InputError>("the CUDA stream is not valid");
    if (owner != gpu_->context) refuse_foreign("CUDA stream", "context");
  }

  void wait_for(const std::shared_ptr<Marker>& marker) override {
    static_cast<CudaMarker&>(*marker).enqueue_wait(stream_);
  }
  std::shared_ptr<Marker> mark() override { return CudaMarker::record(gpu_, stream_); }
  // CUDA streams have no reference count, so by now the caller may have destroyed any but the legacy default
  // stream. For the others, the whole context is marked instead.
  std::shared_ptr<Marker> mark_later() override {
    return stream_ == CU_STREAM_LEGACY ? mark() : mark_context(gpu_);
  }
  std::unique_ptr<Queue> open_queue() override { return make_queue(gpu_, stream_); }
  bool supersedes(const ForeignStream& earlier) const override {
    return stream_ != CU_STREAM_LEGACY || static_cast<const CudaForeignStream&>(earlier).stream_ == stream_;
  }
  bool differs_by_thread() const override { return stream_ == CU_STREAM_PER_THREAD; }

 private:
  std::shared_ptr<Gpu> gpu_;
  CUstream stream_;
};

/// The driver's attributes of an address. They are all zero for an address that it does not know.
struct Pointer {
  Pointer(const Gpu& gpu, const void* address) {
    const ScopedContext current = gpu.enter();
    std::array names{CU_POINTER_ATTRIBUTE_CONTEXT,          CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                     CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                     CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, names.size()> places{
        static_cast<void*>(&context), &type, &ordinal, &on_device, &start, &size};
    check(api().cuPointerGetAttributes(names.size(), names.data(), places.data(),
                                       reinterpret_cast<CUdeviceptr>(address)),
          "look a pointer up");
    offset = reinterpret_cast<CUdeviceptr>(address) - start;
  }

  CUcontext context = nullptr;  ///< It is also null for memory from one of the driver's pools.
  unsigned type = 0;
  int ordinal = 0;
  CUdeviceptr on_device = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  std::size_t offset = 0;
};

#ifdef _WIN32
constexpr auto memory_handle_type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32;
constexpr auto timeline_handle_type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32;
void set_handle(auto& description, int handle) {
  description.handle.win32.handle = reinterpret_cast<void*>(std::intptr_t{handle});
}
// CUDA takes over a file descriptor, but not an NT handle.
void mark_imported(int& /*handle*/) {}
#else
constexpr auto memory_handle_type = CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD;
constexpr auto timeline_handle_type = CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD;
void set_handle(auto& description, int descriptor) { description.handle.fd = descriptor; }
void mark_imported(int& descriptor) { descriptor = -1; }
#endif

class CudaSharedMemory final : public SharedMemory {
 public:
  CudaSharedMemory(const std::shared_ptr<Gpu>& gpu, SharedHandles& handles) : memory_(gpu) {
    constexpr std::string_view action = "import memory from Vulkan";
    const ScopedContext current = gpu->enter();
    CUuuid uuid{};
    check(api().cuDeviceGetUuid(&uuid, gpu->device), action);
    if (std::memcmp(uuid.bytes, handles.device_uuid.data(), sizeof uuid.bytes) != 0) {
      fail<InputError>("cannot share memory: the Vulkan device and the CUDA device are not the same card");
    }

    CUDA_EXTERNAL_MEMORY_HANDLE_DESC allocation{};
    allocation.type = memory_handle_type;
    set_handle(allocation, handles.memory);
    allocation.size = handles.bytes;
    allocation.flags = CUDA_EXTERNAL_MEMORY_DEDICATED;
    CUexternalMemory imported = nullptr;
    check(api().cuImportExternalMemory(&imported, &allocation), action);
    mark_imported(handles.memory);
    gpu->destroy_later(memory_.cleanup, api().cuDestroyExternalMemory, imported);
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC whole{};
    whole.size = handles.bytes;
    CUdeviceptr address = 0;
    check(api().cuExternalMemoryGetMappedBuffer(&address, imported, &whole), action);
    gpu->destroy_later(memory_.cleanup, api().cuMemFree, address);
    memory_.address = address;

    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC timeline{};
    timeline.type = timeline_handle_type;
    set_handle(timeline, handles.semaphore);
    check(api().cuImportExternalSemaphore(&semaphore_, &timeline), action);
    mark_imported(handles.semaphore);
    gpu->destroy_later(memory_.cleanup, api().cuDestroyExternalSemaphore, semaphore_);
  }

  const Memory& memory() const override { return memory_; }

  void release(Queue& queue, std::uint64_t turn) override {
    const ScopedContext current = memory_.gpu->enter();
    CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal{};
    signal.params.fence.value = turn;
    check(api().cuSignalExternalSemaphoresAsync(&semaphore_, &signal, 1, std::get<CUstream>(queue.native())),
          "hand memory to Vulkan");
  }

  void acquire(Queue& queue, std::uint64_t turn) override {
    const ScopedContext current = memory_.gpu->enter();
    CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait{};
    wait.params.fence.value = turn;
    check(api().cuWaitExternalSemaphoresAsync(&semaphore_, &wait, 1, std::get<CUstream>(queue.native())),
          "take memory from Vulkan");
  }

 private:
  CudaMemory memory_;
  CUexternalSemaphore semaphore_ = nullptr;
};

class CudaInterop final : public Interop {
 public:
  explicit CudaInterop(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}

  NativeContext native_context() override { return gpu_->context; }
  int ordinal() override { return gpu_->device; }
  NativeBuffer native_buffer(const Memory& memory, std::size_t offset) override {
    return CudaPointer{
        reinterpret_cast<void*>(memory.address + offset)};  // NOLINT(performance-no-int-to-ptr)
  }
  std::shared_ptr<ForeignStream> attach(const NativeStream& stream) override {
    return std::make_shared<CudaForeignStream>(gpu_, std::get<CUstream>(stream));
  }
  std::shared_ptr<Marker> mark_all_streams() override { return mark_context(gpu_); }

  View view(const NativeBuffer& buffer, std::size_t bytes) override {
    void* address = std::get<CudaPointer>(buffer).address;
    const Pointer pointer(*gpu_, address);
    if (pointer.type == 0 || pointer.on_device == 0) {
      fail<InputError>("the pointer {} is not to memory that CUDA knows; view host memory as an Image",
                       address);
    }
    const bool is_ours =
        pointer.context != nullptr ? pointer.context == gpu_->context : pointer.ordinal == gpu_->device;
    if (pointer.type != CU_MEMORYTYPE_HOST && !is_ours) refuse_foreign("CUDA pointer", "context");
    if (pointer.size > 0) require_in_bounds("CUDA allocation", pointer.size, pointer.offset, bytes);
    auto memory = std::make_unique<CudaMemory>(gpu_);
    memory->address = pointer.on_device;
    if (pointer.type == CU_MEMORYTYPE_HOST) memory->host = static_cast<std::byte*>(address);
    return {std::move(memory)};
  }

  View view_host(std::byte* host, std::size_t bytes) override {
    auto memory = std::make_unique<CudaMemory>(gpu_);
    memory->host = host;
    if (Pointer(*gpu_, host).type == CU_MEMORYTYPE_DEVICE)
      fail<InputError>("the image is in device memory; view it as a CudaPointer");
    const ScopedContext current = gpu_->enter();
    const bool is_pinned = Pointer(*gpu_, host).type != 0 && Pointer(*gpu_, host + bytes - 1).type != 0;
    if (!is_pinned) {
      const CUresult result = api().cuMemHostRegister(host, bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
      if (result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED) {
        fail<InputError>(
            "the image overlaps another view of host memory; view the whole, and take regions of it");
      }
      check(result, "pin the image's memory");
      gpu_->destroy_later(memory->cleanup, api().cuMemHostUnregister, static_cast<void*>(host));
    }
    CUdeviceptr address = 0;
    check(api().cuMemHostGetDevicePointer(&address, host, 0), "map the image's memory");
    memory->address = address;
    return {std::move(memory), 0, !is_pinned};
  }

  std::unique_ptr<SharedMemory> share(SharedHandles& handles) override {
    return std::make_unique<CudaSharedMemory>(gpu_, handles);
  }

 private:
  std::shared_ptr<Gpu> gpu_;
};

}  // namespace

std::unique_ptr<Interop> make_interop(std::shared_ptr<Gpu> gpu) {
  return std::make_unique<CudaInterop>(std::move(gpu));
}

}  // namespace pixmoor::backend::cuda
