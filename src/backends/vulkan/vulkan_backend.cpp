// The Vulkan back end's entry points, and its implementation of backend::Context.
#include "backends/drivers.h"
#include "backends/vulkan/cooperative_matrices.h"
#include "backends/vulkan/vulkan_interop.h"
#include "backends/vulkan/vulkan_memory.h"
#include "backends/vulkan/vulkan_queue.h"
#include "backends/vulkan/vulkan_texture.h"
#include "runtime/gpu_context.h"

namespace pixmoor::backend::vulkan {
namespace {

class VulkanContext final : public GpuContext {
 public:
  explicit VulkanContext(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)), interop_(make_interop(gpu_)) {}

  std::unique_ptr<Memory> allocate(std::size_t bytes, MemoryKind kind) override {
    return std::make_unique<VulkanMemory>(gpu_, bytes, kind);
  }
  std::unique_ptr<Texture> create_texture(const TextureShape& shape) override {
    return std::make_unique<VulkanTexture>(gpu_, shape, nullptr);
  }
  std::unique_ptr<Texture> create_filled_texture(const TextureShape& shape, HostRows texels) override {
    // Across a bus, the host writes the texture layout several times more slowly than the card does.
    if (has_own_memory() || !VulkanTexture::host_can_fill(*gpu_, shape)) return nullptr;
    return std::make_unique<VulkanTexture>(gpu_, shape, &texels);
  }
  // Timestamps of two queues cannot be compared, so a timed stream never uses the transfer queues.
  std::unique_ptr<Queue> create_queue(bool timed) override {
    return std::make_unique<StreamQueue>(gpu_, gpu_->next_compute_queue(), !timed);
  }
  std::unique_ptr<Recording> create_recording() override { return make_recording(gpu_); }
  Interop* interop() override { return interop_.get(); }
  bool has_own_memory() const override {
    return gpu_->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  }
  bool caches_only_staging() const override { return caches_only_non_coherent(gpu_->physical); }
  std::uint64_t free_bytes() override { return free_local_bytes(gpu_->physical); }
  const Gpu& gpu() const { return *gpu_; }

 private:
  std::shared_ptr<Gpu> gpu_;
  std::unique_ptr<Interop> interop_;
};

}  // namespace

bool multiplies_byte_matrices(const Context& context) {
  const auto* own = dynamic_cast<const VulkanContext*>(&context);
  return own != nullptr && own->gpu().has_byte_matrices;
}

std::unique_ptr<Context> open(int index) {
  return std::make_unique<VulkanContext>(std::make_shared<Gpu>(all_devices().at(index)));
}

AdoptedContext adopt(const NativeContext& context) {
  const auto& given = std::get<VulkanDevice>(context);
  if (!given.instance || !given.physical_device || !given.device || !given.queue || !given.create_info) {
    fail<InputError>(
        "adopting a Vulkan device needs its instance, physical device, device, queue and create info");
  }
  DeviceInfo info = describe(given.physical_device);
  require_adoptable(info);
  return {std::make_unique<VulkanContext>(std::make_shared<Gpu>(given)), std::move(info)};
}

}  // namespace pixmoor::backend::vulkan
