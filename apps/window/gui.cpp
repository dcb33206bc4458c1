#include "window/gui.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace pixmoor::window {
namespace {

struct Key {
  int glfw;
  ImGuiKey gui;
};

constexpr auto keys = std::to_array<Key>({{GLFW_KEY_TAB, ImGuiKey_Tab},
                                          {GLFW_KEY_LEFT, ImGuiKey_LeftArrow},
                                          {GLFW_KEY_RIGHT, ImGuiKey_RightArrow},
                                          {GLFW_KEY_UP, ImGuiKey_UpArrow},
                                          {GLFW_KEY_DOWN, ImGuiKey_DownArrow},
                                          {GLFW_KEY_HOME, ImGuiKey_Home},
                                          {GLFW_KEY_END, ImGuiKey_End},
                                          {GLFW_KEY_DELETE, ImGuiKey_Delete},
                                          {GLFW_KEY_BACKSPACE, ImGuiKey_Backspace},
                                          {GLFW_KEY_ENTER, ImGuiKey_Enter},
                                          {GLFW_KEY_KP_ENTER, ImGuiKey_Enter},
                                          {GLFW_KEY_ESCAPE, ImGuiKey_Escape},
                                          {GLFW_KEY_A, ImGuiKey_A}});

/// The key that Dear ImGui knows a GLFW key as, or null.
const ImGuiKey* gui_key(int key) {
  const auto found = std::ranges::find(keys, key, &Key::glfw);
  return found == keys.end() ? nullptr : &found->gui;
}

/// Whether a modifier is down after an event. X11 reports the modifiers as they were before it.
bool is_held(int key, bool is_down, int modifiers, int left, int right, int bit) {
  return key == left || key == right ? is_down : (modifiers & bit) != 0;
}

}  // namespace

GuiContext::GuiContext(float scale) {
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  ImFontConfig font;
  font.SizePixels = 13 * std::max(std::round(scale), 1.0F);
#if IMGUI_VERSION_NUM >= 19260
  io.Fonts->AddFontDefaultBitmap(&font);
#else
  io.Fonts->AddFontDefault(&font);
#endif
  ImGui::GetStyle().ScaleAllSizes(font.SizePixels / 13);
  ImGui::GetStyle().WindowBorderSize = 0;
  ImGui::GetStyle().Colors[ImGuiCol_WindowBg] = {0.11F, 0.11F, 0.12F, 1};
#if IMGUI_VERSION_NUM < 18700
  for (const Key& key : keys) io.KeyMap[key.gui] = key.gui;
#else
  io.ConfigInputTrickleEventQueue = false;  // Window::feed spreads events over frames already.
#endif
}

#if IMGUI_VERSION_NUM < 18700

void add_position(ImGuiIO& io, ImVec2 at) { io.MousePos = at; }
void add_button(ImGuiIO& io, int button, bool is_down) { io.MouseDown[button] = is_down; }
void add_wheel(ImGuiIO& io, float up) { io.MouseWheel += up; }

#else

void add_position(ImGuiIO& io, ImVec2 at) { io.AddMousePosEvent(at.x, at.y); }
void add_button(ImGuiIO& io, int button, bool is_down) { io.AddMouseButtonEvent(button, is_down); }
void add_wheel(ImGuiIO& io, float up) { io.AddMouseWheelEvent(0, up); }

#endif

void add_key(ImGuiIO& io, int key, bool is_down, int modifiers) {
  const bool has_control =
      is_held(key, is_down, modifiers, GLFW_KEY_LEFT_CONTROL, GLFW_KEY_RIGHT_CONTROL, GLFW_MOD_CONTROL);
  const bool has_shift =
      is_held(key, is_down, modifiers, GLFW_KEY_LEFT_SHIFT, GLFW_KEY_RIGHT_SHIFT, GLFW_MOD_SHIFT);
  const ImGuiKey* own = gui_key(key);
#if IMGUI_VERSION_NUM < 18700
  io.KeyCtrl = has_control;
  io.KeyShift = has_shift;
  if (own != nullptr) io.KeysDown[*own] = is_down;
#else
#if IMGUI_VERSION_NUM < 18900
  io.AddKeyEvent(ImGuiKey_ModCtrl, has_control);
  io.AddKeyEvent(ImGuiKey_ModShift, has_shift);
#else
  io.AddKeyEvent(ImGuiMod_Ctrl, has_control);
  io.AddKeyEvent(ImGuiMod_Shift, has_shift);
#endif
  if (own != nullptr) io.AddKeyEvent(*own, is_down);
#endif
}

}  // namespace pixmoor::window
