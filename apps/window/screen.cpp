#include "window/screen.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace pixmoor::window {
namespace {

/// Parses the N of a device name "vulkan:N". Other APIs' names give nothing.
std::optional<int> vulkan_index(std::string_view device) {
  if (device == "vulkan") return 0;
  int index = 0;
  const char* end = device.data() + device.size();
  const bool is_one = device.starts_with("vulkan:") && device.size() > 7 &&
                      std::from_chars(&device[7], end, index).ptr == end;
  return is_one ? std::optional(index) : std::nullopt;
}

/// Chooses the stream that renders the views. The window's own device is preferred, as it needs no copies.
Stream choose_compute_stream(const std::string& device, const Stream& display_stream) {
  const bool is_own = vulkan_index(device) || (device == "auto" && display_stream.device().info().is_gpu);
  return is_own ? display_stream : Stream(Device::open(device));
}

}  // namespace

Screen::Screen(std::unique_ptr<Window> given, const std::string& device)
    : window(std::move(given)),
      gpu(window ? window->system() : WindowSystem(), vulkan_index(device)),
      compute_stream(choose_compute_stream(device, display_stream)) {}

ImVec2 Screen::begin_frame(const Target& target) {
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = {static_cast<float>(target.size.width), static_cast<float>(target.size.height)};
  io.DeltaTime = static_cast<float>(std::max(since_last_frame_.lap_ms(), 1e-3) / 1000);
  ImGui::NewFrame();
  return io.DisplaySize;
}

double Screen::end_frame(const Target& target, Swapchain* swapchain) {
  ImGui::Render();
  painter_.draw(*ImGui::GetDrawData(), target);
  if (swapchain != nullptr) swapchain->present();
  return painter_.finish();
}

DeviceInfo Screen::device_info() const {
  DeviceInfo info = compute_stream.device().info();
  if (compute_stream.device() == display_stream.device()) info.id = fmt::format("vulkan:{}", gpu.number);
  return info;
}

std::vector<double> median_and_p99(std::vector<double> times) {
  if (times.empty()) return {};
  std::ranges::sort(times);
  return {times[times.size() / 2], times[times.size() * 99 / 100]};
}

}  // namespace pixmoor::window
