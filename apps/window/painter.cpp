// A Vulkan renderer for Dear ImGui that reads vertices and pictures by buffer device address, so that a
// DeviceArray is shown without a copy into a texture.
#include "window/painter.h"

#include <algorithm>

#include "backends/vulkan/vulkan_submit.h"
#include "painter.frag.h"
#include "painter.vert.h"
#include "window/gui.h"

namespace pixmoor::window {
namespace {

/// The push constants, which must match the block of the same name in painter.glsl.
struct Arguments {
  VkDeviceAddress vertices;
  VkDeviceAddress pixels;
  std::array<int, 2> size;
  std::array<float, 2> screen;
  int pitch;
};
static_assert(sizeof(ImDrawVert) == 20);

constexpr VkShaderStageFlags both_stages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;
constexpr VkPipelineStageFlags all_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

std::span<ImDrawList* const> lists_of(const ImDrawData& data) {
#if IMGUI_VERSION_NUM < 18973
  return {data.CmdLists, static_cast<std::size_t>(data.CmdListsCount)};
#else
  return {data.CmdLists.begin(), data.CmdLists.end()};
#endif
}

void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
  const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,

                                    .srcAccessMask = any_access,

                                    .dstAccessMask = any_access,
                                    .oldLayout = from,
                                    .newLayout = to,
                                    .image = image,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  vkCmdPipelineBarrier(commands, all_stages, all_stages, 0, 0, nullptr, 0, nullptr, 1, &change);
}

void record_copy(VkCommandBuffer commands, const Target& target, const VulkanBuffer& copy) {
  const VkBufferImageCopy region{.bufferOffset = copy.offset,
                                 .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                 .imageExtent = {target.size.width, target.size.height, 1}};
  vkCmdCopyImageToBuffer(commands, target.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, copy.buffer, 1,
                         &region);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, any_access,
                                VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, all_stages, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0,
                       nullptr);
}

}  // namespace

Painter::Painter(const Gpu& gpu, const Stream& stream, VkFormat format)
    : gpu_(gpu), stream_(stream), format_(format) {
  ImGuiIO& io = ImGui::GetIO();
  io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
#ifdef IMGUI_HAS_TEXTURES
  io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures;
#else
  unsigned char* pixels = nullptr;
  Shape shape{.channels = 4};
  io.Fonts->GetTexDataAsRGBA32(&pixels, &shape.width, &shape.height);
  io.Fonts->SetTexID(texture_of(fonts_[io.Fonts] = upload(stream_, Image::wrap(pixels, shape))));
#endif

  create_render_pass();
  create_pipeline();
  const VkCommandBufferAllocateInfo one{
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
      handles_.create(gpu.device, vkCreateCommandPool, vkDestroyCommandPool,
                      {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, gpu.family}),
      VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vkAllocateCommandBuffers(gpu.device, &one, &commands_), "set the window up");
  done_ = handles_.create(gpu.device, vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  timestamps_ =
      handles_.create(gpu.device, vkCreateQueryPool, vkDestroyQueryPool,
                      {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, 2});
}

// The pass keeps the image's layout. The barriers round it change that, for the screen or for a copy.
void Painter::create_render_pass() {
  constexpr VkImageLayout layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
  const VkAttachmentDescription colour{.format = format_,
                                       .samples = VK_SAMPLE_COUNT_1_BIT,
                                       .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                       .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                       .initialLayout = layout,
                                       .finalLayout = layout};
  const VkAttachmentReference first{0, layout};
  const VkSubpassDescription subpass{.pipelineBindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS,
                                     .colorAttachmentCount = 1,
                                     .pColorAttachments = &first};
  pass_ = handles_.create(gpu_.device, vkCreateRenderPass, vkDestroyRenderPass,
                          {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &colour, 1, &subpass});
}

void Painter::create_pipeline() {
  const VkPushConstantRange constants{both_stages, 0, sizeof(Arguments)};
  layout_ =
      handles_.create(gpu_.device, vkCreatePipelineLayout, vkDestroyPipelineLayout,
                      {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 0, nullptr, 1, &constants});
  const auto stage = [&](VkShaderStageFlagBits kind, std::span<const std::uint32_t> code) {
    VkShaderModule module = handles_.create(
        gpu_.device, vkCreateShaderModule, vkDestroyShaderModule,
        {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(), code.data()});
    return VkPipelineShaderStageCreateInfo{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, kind, module, "main"};
  };
  const std::array stages{stage(VK_SHADER_STAGE_VERTEX_BIT, painter_vert),
                          stage(VK_SHADER_STAGE_FRAGMENT_BIT, painter_frag)};
  const VkPipelineVertexInputStateCreateInfo inputs{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo triangles{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState over{VK_TRUE,
                                                 VK_BLEND_FACTOR_SRC_ALPHA,
                                                 VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                 VK_BLEND_OP_ADD,
                                                 VK_BLEND_FACTOR_ZERO,
                                                 VK_BLEND_FACTOR_ONE,
                                                 VK_BLEND_OP_ADD,
                                                 0xF};
  const VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = 1,
      .pAttachments = &over};
  const std::array changing{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
  const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                 nullptr, 0, 2, changing.data()};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,

                                          .stageCount = 2,
                                          .pStages = stages.data(),
                                          .pVertexInputState = &inputs,
                                          .pInputAssemblyState = &triangles,
                                          .pViewportState = &viewport,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pColorBlendState = &blend,
                                          .pDynamicState = &dynamic,
                                          .layout = layout_,
                                          .renderPass = pass_};
  check(vkCreateGraphicsPipelines(gpu_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_),
        "set the window up");
  handles_.add([this] { vkDestroyPipeline(gpu_.device, pipeline_, nullptr); });
}

VkDeviceAddress Painter::address_of(const DeviceArray& array) const {
  const VulkanBuffer buffer = vulkan_buffer(array);
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer.buffer};
  return gpu_.buffer_address(gpu_.device, &query) + buffer.offset;
}

