// What only a device like a phone's shows. These tests run under the layer of tools/phone_layer.
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backends/vulkan/vulkan_memory.h"
#include "backends/vulkan/vulkan_queue.h"
#include "pixmoor/interop.h"
#include "runtime/memory/download_target.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

namespace vk = backend::vulkan;

std::vector<std::string> phone_ids() {
  const char* layers = std::getenv("VK_INSTANCE_LAYERS");
  const bool is_phone = layers != nullptr && std::string_view(layers).ends_with("phone");
  return is_phone ? device_ids_of("vulkan") : std::vector<std::string>();
}

PIXMOOR_SUITE_ON(Phone, phone_ids());

// The loader passes over a layer that it cannot load, and then all other tests would pass for nothing.
TEST_P(Phone, HasOnlyVulkan11) {
  EXPECT_EQ(device.info().driver, "Vulkan 1.1.0");
  const vk::Gpu gpu(vulkan_device(device).physical_device);
  EXPECT_FALSE(gpu.has_dot_product);
  for (const char* name : {"vkWaitSemaphores", "vkQueueSubmit2", "vkQueueSubmit2KHR"})
    EXPECT_EQ(vk::api().vkGetDeviceProcAddr(gpu.device, name), nullptr) << name;
}

TEST_P(Phone, StagingMemoryIsStaleUntilInvalidatedAndMappedMemoryIsNot) {
  constexpr std::size_t bytes = 1001;
  const auto gpu = std::make_shared<vk::Gpu>(vulkan_device(device).physical_device);
  const vk::VulkanMemory source(gpu, bytes, backend::MemoryKind::staging);
  const vk::VulkanMemory staging(gpu, bytes, backend::MemoryKind::staging);
  const vk::VulkanMemory mapped(gpu, bytes, backend::MemoryKind::mapped);
  std::fill_n(source.host, bytes, std::byte{7});
  vk::StreamQueue queue(gpu, gpu->next_compute_queue(), false);
  for (const vk::VulkanMemory* target : {&staging, &mapped})
    queue.copy({&source, 0, bytes}, {target, 0, bytes}, bytes, 1);
  queue.mark()->wait();

  const auto arrived = [](const vk::VulkanMemory& memory) {
    return std::count(memory.host, memory.host + bytes, std::byte{7});
  };
  EXPECT_EQ(arrived(mapped), 1001);
  EXPECT_EQ(arrived(staging), 0);
  staging.invalidate(300, 1);
  EXPECT_EQ(arrived(staging), 256);
  staging.invalidate(1, bytes - 1);
  EXPECT_EQ(arrived(staging), 1001);
}

TEST_P(Phone, AnUploadDoesNotFlushOverTheDownloadBeforeIt) {
  const Image pixels = random_image({5, 3}, 1);
  Stream other(device);  // whose staging page, with the same pixels, the download cannot reuse
  const DeviceArray array = upload(other, pixels);
  const Image downloaded(pixels.shape());
  // The page stays open after an event, so the upload lands right behind bytes that the device has written.
  download(stream, array, downloaded);
  stream.record().synchronize();
  upload(stream, random_image({5, 3}, 2));
  stream.synchronize();
  EXPECT_EQ(max_difference(downloaded, pixels), 0);
}

TEST_P(Phone, ADownloadTargetIsCached) {
  const Image pixels = random_image({37, 11, 3}, 1);
  const DeviceArray target = runtime::allocate_download_target(device, pixels.shape());
  copy(stream, upload(stream, pixels), target);
  stream.synchronize();
  EXPECT_GT(max_difference(target.host_view(), pixels), 0);
  runtime::finish_download(target);
  EXPECT_EQ(max_difference(target.host_view(), pixels), 0);
}

}  // namespace
}  // namespace pixmoor::testing
