#include "backends/vulkan/command_writer.h"

#include <algorithm>
#include <utility>

#include "backends/copy_rows.h"
#include "backends/vulkan/vulkan_memory.h"
#include "backends/vulkan/vulkan_pipelines.h"
#include "backends/vulkan/vulkan_texture.h"
#include "runtime/profiling/section.h"

namespace pixmoor::backend::vulkan {
namespace {

constexpr std::string_view recording = "record commands";
constexpr int groups_to_fill_a_card = 1024;

VkBuffer buffer_of(const Memory* memory) { return vulkan_memory(memory).buffer; }

}  // namespace

VkCommandPool create_command_pool(const Gpu& gpu, Cleanup& cleanup, std::uint32_t family) {
  const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                     VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
  return gpu.create(cleanup, api().vkCreateCommandPool, api().vkDestroyCommandPool, info, recording);
}

VkCommandBuffer allocate_commands(const Gpu& gpu, VkCommandPool pool, VkCommandBufferLevel level) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool, level,
                                         1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(api().vkAllocateCommandBuffers(gpu.device, &info, &commands), recording);
  return commands;
}

template <class Barrier>
Barrier CommandWriter::make_barrier(VkStructureType type) const {
  auto result = structure<Barrier>(type);
  result.srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT;
  result.dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT;
  if (stages_ != VK_PIPELINE_STAGE_TRANSFER_BIT) {
    result.srcAccessMask |= VK_ACCESS_SHADER_WRITE_BIT;
    result.dstAccessMask |= VK_ACCESS_SHADER_READ_BIT;
  }
  result.dstAccessMask |= result.srcAccessMask;
  if constexpr (requires { result.srcQueueFamilyIndex; }) {
    result.srcQueueFamilyIndex = result.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
  }
  return result;
}

CommandWriter::CommandWriter(Gpu& gpu, VkCommandBuffer commands, VkPipelineStageFlags stages,
                             bool is_reusable)
    : gpu_(gpu), commands_(commands), stages_(stages) {
  const auto inherited =
      structure<VkCommandBufferInheritanceInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO);
  auto begin = structure<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  begin.flags = is_reusable ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                            : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  begin.pInheritanceInfo = &inherited;
  check(api().vkBeginCommandBuffer(commands, &begin), recording);
}

void CommandWriter::launch(const Launch& launch) {
  // Drivers may compute an element's byte offset in 32 bits.
  if (std::ranges::any_of(launch.buffers, [](const Use& use) { return use.range.bytes > UINT32_MAX; })) {
    fail<ResourceError>("kernel {} was given an array of 4 GiB or more, which Vulkan cannot address",
                        launch.code.name);
  }
  const auto [pipeline, grid] = gpu_.pipelines->dispatch_for(launch.code, launch.grid);
  VkPipelineLayout layout = gpu_.pipelines->pipeline_layout;
  // Workaround "NVIDIA's overlapping kernels": a kernel that starts beside another can run at a quarter of
  // its speed until it ends. A launch that fills the card gains little from an early start, so it gets a
  // barrier.
  if (std::int64_t{grid.x} * grid.y * grid.z >= groups_to_fill_a_card) flush_barrier();
  begin_command(launch.buffers);
  api().vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  for (std::uint32_t i = 0; i < launch.textures.size(); ++i) {
    api().vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout, i, 1,
                                  &static_cast<const VulkanTexture*>(launch.textures[i])->set, 0, nullptr);
  }
  PackedArguments arguments(launch.buffers);
  arguments.append(launch.values);
  api().vkCmdPushConstants(commands_, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, arguments.bytes.size(),
                           arguments.bytes.data());
  api().vkCmdDispatch(commands_, grid.x, grid.y, grid.z);
}

void CommandWriter::copy(const Rows& source, const Rows& target, std::size_t row_bytes, std::size_t rows) {
  if (is_contiguous(source, target, row_bytes, rows)) row_bytes *= std::exchange(rows, 1);
  // vkCmdCopyBuffer needs a region for each row, which within device memory is slower than a kernel.
  if (rows > 1 && source.memory->host == nullptr && target.memory->host == nullptr) {
    copy_by_kernel(*this, source, target, row_bytes, rows);
    return;
  }
  std::vector<VkBufferCopy> regions(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    regions[row] = {source.offset + row * source.pitch, target.offset + row * target.pitch, row_bytes};
  }
  vulkan_memory(source.memory).flush(source.offset, range_of(source, row_bytes, rows).bytes);
  begin_command(uses_of_copy(source, target, row_bytes, rows));
  api().vkCmdCopyBuffer(commands_, buffer_of(source.memory), buffer_of(target.memory), regions.size(),
                        regions.data());
}

