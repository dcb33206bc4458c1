#pragma once

#include <imgui.h>

#include <optional>

#include "pixmoor/editor.h"
#include "window/picture_route.h"

namespace pixmoor::editor {

/// A rectangle of the window that shows a part of the panorama or of a photo. The wheel zooms it, and the
/// middle button moves it.
class Pane {
 public:
  /// Takes its place for this frame, and the mouse. Until it is zoomed or moved, it fits `whole`. Drawing is
  /// clipped to it until end().
  void begin(const char* name, ImVec2 corner, ImVec2 size, const Box& whole, double full_size_step);
  static void end() { ImGui::GetWindowDrawList()->PopClipRect(); }

  void fit() { is_fitted_ = true; }
  void look_at(Vector2 centre, double step);
  /// Moves with the mouse, in a frame in which it is dragged.
  void follow_mouse();

  /// Copies a picture to the window's device, to be drawn until the next.
  void take(window::PictureRoute& route, Stream& stream, const EditorPicture& picture);
  void draw_picture() const;

  const Viewport& viewport() const { return viewport_; }
  ImVec2 on_screen(Vector2 place) const;
  Vector2 mouse() const;
  bool is_hovered() const { return is_hovered_; }
  /// Whether the button went down in the pane in this frame, is still held since, or came up in this frame.
  bool is_pressed(int button) const { return is_hovered_ && ImGui::IsMouseClicked(button); }
  bool is_held(int button) const { return is_active_ && ImGui::IsMouseDown(button); }
  bool is_released(int button) const { return was_active_ && ImGui::IsMouseReleased(button); }

 private:
  Viewport viewport_;
  ImVec2 corner_;
  bool is_fitted_ = true;
  bool is_hovered_ = false;
  bool is_active_ = false;
  bool was_active_ = false;
  window::SharedPicture picture_;
  DeviceArray shown_;
  Box box_;
};

}  // namespace pixmoor::editor
