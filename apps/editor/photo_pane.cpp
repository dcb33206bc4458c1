// The panes of single photos, in which masks are painted and control points are placed.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "editor/workspace.h"

namespace pixmoor::editor {
namespace {

constexpr int left = ImGuiMouseButton_Left;

// A pane's places count from the outer corner of the first pixel, and a photo's from its centre.
Vector2 pixel_at_mouse(const Pane& pane) { return {pane.mouse().x - 0.5, pane.mouse().y - 0.5}; }
ImVec2 on_screen(const Pane& pane, Vector2 pixel) { return pane.on_screen({pixel.x + 0.5, pixel.y + 0.5}); }

void paint(Workspace& space, const PhotoPane& own) {
  const Pane& pane = own.pane;
  if (pane.is_pressed(left)) {
    space.painted = -1;
    space.attempt([&] {
      space.editor.begin_stroke(own.photo, space.tool == Tool::keep ? MaskKind::keep : MaskKind::remove,
                                pixel_at_mouse(pane), space.brush_px * pane.viewport().step);
      space.painted = own.photo;
    });
  } else if (pane.is_held(left) && space.painted >= 0) {
    space.attempt([&] { space.editor.extend_stroke(space.painted, pixel_at_mouse(pane)); });
  }
}

void draw_masks(const Pane& pane, const PlacedPhoto& photo) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  for (const PhotoMask& mask : photo.masks) {
    const ImU32 colour = mask.kind == MaskKind::keep ? keep_colour : remove_colour;
    const ImU32 faint = (colour & ~IM_COL32_A_MASK) | IM_COL32(0, 0, 0, 90);
    const auto radius = static_cast<float>(mask.radius_px / pane.viewport().step);
    for (const Vector2 point : mask.points) list.PathLineToMergeDuplicate(on_screen(pane, point));
    list.PathStroke(radius > 0 ? faint : colour, radius > 0 ? ImDrawFlags_None : ImDrawFlags_Closed,
                    radius > 0 ? 2 * radius : 2);
    for (const Vector2 end : {mask.points.front(), mask.points.back()})
      list.AddCircleFilled(on_screen(pane, end), radius, faint, 24);
  }
}

void add_point(Workspace& space, int first_side) {
  PhotoPane& first = space.photos[first_side];
  PhotoPane& second = space.photos[1 - first_side];
  const int placed = space.editor.placed_count();
  const Vector2 in_first = std::exchange(first.click, {}).value();
  const Vector2 in_second = std::exchange(second.click, {}).value();
  space.attempt([&] {
    space.message.clear();
    const bool is_refined = space.editor.add_point(first.photo, in_first, second.photo, in_second);
    if (!is_refined) space.message = "Nothing there looked alike, so the point lies where you clicked.";
    if (space.editor.placed_count() == placed) return;
    (first.photo >= placed ? first : second).photo = placed;
    if (is_refined) space.message = "The photo is placed roughly. Add a second point, far from this one.";
  });
}

void use_points(Workspace& space, int side) {
  PhotoPane& own = space.photos[side];
  const PhotoPane& other = space.photos[1 - side];
  const Pane& pane = own.pane;
  const PlacedPhoto& photo = space.editor.photos()[own.photo];
  const Vector2 pixel = pixel_at_mouse(pane);
  if (pane.is_pressed(left) && pixel.x >= 0 && pixel.y >= 0 && pixel.x < photo.width &&
      pixel.y < photo.height) {
    own.click = pixel;
    if (other.click) add_point(space, 1 - side);
  }
  ImDrawList& list = *ImGui::GetWindowDrawList();
  if (own.click) list.AddCircle(on_screen(pane, *own.click), 9, chosen_colour, 16, 2);
  const std::optional<std::size_t> shown = shown_pair(space);
  if (!shown) return;
  const PhotoPair& pair = space.editor.control_points()[*shown];
  std::optional<std::size_t> nearest;
  double least = std::pow(10 * pane.viewport().step, 2);
  for (std::size_t i = 0; i < pair.points.size(); ++i) {
    const Vector2 point = pair.a == own.photo ? pair.points[i].a : pair.points[i].b;
    const ImU32 colour = pair.points[i].kind == PointKind::manual ? chosen_colour : keep_colour;
    const ImVec2 at = on_screen(pane, point);
    list.AddCircle(at, 4, IM_COL32_BLACK, 8, 3.5F);
    list.AddCircle(at, 4, colour, 8, 1.5F);
    const std::string number = fmt::format("{}", i + 1);
    list.AddText({at.x + 6, at.y - 13}, IM_COL32_BLACK, number.c_str());
    list.AddText({at.x + 5, at.y - 14}, colour, number.c_str());
    if (squared_distance(point, pixel) >= least) continue;
    least = squared_distance(point, pixel);
    nearest = i;
  }
  if (nearest && pane.is_pressed(ImGuiMouseButton_Right))
    space.attempt([&] { space.editor.remove_points(*shown, {&*nearest, 1}); });
}

}  // namespace

std::string file_name_of(const PlacedPhoto& photo) {
  return std::filesystem::path(photo.name).filename().string();
}

std::optional<std::size_t> shown_pair(const Workspace& space) {
  const std::vector<PhotoPair>& pairs = space.editor.control_points();
  const auto found = std::ranges::find_if(pairs, [&](const PhotoPair& pair) {
    return std::minmax(pair.a, pair.b) == std::minmax(space.photos[0].photo, space.photos[1].photo);
  });
  return found == pairs.end() ? std::nullopt : std::optional<std::size_t>(found - pairs.begin());
}

void show_photo(Workspace& space, int side, ImVec2 corner, ImVec2 size) {
  PhotoPane& own = space.photos[side];
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const ImVec2 label{corner.x + 8, corner.y + 4};
  if (own.photo < 0) {
    list.AddText(label, ImGui::GetColorU32(ImGuiCol_TextDisabled), "Choose a photo in the list.");
    return;
  }
  const PlacedPhoto photo = space.editor.photos()[own.photo];
  own.pane.begin(side == 0 ? "first" : "second", corner, size, {{}, {1.0 * photo.width, 1.0 * photo.height}},
                 1);
  if (const std::pair key(photo.index, own.pane.viewport()); std::exchange(own.drawn, key) != key)
    space.attempt([&] {
      own.pane.take(space.route, space.stream, space.editor.picture_of(own.photo, own.pane.viewport()));
    });
  own.pane.draw_picture();
  draw_masks(own.pane, photo);
  if (space.is_painting()) paint(space, own);
  if (space.is_painting() && own.pane.is_hovered()) draw_brush(space);
  if (space.tool == Tool::points) use_points(space, side);
  draw_label(label, IM_COL32_WHITE, file_name_of(photo));
  Pane::end();
}

}  // namespace pixmoor::editor
