#include "editor/pane.h"

#include <algorithm>
#include <utility>

#include "window/gui.h"

namespace pixmoor::editor {

void Pane::begin(const char* name, ImVec2 corner, ImVec2 size, const Box& whole, double full_size_step) {
  size = {std::max(size.x, 1.0F), std::max(size.y, 1.0F)};
  corner_ = corner;
  viewport_.width = static_cast<int>(size.x);
  viewport_.height = static_cast<int>(size.y);
  ImGui::SetCursorScreenPos(corner);
  ImGui::InvisibleButton(name, size,
                         ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight |
                             ImGuiButtonFlags_MouseButtonMiddle);
  is_hovered_ = ImGui::IsItemHovered();
  was_active_ = std::exchange(is_active_, ImGui::IsItemActive());
  constexpr double margin = 1.04;
  const double fitting_step =
      margin * std::max((whole.high.x - whole.low.x) / size.x, (whole.high.y - whole.low.y) / size.y);
  if (is_fitted_ && !is_active_) {
    viewport_.centre = {(whole.low.x + whole.high.x) / 2, (whole.low.y + whole.high.y) / 2};
    viewport_.step = fitting_step;
  }
  if (const float wheel = ImGui::GetIO().MouseWheel; is_hovered_ && wheel != 0) {
    const double step = std::clamp(viewport_.step * std::exp2(-wheel / 2),
                                   std::min(full_size_step / 8, fitting_step), 2 * fitting_step);
    const double share = step / viewport_.step;
    look_at(
        {std::lerp(mouse().x, viewport_.centre.x, share), std::lerp(mouse().y, viewport_.centre.y, share)},
        step);
  }
  if (is_held(ImGuiMouseButton_Middle)) follow_mouse();
  ImGui::GetWindowDrawList()->PushClipRect(corner, {corner.x + size.x, corner.y + size.y}, true);
}

void Pane::look_at(Vector2 centre, double step) {
  is_fitted_ = false;
  viewport_.centre = centre;
  viewport_.step = step;
}

void Pane::follow_mouse() {
  const ImVec2 moved = ImGui::GetIO().MouseDelta;
  if (moved.x != 0 || moved.y != 0)
    look_at({viewport_.centre.x - moved.x * viewport_.step, viewport_.centre.y - moved.y * viewport_.step},
            viewport_.step);
}

void Pane::take(window::PictureRoute& route, Stream& stream, const EditorPicture& picture) {
  shown_ = {};
  box_ = picture.box;
  const int width = picture.pixels.width();
  const int height = picture.pixels.height();
  if (picture.pixels.shape().empty()) return;
  // Shared memory is slow to allocate, so it only grows.
  route.fit(picture_, std::max({width, viewport_.width + 2, picture_.drawn.width()}),
            std::max({height, viewport_.height + 2, picture_.drawn.height()}));
  copy(stream, picture.pixels, picture_.drawn.region(0, 0, width, height));
  route.deliver(picture_);
  shown_ = picture_.shown.region(0, 0, width, height);
}

void Pane::draw_picture() const {
  if (!shown_.shape().empty())
    ImGui::GetWindowDrawList()->AddImage(window::texture_of(shown_), on_screen(box_.low),
                                         on_screen(box_.high));
}

ImVec2 Pane::on_screen(Vector2 place) const {
  const Vector2 pixel = viewport_.pixel_of(place);
  return {corner_.x + static_cast<float>(pixel.x), corner_.y + static_cast<float>(pixel.y)};
}

Vector2 Pane::mouse() const {
  const ImVec2 at = ImGui::GetIO().MousePos;
  return viewport_.place_of({at.x - corner_.x + 0.5, at.y - corner_.y + 0.5});
}

}  // namespace pixmoor::editor
