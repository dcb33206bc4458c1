// Foreign code on Vulkan, and the tests of what only Vulkan has.
#include <optional>

#include "backends/vulkan/command_writer.h"
#include "backends/vulkan/vulkan_features.h"
#include "backends/vulkan/vulkan_marker.h"
#include "backends/vulkan/vulkan_memory.h"
#include "testing/foreign.h"

namespace pixmoor::testing {
namespace {

namespace vk = backend::vulkan;
using vk::api;

void ok(VkResult result) { vk::check(result, "do a test's part"); }

/// Each command is a submission that signals the timeline semaphore. `gpu` is used only to create handles.
class OwnQueue final : public ForeignQueue {
 public:
  OwnQueue(const std::shared_ptr<vk::Gpu>& gpu, VkQueue queue)
      : gpu_(gpu),
        queue_(queue),
        timeline_(gpu, gpu->create_timeline(cleanup_, nullptr)),
        gate_(gpu, gpu->create_timeline(cleanup_, nullptr)),
        pool_(vk::create_command_pool(*gpu, cleanup_, family())) {}
  ~OwnQueue() override { api().vkQueueWaitIdle(queue_); }

  StreamOrQueue so_far() override {
    return VulkanQueue{gpu_->device, family(), queue_, timeline_.handle, value_};
  }
  StreamOrQueue for_next() override {
    return VulkanQueue{gpu_->device, family(), queue_, timeline_.handle, value_ + 1};
  }
  void fill(const NativeBuffer& target, std::size_t bytes, std::uint8_t value) override {
    const auto& to = std::get<VulkanBuffer>(target);
    run([&](VkCommandBuffer commands) {
      api().vkCmdFillBuffer(commands, to.buffer, to.offset, bytes, value * 0x01010101U);
    });
  }
  void copy(const NativeBuffer& source, const NativeBuffer& target, std::size_t bytes) override {
    const auto& from = std::get<VulkanBuffer>(source);
    const auto& to = std::get<VulkanBuffer>(target);
    const VkBufferCopy region{from.offset, to.offset, bytes};
    run([&](VkCommandBuffer commands) {
      api().vkCmdCopyBuffer(commands, from.buffer, to.buffer, 1, &region);
    });
  }
  std::function<void()> block() override {
    const std::uint64_t next = gate_.value() + 1;
    gpu_->submit(queue_, VK_NULL_HANDLE, std::array{gate_.at(next)}, std::array{timeline_.at(++value_)});
    return [this, next] { gate_.signal(next); };
  }
  bool is_idle() override { return timeline_.value() == value_; }
  void synchronize() override { ok(api().vkQueueWaitIdle(queue_)); }

 private:
  std::uint32_t family() const { return gpu_->compute_queues[0].family; }

  void run(const std::function<void(VkCommandBuffer)>& record) {
    VkCommandBuffer commands = vk::allocate_commands(*gpu_, pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    const auto begin = vk::structure<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    ok(api().vkBeginCommandBuffer(commands, &begin));
    record(commands);
    ok(api().vkEndCommandBuffer(commands));
    gpu_->submit(queue_, commands, std::array{timeline_.at(value_)}, std::array{timeline_.at(value_ + 1)});
    ++value_;
  }

  std::shared_ptr<vk::Gpu> gpu_;
  backend::Cleanup cleanup_;
  VkQueue queue_;
  vk::Semaphore timeline_;
  vk::Semaphore gate_;
  VkCommandPool pool_;
  std::uint64_t value_ = 0;
};

/// Enables the required features in the structures of Vulkan 1.2, with no extension.
struct CoreFeatures : backend::Resource {
  CoreFeatures() {
    head.pNext = &v11;
    v11.pNext = &v12;
    head.features.shaderInt16 = v11.storageBuffer16BitAccess = VK_TRUE;
    v12.storageBuffer8BitAccess = v12.shaderInt8 = v12.bufferDeviceAddress = v12.timelineSemaphore = VK_TRUE;
  }

