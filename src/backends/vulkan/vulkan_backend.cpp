// Streams on Vulkan: commands gather in a command buffer, and each submission raises a timeline semaphore.
#include <deque>
#include <limits>
#include <utility>

#include "backends/drivers.h"
#include "backends/vulkan/barrier_planner.h"
#include "backends/vulkan/vulkan_memory.h"

namespace pixmoor::backend::vulkan {
namespace {

// A submission is dear, but the device should not sit idle while the host records a long chain.
constexpr int commands_per_submission = 96;

constexpr VkPipelineStageFlags work_stages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags work_writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags work_reads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

VkBuffer buffer_of(const Memory* memory) { return static_cast<const VulkanMemory*>(memory)->buffer; }

Range range_of(const Rows& rows, std::size_t row_bytes, std::size_t count) {
  return {rows.memory, rows.offset, (count - 1) * rows.pitch + row_bytes};
}

class TimelineSemaphore : public Resource {
 public:
  explicit TimelineSemaphore(std::shared_ptr<Gpu> gpu)
      : handle(gpu->take_semaphore()), gpu_(std::move(gpu)) {}
  ~TimelineSemaphore() override { gpu_->return_semaphore(handle); }

  std::uint64_t value() const {
    std::uint64_t value = 0;
    check(api().vkGetSemaphoreCounterValue(gpu_->device, handle, &value), "finish its work");
    return value;
  }

  void wait(std::uint64_t value) const {
    auto info = structure<VkSemaphoreWaitInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO);
    info.semaphoreCount = 1;
    info.pSemaphores = &handle;
    info.pValues = &value;
    check(api().vkWaitSemaphores(gpu_->device, &info, std::numeric_limits<std::uint64_t>::max()),
          "finish its work");
  }

  VkSemaphore handle;

 private:
  std::shared_ptr<Gpu> gpu_;
};

class VulkanMarker final : public Marker {
 public:
  VulkanMarker(std::shared_ptr<TimelineSemaphore> timeline, std::uint64_t point)
      : semaphore(std::move(timeline)), value(point) {}

  bool reached() override { return semaphore->value() >= value; }
  void wait() override { semaphore->wait(value); }

  std::shared_ptr<TimelineSemaphore> semaphore;
  std::uint64_t value;
};

class VulkanQueue final : public Queue {
 public:
  explicit VulkanQueue(std::shared_ptr<Gpu> gpu)
      : gpu_(std::move(gpu)), semaphore_(std::make_shared<TimelineSemaphore>(gpu_)) {
    auto info = structure<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    info.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    info.queueFamilyIndex = gpu_->queue_family;
    pool_ =
        gpu_->create(cleanup_, api().vkCreateCommandPool, api().vkDestroyCommandPool, info, "create a queue");
  }

  void launch(const Launch& launch) override {
    VkPipeline pipeline = gpu_->pipeline(launch.code);
    VkCommandBuffer commands = begin_command(launch.buffers);
    api().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    for (std::uint32_t i = 0; i < launch.textures.size(); ++i) {
      api().vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, gpu_->pipeline_layout, i, 1,
                                    &static_cast<const VulkanTexture*>(launch.textures[i])->set, 0, nullptr);
    }
    PackedArguments arguments(launch.buffers);
    arguments.append(launch.values);
    api().vkCmdPushConstants(commands, gpu_->pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                             arguments.bytes.size(), arguments.bytes.data());
    api().vkCmdDispatch(commands, launch.grid.x, launch.grid.y, launch.grid.z);
  }

  void copy(const Rows& source, const Rows& target, std::size_t row_bytes, std::size_t rows) override {
    if (is_contiguous(source, target, row_bytes, rows)) row_bytes *= std::exchange(rows, 1);
    std::vector<VkBufferCopy> regions(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      regions[row] = {source.offset + row * source.pitch, target.offset + row * target.pitch, row_bytes};
    }
    const std::array uses{Use{range_of(source, row_bytes, rows), false},
                          Use{range_of(target, row_bytes, rows), true}};
    api().vkCmdCopyBuffer(begin_command(uses), buffer_of(source.memory), buffer_of(target.memory),
                          regions.size(), regions.data());
    open_.writes_to_host |= target.memory->host != nullptr;
  }

  void clear(const Range& range) override {
    const std::array uses{Use{range, true}};
    api().vkCmdFillBuffer(begin_command(uses), buffer_of(range.memory), range.offset, range.bytes, 0);
  }