void CommandWriter::clear(const Range& range) {
  begin_command(std::array{Use{range, true}});
  api().vkCmdFillBuffer(commands_, buffer_of(range.memory), range.offset, range.bytes, 0);
}

void CommandWriter::fill_texture(const Rows& source, const Texture& target) {
  const auto& texture = static_cast<const VulkanTexture&>(target);
  const VkExtent3D& extent = texture.extent;
  const std::array uses{
      Use{range_of(source, extent.width * texture.texel_bytes, std::size_t{extent.height} * extent.depth),
          false}};
  begin_command(uses);
  change_layout(texture.image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
  VkBufferImageCopy region{};
  region.bufferOffset = source.offset;
  region.bufferRowLength = source.pitch / texture.texel_bytes;
  region.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  region.imageExtent = extent;
  api().vkCmdCopyBufferToImage(commands_, buffer_of(source.memory), texture.image,
                               VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
  change_layout(texture.image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
}

void CommandWriter::execute(VkCommandBuffer reusable) {
  flush_barrier();
  begin_command({});
  api().vkCmdExecuteCommands(commands_, 1, &reusable);
}

void CommandWriter::write_timestamp(VkQueryPool pool, std::uint32_t query) {
  flush_barrier();
  api().vkCmdResetQueryPool(commands_, pool, query, 1);
  api().vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
}

void CommandWriter::transfer_ownership(VkBuffer buffer, std::uint32_t from_family, std::uint32_t to_family) {
  flush_barrier();
  auto passing = make_barrier<VkBufferMemoryBarrier>(VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER);
  passing.srcQueueFamilyIndex = from_family;
  passing.dstQueueFamilyIndex = to_family;
  passing.buffer = buffer;
  passing.size = VK_WHOLE_SIZE;
  barrier(stages_, {}, {&passing, 1}, {});
}

void CommandWriter::full_barrier() {
  barrier(stages_, std::array{make_barrier<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER)}, {}, {});
}

VkCommandBuffer CommandWriter::end() {
  flush_barrier();
  if (writes_to_host_) {
    auto to_host = make_barrier<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
    to_host.dstAccessMask = VK_ACCESS_HOST_READ_BIT;
    barrier(VK_PIPELINE_STAGE_HOST_BIT, {&to_host, 1}, {}, {});
  }
  set_label({});
  check(api().vkEndCommandBuffer(commands_), recording);
  return commands_;
}

void CommandWriter::begin_command(std::span<const Use> uses) {
  accesses_.clear();
  for (const auto& [range, writes] : uses) {
    if (range.bytes == 0) continue;
    accesses_.push_back({buffer_of(range.memory), range.offset, range.offset + range.bytes, writes});
    writes_to_host_ |= writes && range.memory->host != nullptr;
  }
  if (planner_.conflicts(accesses_)) flush_barrier();
  planner_.add(accesses_);
  set_label(Section::path());
  ++command_count_;
}

void CommandWriter::flush_barrier() {
  if (planner_.is_empty()) return;
  std::vector<VkBufferMemoryBarrier> buffers;
  for (const BufferAccess& written : planner_.take_writes()) {
    auto& range =
        buffers.emplace_back(make_barrier<VkBufferMemoryBarrier>(VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER));
    range.buffer = written.buffer;
    range.offset = written.begin;
    range.size = written.end - written.begin;
  }
  // A write after a read needs only the execution dependency, which the stages give even without a range.
  barrier(stages_, {}, buffers, {});
}

void CommandWriter::barrier(VkPipelineStageFlags next, std::span<const VkMemoryBarrier> global,
                            std::span<const VkBufferMemoryBarrier> buffers,
                            std::span<const VkImageMemoryBarrier> images) const {
  api().vkCmdPipelineBarrier(commands_, stages_, next, 0, global.size(), global.data(), buffers.size(),
                             buffers.data(), images.size(), images.data());
}

void CommandWriter::change_layout(VkImage image, VkImageLayout from, VkImageLayout to) const {
  auto change = make_barrier<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
  change.oldLayout = from;
  change.newLayout = to;
  change.image = image;
  change.subresourceRange = VulkanTexture::whole;
  barrier(stages_, {}, {}, {&change, 1});
}

void CommandWriter::set_label(const std::string& label) {
  const Extensions& extensions = gpu_.extensions;
  if (label == label_ || extensions.begin_label == nullptr || stages_ == VK_PIPELINE_STAGE_TRANSFER_BIT)
    return;
  if (!label_.empty()) extensions.end_label(commands_);
  label_ = label;
  const VkDebugUtilsLabelEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, label_.c_str(), {}};
  if (!label_.empty()) extensions.begin_label(commands_, &info);
}

}  // namespace pixmoor::backend::vulkan