// From 1.92 on, Dear ImGui draws glyphs as it needs them, and asks for its atlases to be made and updated.
void Painter::update_fonts([[maybe_unused]] const ImDrawData& lists) {
#ifdef IMGUI_HAS_TEXTURES
  for (ImTextureData* atlas : *lists.Textures) {
    if (atlas->Status == ImTextureStatus_WantCreate || atlas->Status == ImTextureStatus_WantUpdates) {
      DeviceArray& copy = fonts_[atlas];
      if (copy.shape().empty())
        copy = DeviceArray::mapped(stream_.device(), {atlas->Width, atlas->Height, 4});
      std::copy_n(atlas->Pixels, atlas->GetSizeInBytes(), copy.host_view().row(0));
      atlas->SetTexID(texture_of(copy));
      atlas->SetStatus(ImTextureStatus_OK);
    } else if (atlas->Status == ImTextureStatus_WantDestroy) {
      fonts_.erase(atlas);
      atlas->SetTexID(ImTextureID_Invalid);
      atlas->SetStatus(ImTextureStatus_Destroyed);
    }
  }
#endif
}

// Expands the indexed vertices to one for each index, so that no index buffer is needed.
void Painter::gather_vertices(const ImDrawData& lists) {
  if (vertices_.height() <= lists.TotalIdxCount)
    vertices_ = DeviceArray::mapped(stream_.device(), {sizeof(ImDrawVert), 2 * lists.TotalIdxCount + 1});
  auto* next = vertices_.host_view().row<ImDrawVert>(0);
  for (const ImDrawList* list : lists_of(lists)) {
    for (const ImDrawCmd& command : list->CmdBuffer) {
      for (const ImDrawIdx index : std::span(list->IdxBuffer.Data + command.IdxOffset, command.ElemCount))
        *next++ = list->VtxBuffer.Data[command.VtxOffset + index];
    }
  }
}

void Painter::begin_render_pass(const Target& target) {
  VkFramebuffer framebuffer =
      frame_handles_.emplace().create(gpu_.device, vkCreateFramebuffer, vkDestroyFramebuffer,
                                      {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass_, 1,
                                       &target.view, target.size.width, target.size.height, 1});
  const VkClearValue black{{{0, 0, 0, 1}}};
  const VkRenderPassBeginInfo begin{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass_, framebuffer, {{}, target.size}, 1, &black};
  vkCmdBeginRenderPass(commands_, &begin, VK_SUBPASS_CONTENTS_INLINE);
}