  void fill_texture(const Rows& source, const Texture& target) override {
    const auto& texture = static_cast<const VulkanTexture&>(target);
    const VkExtent3D& extent = texture.extent;
    const std::array uses{
        Use{range_of(source, extent.width * texture.texel_bytes, std::size_t{extent.height} * extent.depth),
            false}};
    VkCommandBuffer commands = begin_command(uses);
    change_layout(texture.image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    VkBufferImageCopy region{};
    region.bufferOffset = source.offset;
    region.bufferRowLength = source.pitch / texture.texel_bytes;
    region.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    region.imageExtent = extent;
    api().vkCmdCopyBufferToImage(commands, buffer_of(source.memory), texture.image,
                                 VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
    change_layout(texture.image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                  VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
  }

  std::shared_ptr<Marker> mark() override {
    if (open_.commands != VK_NULL_HANDLE || !open_.waits.empty()) submit();
    return std::make_shared<VulkanMarker>(semaphore_, submitted_);
  }

  void wait_for(const std::shared_ptr<Marker>& marker) override {
    // A wait holds back a whole submission, so the commands before it go first.
    if (open_.commands != VK_NULL_HANDLE) submit();
    open_.waits.push_back(std::static_pointer_cast<VulkanMarker>(marker));
  }

 private:
  struct Batch {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    int command_count = 0;
    bool writes_to_host = false;
    std::vector<std::shared_ptr<VulkanMarker>> waits;
    std::uint64_t done_at = 0;
  };

  VkCommandBuffer begin_command(std::span<const Use> uses) {
    if (open_.command_count == commands_per_submission) submit();
    if (open_.commands == VK_NULL_HANDLE) begin_batch();
    ++open_.command_count;
    if (planner_.add_command(uses)) barrier(work_stages, work_reads | work_writes);
    return open_.commands;
  }

  void begin_batch() {
    VkCommandBuffer commands = VK_NULL_HANDLE;
    if (!in_flight_.empty() && in_flight_.front().done_at <= semaphore_->value()) {
      commands = in_flight_.front().commands;
      in_flight_.pop_front();
    } else {
      auto info = structure<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
      info.commandPool = pool_;
      info.commandBufferCount = 1;
      check(api().vkAllocateCommandBuffers(gpu_->device, &info, &commands), "record commands");
    }
    auto begin = structure<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    begin.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    check(api().vkBeginCommandBuffer(commands, &begin), "record commands");
    open_.commands = commands;
  }

  void barrier(VkPipelineStageFlags stages, VkAccessFlags access) const {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, work_writes, access};
    api().vkCmdPipelineBarrier(open_.commands, work_stages, stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
  }

  void change_layout(VkImage image, VkImageLayout from, VkImageLayout to) const {
    const bool filling = to == VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    auto change = structure<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER);
    change.srcAccessMask = filling ? VK_ACCESS_NONE : VK_ACCESS_TRANSFER_WRITE_BIT;
    change.dstAccessMask = filling ? VK_ACCESS_TRANSFER_WRITE_BIT : VK_ACCESS_SHADER_READ_BIT;
    change.oldLayout = from;
    change.newLayout = to;
    change.srcQueueFamilyIndex = change.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
    change.image = image;
    change.subresourceRange = VulkanTexture::whole;
    api().vkCmdPipelineBarrier(open_.commands, VK_PIPELINE_STAGE_TRANSFER_BIT, work_stages, 0, 0, nullptr, 0,
                               nullptr, 1, &change);
  }

  void submit() {
    if (open_.commands == VK_NULL_HANDLE) begin_batch();
    if (open_.writes_to_host) barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    Batch batch = std::exchange(open_, {});
    check(api().vkEndCommandBuffer(batch.commands), "record commands");
    batch.done_at = submitted_ + 1;

    std::vector<VkSemaphore> semaphores;
    std::vector<std::uint64_t> values;
    for (const auto& marker : batch.waits) {
      semaphores.push_back(marker->semaphore->handle);
      values.push_back(marker->value);
    }
    const std::vector<VkPipelineStageFlags> stages(values.size(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    auto points = structure<VkTimelineSemaphoreSubmitInfo>(VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    auto info = structure<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    info.pNext = &points;
    info.waitSemaphoreCount = points.waitSemaphoreValueCount = values.size();
    info.pWaitSemaphores = semaphores.data();
    info.pWaitDstStageMask = stages.data();
    points.pWaitSemaphoreValues = values.data();
    info.signalSemaphoreCount = points.signalSemaphoreValueCount = 1;
    info.pSignalSemaphores = &semaphore_->handle;
    points.pSignalSemaphoreValues = &batch.done_at;
    info.commandBufferCount = 1;
    info.pCommandBuffers = &batch.commands;
    gpu_->submit(info);
    submitted_ = batch.done_at;
    in_flight_.push_back(std::move(batch));
  }

  std::shared_ptr<Gpu> gpu_;
  std::shared_ptr<TimelineSemaphore> semaphore_;
  Cleanup cleanup_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  BarrierPlanner planner_;  // barriers reach across submissions, so it is never reset
  Batch open_;
  std::deque<Batch> in_flight_;
  std::uint64_t submitted_ = semaphore_->value();
};

class VulkanContext final : public Context {
 public:
  explicit VulkanContext(VkPhysicalDevice device) : gpu_(std::make_shared<Gpu>(device)) {}

  std::unique_ptr<Memory> allocate(std::size_t bytes) override {
    return std::make_unique<VulkanMemory>(gpu_, bytes, false);
  }
  std::unique_ptr<Memory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<VulkanMemory>(gpu_, bytes, true);
  }
  std::unique_ptr<Texture> create_texture(const TextureShape& shape) override {
    return std::make_unique<VulkanTexture>(gpu_, shape);
  }
  std::unique_ptr<Queue> create_queue() override { return std::make_unique<VulkanQueue>(gpu_); }

 private:
  std::shared_ptr<Gpu> gpu_;
};

}  // namespace

std::unique_ptr<Context> open(int index) { return std::make_unique<VulkanContext>(all_devices().at(index)); }

}  // namespace pixmoor::backend::vulkan
