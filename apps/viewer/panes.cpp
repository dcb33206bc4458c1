#include "viewer/panes.h"

namespace pixmoor::viewer {
namespace {

constexpr int border = 2;

/// True if the pixel is on the outer part of one of the crosshair's lines.
bool is_on_handle(const Scene& scene, int view, ImVec2 at) {
  const Plane& plane = scene.views[view];
  const ImVec2 centre = to_pixel(plane, scene.crosshair);
  const ImVec2 away{at.x - centre.x, at.y - centre.y};
  const float em = ImGui::GetFontSize();
  const auto is_on = [&](int other) {
    const ImVec2 along = intersection_direction(plane, scene.views[(view + other) % 3]);
    return std::abs(away.x * along.y - away.y * along.x) < em / 2;
  };
  return !scene.is_flat() && std::hypot(away.x, away.y) > 5 * em && (is_on(1) || is_on(2));
}

/// Takes hold of the point of a mark that lies under the pixel, if any does.
bool take_point(Scene& scene, int view, ImVec2 at) {
  Marks& marks = scene.marks;
  for (std::size_t i = 0; i < marks.all.size(); ++i) {
    for (std::size_t k = 0; k < marks.all[i].points.size() && scene.shows_mark(view, marks.all[i]); ++k) {
      const ImVec2 own = to_pixel(scene.views[view], marks.all[i].points[k]);
      if (std::hypot(own.x - at.x, own.y - at.y) > ImGui::GetFontSize() / 2) continue;
      marks.chosen = i;
      marks.held = k;
    }
  }
  return marks.held.has_value();
}

void start_mark(Scene& scene, const Plane& plane, Vector3 point) {
  const Mark::Kind kind = scene.tool == Tool::ruler  ? Mark::Kind::ruler
                          : scene.tool == Tool::area ? Mark::Kind::area
                                                     : Mark::Kind::angle;
  Marks& marks = scene.marks;
  marks.all.push_back({kind, std::vector(kind == Mark::Kind::angle ? 3 : 2, point), plane.right, plane.down,
                       plane.thickness_mm, scene.time});
  marks.chosen = marks.all.size() - 1;
  marks.held = 1;
}

/// Moves the point that is held to the pixel, within the plane of its mark.
void move_held_point(Scene& scene, int view, ImVec2 at) {
  Mark& mark = scene.marks.all[*scene.marks.chosen];
  if (!scene.shows_mark(view, mark)) return;
  const Plane& plane = scene.views[view];
  const Vector3 point = plane.point(at.x, at.y);
  mark.points[*scene.marks.held] = point + plane.forward() * dot(mark.points[0] - point, plane.forward());
}

/// An angle takes a drag for its first arm, and then a click for the end of its second.
void release(Scene& scene) {
  Marks& marks = scene.marks;
  const Mark& mark = marks.all[*marks.chosen];
  marks.awaits_point = scene.tool == Tool::angle && marks.held == 1 && mark.points[0] != mark.points[1];
  marks.awaits_point ? void(marks.held = 2) : marks.settle();
}

}  // namespace

ImVec2 to_pixel(const Plane& view, Vector3 point) {
  const Vector3 away = (point - view.point(0, 0)) * (1 / view.pixel_mm);
  return {static_cast<float>(dot(away, view.right)), static_cast<float>(dot(away, view.down))};
}

ImVec2 intersection_direction(const Plane& view, const Plane& other) {
  const Vector3 along = normalized(cross(view.forward(), other.forward()));
  return {static_cast<float>(dot(along, view.right)), static_cast<float>(dot(along, view.down))};
}

ImVec2 Panes::corner_of(const Scene& scene, int view) const {
  if (scene.maximised) return corner_;
  const int column = view % 2;
  const int row = view / 2;
  return {corner_.x + static_cast<float>(column * (scene.views[0].width + border)),
          corner_.y + static_cast<float>(row * (scene.views[0].height + border))};
}

void Panes::press(Scene& scene, int view, ImVec2 at) {
  if (view == volume_view) return;
  const Plane& plane = scene.views[view];
  const Vector3 point = plane.point(at.x, at.y);
  is_turning_ = is_on_handle(scene, view, at);
  if (std::exchange(scene.marks.awaits_point, false)) return;
  if (scene.tool == Tool::crosshair && !take_point(scene, view, at) && !is_turning_)
    scene.move_crosshair(point);
  if (scene.tool >= Tool::ruler) start_mark(scene, plane, point);
}

void Panes::drag(Scene& scene, int view, ImVec2 at, ImVec2 by) {
  const Plane& plane = scene.views[view];
  const double em = ImGui::GetFontSize();
  const Tool tool = ImGui::IsMouseDown(ImGuiMouseButton_Right)    ? Tool::window
                    : ImGui::IsMouseDown(ImGuiMouseButton_Middle) ? Tool::pan
                                                                  : scene.tool;
  if (tool == Tool::window && view == volume_view && !scene.is_mip) {
    scene.shift_transfer(by.y / em / 40);
  } else if (tool == Tool::window) {
    scene.drag_window(by.x / em / 15, by.y / em / 25);
  } else if (tool == Tool::pan) {
    scene.pan(view, by.x, by.y);
  } else if (tool == Tool::zoom) {
    scene.zoom(view, std::exp(-by.y / em / 12), plane.width / 2.0, plane.height / 2.0);
  } else if (view == volume_view) {
    scene.orbit(by.x / em / 8, by.y / em / 8);
  } else if (scene.marks.held) {
    move_held_point(scene, view, at);
  } else if (tool == Tool::crosshair && is_turning_) {
    const ImVec2 centre = to_pixel(plane, scene.crosshair);
    scene.turn_crosshair(view, std::atan2(at.y - centre.y, at.x - centre.x) -
                                   std::atan2(at.y - by.y - centre.y, at.x - by.x - centre.x));
  } else if (tool == Tool::crosshair) {
    scene.move_crosshair(plane.point(at.x, at.y));
  }
}

std::optional<Vector3> Panes::interact(Scene& scene, ImVec2 corner, ImVec2 size) {
  const ImGuiIO& io = ImGui::GetIO();
  const auto side = [&](float all) {
    return std::max(static_cast<int>(scene.maximised ? all : (all - border) / 2), 1);
  };
  corner_ = corner;
  scene.resize(side(size.x), side(size.y));
  std::optional<Vector3> cursor;
  std::optional<int> toggled;
  for (int view = 0; view < view_count; ++view) {
    if (!scene.shows(view)) continue;
    const ImVec2 own = corner_of(scene, view);
    const ImVec2 at{io.MousePos.x - own.x, io.MousePos.y - own.y};
    ImGui::SetCursorScreenPos(own);
    ImGui::PushID(view);
    ImGui::InvisibleButton("view", {static_cast<float>(side(size.x)), static_cast<float>(side(size.y))},
                           ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight |
                               ImGuiButtonFlags_MouseButtonMiddle);
    ImGui::PopID();
    if (ImGui::IsItemClicked(ImGuiMouseButton_Left)) press(scene, view, at);
    if (ImGui::IsItemActive() && (io.MouseDelta.x != 0 || io.MouseDelta.y != 0))
      drag(scene, view, at, io.MouseDelta);
    if (!ImGui::IsItemHovered()) continue;
    if (scene.marks.awaits_point && view != volume_view) move_held_point(scene, view, at);
    if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) toggled = view;
    if (io.KeyCtrl || view == volume_view) {
      if (io.MouseWheel != 0) scene.zoom(view, std::pow(1.15, io.MouseWheel), at.x, at.y);
    } else {
      const auto presses = [](ImGuiKey key) { return ImGui::IsKeyPressed(key) ? 1.0F : 0.0F; };
      wheel_ += io.MouseWheel + presses(ImGuiKey_UpArrow) - presses(ImGuiKey_DownArrow);
      if (std::abs(wheel_) >= 1) scene.scroll(view, static_cast<int>(wheel_));
      wheel_ -= std::trunc(wheel_);
    }
    if (view != volume_view) cursor = scene.views[view].point(at.x, at.y);
  }
  if (scene.marks.held && !scene.marks.awaits_point && !ImGui::IsMouseDown(ImGuiMouseButton_Left))
    release(scene);
  if (toggled) {
    scene.maximised = scene.maximised ? std::nullopt : toggled;
    scene.resize(side(size.x), side(size.y));
  }
  return cursor;
}

}  // namespace pixmoor::viewer
