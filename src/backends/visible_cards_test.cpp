#include "backends/visible_cards.h"

#include <fmt/format.h>

#include <array>

#include "backends/vulkan/vulkan_listing.h"
#include "platform/amd_cards.h"
#include "testing/devices.h"
#include "testing/mock_system.h"

namespace pixmoor::backend {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Cards = std::vector<Card>;

// The cards as an API may list them, which is not in PCI bus order.
Cards nvidia_cards() {
  return {{nvidia_vendor, 0, 0x300, "GPU-c0ffee00"},
          {nvidia_vendor, 0, 0x100, "GPU-aa11"},
          {nvidia_vendor, 0, 0x200, "GPU-aa22"}};
}

std::vector<int> usable(const Cards& cards, const Visibility& visibility) {
  std::vector<int> indices;
  for (const ListedCard& card : apply_visibility(cards, visibility)) {
    if (card.hidden.empty()) indices.push_back(static_cast<int>(card.index));
  }
  return indices;
}

TEST(VisibleCards, CudasListPicksByIndexOrUuidAndEndsAtABadEntry) {
  const Cards cards = nvidia_cards();
  EXPECT_THAT(usable(cards, {}), ElementsAre(0, 1, 2));
  EXPECT_THAT(usable(cards, {.hip = "", .rocr = ""}), ElementsAre(0, 1, 2));
  EXPECT_THAT(usable(cards, {.cuda = "0"}), ElementsAre(1));
  EXPECT_THAT(usable(cards, {.cuda = "1, 2"}), ElementsAre(2, 0));
  EXPECT_THAT(usable(cards, {.cuda = "GPU-AA2,GPU-c0ffee00"}), ElementsAre(2, 0));
  EXPECT_THAT(usable(cards, {.cuda = "2,-1,0"}), ElementsAre(0));
  for (const char* none : {"", "-1", "3", "NoDevFiles", "GPU-aa", "MIG-aa11"})
    EXPECT_THAT(usable(cards, {.cuda = none}), IsEmpty()) << none;
}

TEST(VisibleCards, CudasOwnOrderWins) {
  const auto fastest = [] { return Cards{{.vendor = nvidia_vendor, .uuid = "GPU-aa22"}}; };
  EXPECT_THAT(usable(nvidia_cards(), {.cuda = "0", .shown_by_cuda = fastest}), ElementsAre(2));
  // NVIDIA's OpenCL has applied the list already.
  EXPECT_THAT(usable({nvidia_cards()[2]}, {.cuda = "2", .shown_by_cuda = fastest}), ElementsAre(0));
  // Neither of these can be told to be the visible one.
  EXPECT_THAT(usable({{nvidia_vendor}, {nvidia_vendor}}, {.cuda = "0", .shown_by_cuda = fastest}), IsEmpty());
}

TEST(VisibleCards, HipNumbersWhatRocrLeaves) {
  const Cards cards{{amd_vendor, 0, 0x100}, {amd_vendor, 0, 0x200}, {amd_vendor, 0, 0x300}};
  EXPECT_THAT(usable(cards, {.hip = "1"}), ElementsAre(1));
  EXPECT_THAT(usable(cards, {.cuda = "1"}), ElementsAre(1));
  EXPECT_THAT(usable(cards, {.cuda = "", .hip = "2"}), ElementsAre(2));
  EXPECT_THAT(usable(cards, {.hip = "1", .rocr = "2,0"}), ElementsAre(0));
  EXPECT_THAT(usable(cards, {.hip = "-1"}), IsEmpty());
  EXPECT_THAT(usable(cards, {.rocr = ""}), IsEmpty());
  const auto rocm = [] { return Cards{{amd_vendor, 0, 0x300, "GPU-0a"}, {amd_vendor, 0, 0x100, "GPU-0b"}}; };
  EXPECT_THAT(usable(cards, {.hip = "0", .known_to_rocm = rocm}), ElementsAre(2));
  EXPECT_THAT(usable(cards, {.rocr = "GPU-0b", .known_to_rocm = rocm}), ElementsAre(0));
}

TEST(VisibleCards, ACardWithTwoDriversCountsOnce) {
  const Cards cards{{amd_vendor, 0, 0x100}, {amd_vendor, 0, 0x100}, {amd_vendor, 0, 0x200}};
  EXPECT_THAT(usable(cards, {.hip = "1"}), ElementsAre(2));
}

TEST(VisibleCards, AHiddenCardGoesBehindOtherGpusAndSaysWhy) {
  constexpr std::uint32_t intel_vendor = 0x8086;
  const Cards cards{nvidia_cards()[0], {intel_vendor}, {}};
  const std::vector<ListedCard> listed = apply_visibility(cards, {.cuda = "-1"});
  EXPECT_THAT(usable(cards, {.cuda = "-1"}), ElementsAre(1, 2));
  EXPECT_EQ(listed[1].index, 0U);
  EXPECT_THAT(listed[1].hidden, HasSubstr("CUDA_VISIBLE_DEVICES='-1'"));
}

// A loader with two AMD cards, whose handles point to their places on the bus.
constexpr vulkan::ListingFunctions mock_loader{
    [](VkInstance, std::uint32_t* count, VkPhysicalDevice* devices) {
      static std::array<std::uint32_t, 2> buses{9, 4};
      *count = buses.size();
      for (std::size_t i = 0; devices != nullptr && i < buses.size(); ++i)
        devices[i] = reinterpret_cast<VkPhysicalDevice>(&buses[i]);
      return VK_SUCCESS;
    },
    [](VkPhysicalDevice, VkPhysicalDeviceProperties* properties) {
      properties->apiVersion = VK_API_VERSION_1_3;
      properties->vendorID = amd_vendor;
      properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    },
    [](VkPhysicalDevice device, VkPhysicalDeviceProperties2* chain) {
      void* last = static_cast<VkPhysicalDeviceIDProperties*>(chain->pNext)->pNext;
      static_cast<VkPhysicalDevicePCIBusInfoPropertiesEXT*>(last)->pciBus =
          *reinterpret_cast<std::uint32_t*>(device);
    },
    [](VkPhysicalDevice, const char*, std::uint32_t* count, VkExtensionProperties* extensions) {
      *count = 1;
      if (extensions != nullptr) *extensions = {VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 1};
      return VK_SUCCESS;
    }};

TEST(VisibleCards, VulkanListsTheVisibleCardFirst) {
  if (!platform::amd_cards().empty() || Visibility::current().hip || Visibility::current().rocr)
    GTEST_SKIP() << "ROCm numbers real cards";
  platform::set_variable("HIP_VISIBLE_DEVICES", "0");
  const auto devices = vulkan::ranked_devices(nullptr, mock_loader);
  platform::set_variable("HIP_VISIBLE_DEVICES", {});
  ASSERT_EQ(devices.size(), 2U);
  EXPECT_EQ(*reinterpret_cast<std::uint32_t*>(devices[0].handle), 4U);
  EXPECT_EQ(devices[0].hidden, "");
  EXPECT_THAT(devices[1].hidden, HasSubstr("HIP_VISIBLE_DEVICES='0'"));
}

TEST(VisibleCards, UuidsReadAsNvidiaSmiPrintsThem) {
  const std::array<std::uint8_t, 16> bytes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255};
  EXPECT_EQ(nvidia_uuid(bytes), "GPU-00010203-0405-0607-0809-0a0b0c0d0eff");
}

