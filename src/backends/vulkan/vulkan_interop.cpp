// Interoperation with the caller's Vulkan queues and buffers, and the export of memory to CUDA.
#include "backends/vulkan/vulkan_interop.h"

#include <algorithm>

#include "backends/vulkan/vulkan_memory.h"
#include "backends/vulkan/vulkan_queue.h"
#include "base/integer_math.h"

namespace pixmoor::backend::vulkan {
namespace {

class VulkanForeignQueue final : public ForeignStream {
 public:
  VulkanForeignQueue(const std::shared_ptr<Gpu>& gpu, const VulkanQueue& queue)
      : gpu_(gpu),
        queue_(queue),
        end_(std::make_shared<VulkanMarker>(std::make_shared<Semaphore>(gpu, queue.timeline), queue.value)) {}

  // An empty submission is enough, since its semaphore wait also holds back everything submitted later.
  void wait_for(const std::shared_ptr<Marker>& marker) override {
    gpu_->submit(queue_.queue, VK_NULL_HANDLE, std::array{static_cast<VulkanMarker&>(*marker).point()}, {});
  }
  std::shared_ptr<Marker> mark() override { return end_; }
  std::unique_ptr<Queue> open_queue() override {
    auto queue = std::make_unique<StreamQueue>(
        gpu_, HardwareQueue{queue_.queue, queue_.queue_family, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT}, false);
    queue->compute_lane().writer().full_barrier();
    return queue;
  }
  bool supersedes(const ForeignStream& earlier) const override {
    const VulkanQueue& other = static_cast<const VulkanForeignQueue&>(earlier).queue_;
    return other.timeline == queue_.timeline && other.value <= queue_.value;
  }
  bool finished() override { return end_->reached(); }

 private:
  std::shared_ptr<Gpu> gpu_;
  VulkanQueue queue_;
  std::shared_ptr<VulkanMarker> end_;
};

class VulkanSharedMemory final : public SharedMemory {
 public:
  VulkanSharedMemory(const std::shared_ptr<Gpu>& gpu, SharedHandles& handles)
      : memory_(gpu, handles), family_(gpu->compute_queues[0].family) {
    constexpr auto type = sharing::semaphore_type;
    const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, nullptr, type};
    semaphore_ = std::make_shared<Semaphore>(gpu, gpu->create_timeline(cleanup_, &exported));
    const VkSemaphoreGetFdInfoKHR wanted{sharing::semaphore_request, nullptr, semaphore_->handle, type};
    sharing::Handle handle = -1;
    check(gpu->extensions.export_semaphore(gpu->device, &wanted, &handle), "export a semaphore");
    handles.semaphore = static_cast<int>(handle);
    std::ranges::copy(gpu->identity.deviceUUID, handles.device_uuid.begin());
  }

  const Memory& memory() const override { return memory_; }

  void release(Queue& queue, std::uint64_t turn) override {
    Lane& lane = static_cast<StreamQueue&>(queue).compute_lane();
    lane.writer().transfer_ownership(memory_.buffer, family_, VK_QUEUE_FAMILY_EXTERNAL);
    const VulkanMarker released(semaphore_, turn);
    lane.mark(&released);
  }

  void acquire(Queue& queue, std::uint64_t turn) override {
    Lane& lane = static_cast<StreamQueue&>(queue).compute_lane();
    lane.wait_for(std::make_shared<VulkanMarker>(semaphore_, turn));
    lane.writer().transfer_ownership(memory_.buffer, VK_QUEUE_FAMILY_EXTERNAL, family_);
  }

 private:
  VulkanMemory memory_;
  std::uint32_t family_;
  Cleanup cleanup_;
  std::shared_ptr<Semaphore> semaphore_;
};

class VulkanInterop final : public Interop {
 public:
  explicit VulkanInterop(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}

  NativeContext native_context() override { return gpu_->native(); }
  NativeBuffer native_buffer(const Memory& memory, std::size_t offset) override {
    return VulkanBuffer{gpu_->device, vulkan_memory(&memory).buffer, offset};
  }

  std::shared_ptr<ForeignStream> attach(const NativeStream& stream) override {
    const auto& queue = std::get<VulkanQueue>(stream);
    if (queue.queue == VK_NULL_HANDLE || queue.timeline == VK_NULL_HANDLE)
      fail<InputError>("the Vulkan queue or its timeline semaphore is null");
    if (queue.device != gpu_->device) refuse_foreign("Vulkan queue", "VkDevice");
    if (queue.queue_family != gpu_->compute_queues[0].family) refuse_foreign("Vulkan queue", "queue family");
    return std::make_shared<VulkanForeignQueue>(gpu_, queue);
  }

  View view(const NativeBuffer& native, std::size_t bytes) override {
    const auto& [device, buffer, offset] = std::get<VulkanBuffer>(native);
    if (buffer == VK_NULL_HANDLE) fail<InputError>("the Vulkan buffer is null");
    if (device != gpu_->device) refuse_foreign("Vulkan buffer", "VkDevice");
    require_in_bounds("Vulkan buffer", requirements_of(*gpu_, buffer).size, offset, bytes);
    return {std::make_unique<VulkanMemory>(gpu_, buffer), offset};
  }

  View view_host(std::byte* host, std::size_t bytes) override {
    constexpr std::string_view remedy = "upload the image, or keep it in a mapped array";
    if (gpu_->extensions.host_pointer_properties == nullptr) {
      fail<DeviceError>("the Vulkan device lacks VK_EXT_external_memory_host; {}", remedy);
    }
    const std::size_t alignment =
        properties_of<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
            gpu_->physical, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT)
            .minImportedHostPointerAlignment;
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(host) % alignment;
    try {
      return {std::make_unique<VulkanMemory>(gpu_, host - offset, round_up(offset + bytes, alignment)),
              offset, true};
    } catch (const Error& error) {
      fail<DeviceError>("the Vulkan driver refuses to import this host memory ({}); {}", error.what(),
                        remedy);
    }
  }

  std::unique_ptr<SharedMemory> share(SharedHandles& handles) override {
    if (gpu_->extensions.export_memory == nullptr || gpu_->extensions.export_semaphore == nullptr) {
      fail<DeviceError>("the Vulkan device lacks {} or {}", sharing::memory_extension,
                        sharing::semaphore_extension);
    }
    return std::make_unique<VulkanSharedMemory>(gpu_, handles);
  }

 private:
  std::shared_ptr<Gpu> gpu_;
};

}  // namespace

std::unique_ptr<Interop> make_interop(std::shared_ptr<Gpu> gpu) {
  return std::make_unique<VulkanInterop>(std::move(gpu));
}

}  // namespace pixmoor::backend::vulkan