void Painter::record_lists(const ImDrawData& lists, VkExtent2D size) {
  const std::array screen{static_cast<float>(size.width), static_cast<float>(size.height)};
  const VkViewport viewport{0, 0, screen[0], screen[1], 0, 1};
  vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_);
  vkCmdSetViewport(commands_, 0, 1, &viewport);
  std::uint32_t first = 0;
  for (const ImDrawList* list : lists_of(lists)) {
    for (const ImDrawCmd& command : list->CmdBuffer) {
      const auto& picture = *std::bit_cast<const DeviceArray*>(command.GetTexID());
      picture.hand_to(stream_, Usage::read);
      const Arguments arguments{address_of(vertices_),
                                address_of(picture),
                                {picture.width(), picture.height()},
                                screen,
                                static_cast<int>(picture.pitch() / 4)};
      const auto inside = [&](float at, int axis) {
        return static_cast<int>(std::clamp(at, 0.0F, screen[axis]));
      };
      const VkOffset2D corner{inside(command.ClipRect.x, 0), inside(command.ClipRect.y, 1)};
      const VkRect2D clip{
          corner,
          {static_cast<std::uint32_t>(std::max(inside(command.ClipRect.z, 0) - corner.x, 0)),
           static_cast<std::uint32_t>(std::max(inside(command.ClipRect.w, 1) - corner.y, 0))}};
      vkCmdSetScissor(commands_, 0, 1, &clip);
      vkCmdPushConstants(commands_, layout_, both_stages, 0, sizeof arguments, &arguments);
      vkCmdDraw(commands_, command.ElemCount, 1, first, 0);
      first += command.ElemCount;
    }
  }
}

void Painter::draw(const ImDrawData& lists, const Target& target, const DeviceArray& copy) {
  update_fonts(lists);
  gather_vertices(lists);
  const VkCommandBufferBeginInfo once{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vkBeginCommandBuffer(commands_, &once), "draw a frame");
  vkCmdResetQueryPool(commands_, timestamps_, 0, 2);
  if (gpu_.tick_ms > 0) vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_, 0);
  change_layout(commands_, target.image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
  begin_render_pass(target);
  record_lists(lists, target.size);
  vkCmdEndRenderPass(commands_);
  change_layout(commands_, target.image, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                target.drawn != VK_NULL_HANDLE ? VK_IMAGE_LAYOUT_PRESENT_SRC_KHR
                                               : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
  if (gpu_.tick_ms > 0) vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps_, 1);
  if (!copy.shape().empty()) record_copy(commands_, target, vulkan_buffer(copy));
  check(vkEndCommandBuffer(commands_), "draw a frame");
  submit(target);
}

void Painter::submit(const Target& target) {
  using backend::vulkan::SemaphorePoint;
  const VulkanQueue pictures = vulkan_queue(stream_);
  const std::array<SemaphorePoint, 2> waits{{{pictures.timeline, pictures.value}, {target.acquired, 0}}};
  const SemaphorePoint drawn{target.drawn, 0};
  const std::size_t on_screen = target.drawn != VK_NULL_HANDLE ? 1 : 0;
  check(backend::vulkan::submit_with(vkQueueSubmit, gpu_.queue, commands_, {waits.data(), 1 + on_screen},
                                     {&drawn, on_screen}, done_),
        "draw a frame");
}

double Painter::finish() {
  check(vkWaitForFences(gpu_.device, 1, &done_, VK_TRUE, UINT64_MAX), "finish a frame");
  check(vkResetFences(gpu_.device, 1, &done_), "finish a frame");
  frame_handles_.reset();
  stream_.synchronize();
  std::array<std::uint64_t, 2> ticks{};
  if (gpu_.tick_ms > 0)
    vkGetQueryPoolResults(gpu_.device, timestamps_, 0, 2, sizeof ticks, ticks.data(), sizeof ticks[0],
                          VK_QUERY_RESULT_64_BIT);
  return ticks[1] > ticks[0] ? static_cast<double>(ticks[1] - ticks[0]) * gpu_.tick_ms : 0;
}

Image Painter::screenshot(const ImDrawData& lists) {
  const Shape shape{static_cast<int>(lists.DisplaySize.x), static_cast<int>(lists.DisplaySize.y), 4};
  const OffscreenTarget offscreen(gpu_, format_, {1U * shape.width, 1U * shape.height});
  const DeviceArray copy = DeviceArray::mapped(stream_.device(), shape);
  draw(lists, offscreen.target, copy);
  finish();
  Image rgb({shape.width, shape.height, 3});
  const std::uint8_t* drawn = copy.host_view().row(0);
  const bool is_reversed = format_ == VK_FORMAT_B8G8R8A8_UNORM;
  for (std::size_t i = 0; i < rgb.pitch() * shape.height; ++i)
    rgb.row(0)[i] = drawn[i / 3 * 4 + (is_reversed ? 2 - i % 3 : i % 3)];
  return rgb;
}

}  // namespace pixmoor::window