TEST(VisibleCards, RocmNumbersOnlyTheGpusThatTheProcessHas) {
  PIXMOOR_NEEDS_LINUX();
  const testing::MockSystem system;
  for (int node = 0; node < 3; ++node) {
    system.write(
        fmt::format("sys/class/kfd/kfd/topology/nodes/{}/properties", node),
        fmt::format("simd_count {0}\nlocation_id {0}00\ndomain 1\ndrm_render_minor 13{0}\nunique_id 7{0}\n",
                    node));
  }
  system.write("dev/dri/renderD130", "");
  system.write("dev/dri/renderD132", "");
  const std::vector<platform::AmdCard> cards = platform::amd_cards(system.path);
  ASSERT_EQ(cards.size(), 1U);
  EXPECT_EQ(std::tuple(cards[0].pci_domain, cards[0].pci_location, cards[0].unique_id),
            std::tuple(1, 200, 72U));
}

TEST(VisibleCards, AnEmptyListHidesThisMachinesCardsFromVulkanAndOpenCl) {
  const std::vector<DeviceInfo> before = list_devices();
  const std::optional<std::string> given = Visibility::current().cuda;
  platform::set_variable("CUDA_VISIBLE_DEVICES", "");
  EXPECT_EQ(Visibility::current().cuda, "");
  for (const DeviceInfo& info : list_devices()) {
    if (info.api != Api::vulkan && info.api != Api::opencl) continue;
    if (!info.is_gpu) {
      EXPECT_EQ(info.problem, std::ranges::find(before, info.id, &DeviceInfo::id)->problem);
    } else if (info.name.find("NVIDIA") != std::string::npos) {
      EXPECT_THAT([&] { Device::open(info.id); },
                  testing::throws<DeviceError>("hidden by CUDA_VISIBLE_DEVICES"));
    }
  }
  platform::set_variable("CUDA_VISIBLE_DEVICES", given);
}

}  // namespace
}  // namespace pixmoor::backend
