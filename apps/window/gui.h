// Dear ImGui's context, and what differs between its versions from 1.86 on.
#pragma once

#include <imgui.h>

#include <bit>
#include <memory>

#include "pixmoor/device_array.h"

namespace pixmoor::window {

/// Owns the context, and sets its font and style for the screen's scale.
class GuiContext {
 public:
  explicit GuiContext(float scale);

 private:
  std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context_{ImGui::CreateContext(),
                                                                  ImGui::DestroyContext};
};

/// Painter shows an RGBA array of the window's device, which must live until the frame is drawn.
inline ImTextureID texture_of(const DeviceArray& picture) { return std::bit_cast<ImTextureID>(&picture); }

/// The character that is typed by Ctrl and a small letter.
constexpr ImWchar control_character(int letter) { return static_cast<ImWchar>(letter - 'a' + 1); }

// These give Dear ImGui one event each. Keys and modifiers are GLFW's.
void add_position(ImGuiIO& io, ImVec2 at);
void add_button(ImGuiIO& io, int button, bool is_down);
void add_wheel(ImGuiIO& io, float up);
void add_key(ImGuiIO& io, int key, bool is_down, int modifiers);

}  // namespace pixmoor::window