  VkPhysicalDeviceFeatures2 head =
      vk::structure<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  VkPhysicalDeviceVulkan11Features v11 =
      vk::structure<VkPhysicalDeviceVulkan11Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
  VkPhysicalDeviceVulkan12Features v12 =
      vk::structure<VkPhysicalDeviceVulkan12Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
};

bool has_version(const Device& card, std::uint32_t version) {
  return vk::properties_of(vulkan_device(card).physical_device).apiVersion >= version;
}

/// It is made with `features` if the card has Vulkan 1.2, and else with extensions.
class OwnDevice final : public ForeignContext {
 public:
  explicit OwnDevice(const Device& card) : own_(vulkan_device(card)) {
    const auto families = vk::enumerate<VkQueueFamilyProperties>(
        api().vkGetPhysicalDeviceQueueFamilyProperties, own_.physical_device);
    queues_ = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
               nullptr,
               0,
               own_.queue_family,
               std::min<std::uint32_t>(priorities_.size(), families[own_.queue_family].queueCount),
               priorities_.data()};
    const vk::FeatureChain& chain =
        extended_.emplace(own_.physical_device, vk::properties_of(own_.physical_device).apiVersion,
                          vk::extensions_of(own_.physical_device), api().vkGetPhysicalDeviceFeatures2);
    info_.pNext = &features.head;
    if (!has_version(card, VK_API_VERSION_1_2)) {
      info_.pNext = &chain.head;
      info_.enabledExtensionCount = chain.extensions.size();
      info_.ppEnabledExtensionNames = chain.extensions.data();
    }
    info_.queueCreateInfoCount = 1;
    info_.pQueueCreateInfos = &queues_;
    ok(api().vkCreateDevice(own_.physical_device, &info_, nullptr, &own_.device));
    cleanup_.add([this] { api().vkDestroyDevice(own_.device, nullptr); });
    own_.queue = queue(0);
    own_.create_info = &info_;
    own_.queue_mutex = &mutex_;
    gpu_ = std::make_shared<vk::Gpu>(own_);
  }

  NativeContext native() override { return own_; }
  std::unique_ptr<ForeignQueue> create_queue(int number) override {
    return std::make_unique<OwnQueue>(gpu_, queue(number));
  }
  NativeBuffer allocate(std::size_t bytes) override {
    buffers_.push_back(std::make_unique<vk::VulkanMemory>(gpu_, bytes, backend::MemoryKind::device));
    return VulkanBuffer{own_.device, buffers_.back()->buffer};
  }

  CoreFeatures features;

 private:
  VkQueue queue(int number) const {
    VkQueue handle = VK_NULL_HANDLE;
    api().vkGetDeviceQueue(own_.device, own_.queue_family, number % queues_.queueCount, &handle);
    return handle;
  }

  VulkanDevice own_;
  std::optional<vk::FeatureChain> extended_;
  std::array<float, 3> priorities_{1, 1, 1};
  VkDeviceQueueCreateInfo queues_{};
  VkDeviceCreateInfo info_ = vk::structure<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  std::mutex mutex_;
  backend::Cleanup cleanup_;
  std::shared_ptr<vk::Gpu> gpu_;
  std::vector<std::unique_ptr<vk::VulkanMemory>> buffers_;
};

const bool registered = foreign_context_makers()
                            .emplace(Api::vulkan,
                                     [](const Device& card) -> std::unique_ptr<ForeignContext> {
                                       return std::make_unique<OwnDevice>(card);
                                     })
                            .second;

PIXMOOR_SUITE_ON(VulkanInterop, device_ids_of("vulkan"));

TEST_P(VulkanInterop, AdoptionNamesAMissingFeatureAndFindsOneInAStructureOfItsOwn) {
  if (!has_version(device, VK_API_VERSION_1_2)) GTEST_SKIP() << "the device lacks Vulkan 1.2";
  OwnDevice own(device);
  own.features.v12.bufferDeviceAddress = VK_FALSE;
  EXPECT_THAT([&] { adopt_device(own.native()); },
              throws<DeviceError>("without the feature bufferDeviceAddress"));
  VkPhysicalDeviceBufferDeviceAddressFeatures alone{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, nullptr, VK_TRUE, VK_FALSE, VK_FALSE};
  own.features.v12.pNext = &alone;
  const Device adopted = adopt_device(own.native());
  EXPECT_THAT([&] { view(adopted, Image({4, 4})); },
              throws<DeviceError>("lacks VK_EXT_external_memory_host"));
  EXPECT_THAT([&] { DeviceArray(stream, {4, 4}).device_pointer(); }, throws<InputError>("no CUDA pointer"));
}

TEST(VulkanFeatures, DotProductsAreUsedOnlyWhereTheCallerEnabledThem) {
  CoreFeatures features;
  auto v13 =
      vk::structure<VkPhysicalDeviceVulkan13Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
  features.v12.pNext = &v13;
  EXPECT_EQ(vk::find_missing_feature(&features.head, nullptr), nullptr);
  EXPECT_FALSE(vk::enables_dot_product(&features.head));
  v13.shaderIntegerDotProduct = VK_TRUE;
  EXPECT_TRUE(vk::enables_dot_product(&features.head));
  EXPECT_EQ(vk::find_missing_feature(&features.v11, &features.head.features), nullptr);
  EXPECT_STREQ(vk::find_missing_feature(&features.v11, nullptr), "shaderInt16");
}

TEST_P(VulkanInterop, ADeviceOfVulkan13HasItsDotProductsEnabled) {
  if (!has_version(device, VK_API_VERSION_1_3)) GTEST_SKIP() << "the device lacks Vulkan 1.3";
  EXPECT_TRUE(vk::Gpu(vulkan_device(device).physical_device).has_dot_product);
}

}  // namespace
}  // namespace pixmoor::testing
