// The pane of the panorama: its tools, its picture, and what is drawn over that.
#include <fmt/format.h>

#include <numbers>
#include <utility>

#include "editor/workspace.h"

namespace pixmoor::editor {
namespace {

constexpr int left = ImGuiMouseButton_Left;
constexpr int right = ImGuiMouseButton_Right;
/// The ring round a worst place lasts as long as the message that begins with this.
constexpr std::string_view place_word = "Place ";

bool has_moved(const Workspace& space) {
  constexpr double least_pixels = 4;
  return std::sqrt(squared_distance(space.pressed, space.panorama.mouse())) >
         least_pixels * space.panorama.viewport().step;
}

bool is_mouse_moving() { return ImGui::GetIO().MouseDelta.x != 0 || ImGui::GetIO().MouseDelta.y != 0; }

void move(Workspace& space) {
  Pane& pane = space.panorama;
  PanoramaEditor& editor = space.editor;
  if (!is_mouse_moving() || pane.is_pressed(left) || pane.is_pressed(right)) return;
  if (pane.is_held(left) && editor.model() == Model::flat) return pane.follow_mouse();
  if (pane.is_held(left)) space.attempt([&] { editor.drag(space.grabbed, pane.mouse()); });
  if (!pane.is_held(right)) return;
  const Vector2 now = pane.mouse();
  const Vector2 before = std::exchange(space.pressed, now);
  Framing framing = editor.framing();
  const double turn = std::atan2(before.x * now.y - before.y * now.x, before.x * now.x + before.y * now.y);
  framing.roll = std::remainder(framing.roll - turn * 180 / std::numbers::pi, 360);
  space.attempt([&] { editor.set_framing(framing); });
}

void crop_to_drag(Workspace& space) {
  const Box whole = space.editor.bounds();
  const auto shares = [&](double Vector2::* axis) {
    const auto share = [&](Vector2 place) {
      return std::clamp((place.*axis - whole.low.*axis) / (whole.high.*axis - whole.low.*axis), 0.0, 1.0);
    };
    return std::minmax({share(space.pressed), share(space.panorama.mouse())});
  };
  const auto [first_x, last_x] = shares(&Vector2::x);
  const auto [first_y, last_y] = shares(&Vector2::y);
  Framing framing = space.editor.framing();
  framing.window = {first_x, first_y, last_x, last_y};
  framing.crop = false;
  if (first_x < last_x && first_y < last_y) space.attempt([&] { space.editor.set_framing(framing); });
}

bool has_pixel(const PlacedPhoto& photo, std::optional<Vector2> pixel) {
  return pixel && pixel->x >= 0 && pixel->y >= 0 && pixel->x < photo.width && pixel->y < photo.height;
}

/// Whether the painted photo is the only one that has some place under the brush.
bool would_leave_a_hole(const Workspace& space) {
  const PanoramaEditor& editor = space.editor;
  const Vector2 centre = space.panorama.mouse();
  const double radius = space.brush_px * space.panorama.viewport().step;
  for (int i = 0; i < 8; ++i) {
    const double angle = i * std::numbers::pi / 4;
    const Vector3 direction =
        editor.direction_at({centre.x + radius * std::cos(angle), centre.y + radius * std::sin(angle)});
    std::vector<int> having;
    for (int photo = 0; photo < editor.placed_count(); ++photo) {
      if (editor.photos()[photo].is_shown &&
          has_pixel(editor.photos()[photo], editor.pixel_of(photo, direction)))
        having.push_back(photo);
    }
    if (having == std::vector{space.painted}) return true;
  }
  return false;
}

/// A stroke goes to the photo that is shown where it begins. One that keeps goes to the photo that the user
/// chose, and begins when it enters that.
void paint(Workspace& space) {
  const Pane& pane = space.panorama;
  PanoramaEditor& editor = space.editor;
  const Vector3 direction = editor.direction_at(pane.mouse());
  if (pane.is_held(left) && space.painted < 0) {
    const int chosen = space.photos[0].photo;
    const bool is_bound =
        space.tool == Tool::keep && space.is_choice_firm && chosen >= 0 && chosen < editor.placed_count();
    if (is_bound && !has_pixel(editor.photos()[chosen], editor.pixel_of(chosen, direction))) {
      space.message = file_name_of(editor.photos()[chosen]) + " is chosen, and does not have that place.";
      return;
    }
    space.message.clear();
    const int photo = is_bound ? chosen : editor.photo_at(direction);
    if (photo < 0) return;
    const auto pixel = editor.pixel_of(photo, direction);
    const auto beside =
        editor.pixel_of(photo, editor.direction_at({pane.mouse().x, pane.mouse().y + pane.viewport().step}));
    if (!pixel || !beside) return;
    if (photo != chosen) {
      space.choose_photo(0, photo);
      space.is_choice_firm = false;
    }
    space.painted = photo;
    space.attempt([&] {
      editor.begin_stroke(photo, space.tool == Tool::keep ? MaskKind::keep : MaskKind::remove, *pixel,
                          space.brush_px * std::sqrt(squared_distance(*pixel, *beside)));
    });
  } else if (pane.is_held(left) && is_mouse_moving()) {
    if (const auto pixel = editor.pixel_of(space.painted, direction))
      space.attempt([&] { editor.extend_stroke(space.painted, *pixel); });
  }
}

/// Chooses the next photo that has the place under the mouse.
void choose_next_photo(Workspace& space) {
  const PanoramaEditor& editor = space.editor;
  for (int step = 1; step <= editor.placed_count(); ++step) {
    const int photo = (space.photos[0].photo + step) % editor.placed_count();
    if (has_pixel(editor.photos()[photo], editor.pixel_of(photo, space.grabbed)))
      return space.choose_photo(0, photo);
  }
}

void use_tool(Workspace& space) {
  const Pane& pane = space.panorama;
  if (pane.is_pressed(left) || pane.is_pressed(right)) {
    space.pressed = pane.mouse();
    space.grabbed = space.editor.direction_at(space.pressed);
    space.painted = -1;
  }
  if (space.tool == Tool::move) move(space);
  if (space.is_painting()) paint(space);
  if (space.tool == Tool::remove && pane.is_held(left) && !space.editor.framing().fill &&
      would_leave_a_hole(space))
    space.message =
        "No other photo has all of that, so it leaves a hole. Tick Fill, or undo and use a smaller brush.";
  if (space.is_painting() && pane.is_pressed(right)) choose_next_photo(space);
  if (pane.is_released(left) && has_moved(space)) {
    if (space.tool == Tool::level) space.attempt([&] { space.editor.level(space.pressed, pane.mouse()); });
    if (space.tool == Tool::crop) crop_to_drag(space);
  }
  if (space.tool != Tool::points) return;
  for (const int side : {left, right}) {
    if (const int photo = pane.is_pressed(side) ? space.editor.photo_at(space.grabbed) : -1; photo >= 0)
      space.choose_photo(side, photo);
  }
}

void update_picture(Workspace& space, bool may_settle) {
  Pane& pane = space.panorama;
  if (space.is_stale || space.drawn != pane.viewport()) {
    // Two cores manage about this many pixels at the rate of a mouse.
    constexpr double pixels_of_a_cpu = 3e5;
    const double pixels = 1.0 * pane.viewport().width * pane.viewport().height;
    const int coarseness = space.stream.device().info().is_gpu
                               ? 1
                               : static_cast<int>(std::ceil(std::sqrt(pixels / pixels_of_a_cpu)));
    space.attempt(
        [&] { pane.take(space.route, space.stream, space.editor.draft(pane.viewport(), coarseness)); });
    space.is_exact = false;
  } else if (may_settle && !space.is_exact) {
    space.attempt([&] { pane.take(space.route, space.stream, space.editor.exact(pane.viewport())); });
    space.is_exact = true;
  }
  space.is_stale = false;
  space.drawn = pane.viewport();
}

/// Draws the line between two directions, unless it leaves the pane or jumps across the surface's cut.
/// Returns whether it did.
bool draw_between(const Workspace& space, Vector3 from, Vector3 to, ImU32 colour, float thickness) {
  const auto a = space.editor.place_of(from);
  const auto b = space.editor.place_of(to);
  if (!a || !b || squared_distance(*a, *b) > 1) return false;
  const Pane& pane = space.panorama;
  const ImVec2 start = pane.on_screen(*a);
  const ImVec2 end = pane.on_screen(*b);
  if (!ImGui::IsRectVisible({std::min(start.x, end.x) - 1, std::min(start.y, end.y) - 1},
                            {std::max(start.x, end.x) + 1, std::max(start.y, end.y) + 1}))
    return false;
  ImGui::GetWindowDrawList()->AddLine(start, end, colour, thickness);
  return true;
}

void draw_outline(const Workspace& space, int photo, ImU32 colour) {
  constexpr int steps = 12;
  constexpr std::array<Vector2, 5> corners{{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}};
  const PlacedPhoto& own = space.editor.photos()[photo];
  Vector3 last;
  for (int i = 0; i <= 4 * steps; ++i) {
    const int side = std::min(i / steps, 3);
    const double along = 1.0 * i / steps - side;
    const Vector3 next = space.editor.direction_of(
        photo, {own.width * std::lerp(corners[side].x, corners[side + 1].x, along) - 0.5,
                own.height * std::lerp(corners[side].y, corners[side + 1].y, along) - 0.5});
    if (i > 0) draw_between(space, last, next, colour, 1);
    last = next;
  }
}

void draw_seams(Workspace& space) {
  // A list of Dear ImGui holds 65,536 vertices, and a line takes four.
  constexpr int most_lines = 9000;
  const std::vector<std::array<Vector3, 2>>& lines = space.editor.seam_lines();
  const Box whole = space.editor.bounds();
  const Viewport& viewport = space.panorama.viewport();
  const double share_seen = std::min(1.0, viewport.width * viewport.step / (whole.high.x - whole.low.x));
  const auto stride =
      static_cast<std::size_t>(1 + static_cast<double>(lines.size()) * share_seen / most_lines);
  int drawn = 0;
  for (std::size_t i = 0; i < lines.size() && drawn < most_lines; i += stride)
    drawn += draw_between(space, lines[i][0], lines[i][1], IM_COL32(0, 255, 255, 255), 1.5F) ? 1 : 0;
}

void dim_outside(const Pane& pane, const Box& kept) {
  constexpr float far_away = 1e5F;
  const ImVec2 low = pane.on_screen(kept.low);
  const ImVec2 high = pane.on_screen(kept.high);
  for (const auto& [from, to] : {std::pair<ImVec2, ImVec2>{{0, 0}, {far_away, low.y}},
                                 {{0, high.y}, {far_away, far_away}},
                                 {{0, low.y}, {low.x, high.y}},
                                 {{high.x, low.y}, {far_away, high.y}}}) {
    if (from.x < to.x && from.y < to.y)
      ImGui::GetWindowDrawList()->AddRectFilled(from, to, IM_COL32(28, 28, 31, 190));
  }
}

void annotate(Workspace& space) {
  const Pane& pane = space.panorama;
  PanoramaEditor& editor = space.editor;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const bool is_turning = space.tool == Tool::move && (pane.is_held(left) || pane.is_held(right));
  if (!is_turning) {
    const Box kept = editor.kept_bounds();
    dim_outside(pane, kept);
    space.export_size =
        fmt::format("about {:.0f}x{:.0f}", (kept.high.x - kept.low.x) / editor.full_size_step(),
                    (kept.high.y - kept.low.y) / editor.full_size_step());
  }
  if (space.shows_seams || (space.is_painting() && pane.is_held(left))) draw_seams(space);
  constexpr int most_outlines = 100;
  for (int photo = 0; photo < std::min(editor.placed_count(), most_outlines) && space.shows_outlines;
       ++photo) {
    if (editor.photos()[photo].is_shown) draw_outline(space, photo, IM_COL32(255, 255, 255, 150));
  }
  for (int side = 0; side < (space.tool == Tool::points ? 2 : 1); ++side) {
    if (const int photo = space.photos[side].photo;
        photo >= 0 && photo < editor.placed_count() && !is_turning)
      draw_outline(space, photo, chosen_colour);
  }
  if (is_turning || space.tool == Tool::level) {
    const ImVec2 middle = pane.on_screen({});
    list.AddLine({0, middle.y}, {1e5F, middle.y}, IM_COL32(255, 255, 255, 170));
    list.AddLine({middle.x, 0}, {middle.x, 1e5F}, IM_COL32(255, 255, 255, 170));
  }
  if (pane.is_held(left) && space.tool == Tool::level)
    list.AddLine(pane.on_screen(space.pressed), ImGui::GetMousePos(), chosen_colour, 2);
  if (pane.is_held(left) && space.tool == Tool::crop)
    list.AddRect(pane.on_screen(space.pressed), ImGui::GetMousePos(), chosen_colour);
  if (space.is_painting() && pane.is_hovered()) draw_brush(space);
  if (space.worst_place < 0 || !space.message.starts_with(place_word)) return;
  const std::vector<WorstPlace> places = editor.worst_places();
  if (space.worst_place >= std::ssize(places)) return;
  if (const auto place = editor.place_of(places[space.worst_place].direction))
    list.AddCircle(pane.on_screen(*place), 70, chosen_colour, 48, 2);
}

}  // namespace

void draw_label(ImVec2 corner, ImU32 colour, const std::string& text, float wrap_width) {
  if (text.empty()) return;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const ImVec2 size = ImGui::CalcTextSize(text.c_str(), nullptr, false, wrap_width);
  list.AddRectFilled({corner.x - 3, corner.y - 1}, {corner.x + size.x + 3, corner.y + size.y + 1},
                     IM_COL32(0, 0, 0, 200));
  list.AddText(nullptr, 0, corner, colour, text.c_str(), nullptr, wrap_width);
}

void draw_brush(const Workspace& space) {
  ImGui::GetWindowDrawList()->AddCircle(ImGui::GetMousePos(), static_cast<float>(space.brush_px),
                                        space.tool == Tool::keep ? keep_colour : remove_colour, 32, 2);
}

void visit_worst_place(Workspace& space, int steps) {
  const std::vector<WorstPlace> places = space.editor.worst_places();
  const int count = static_cast<int>(places.size());
  if (count == 0) {
    space.message = "No step was found along the seams.";
    return;
  }
  space.worst_place = space.worst_place < 0 ? 0 : (space.worst_place + steps + count) % count;
  const WorstPlace& worst = places[space.worst_place];
  space.panorama.look_at(space.editor.place_of(worst.direction).value_or(Vector2()),
                         space.editor.full_size_step());
  space.message = fmt::format("{}{} of {}: a step of {:.1f} pixels.", place_word, space.worst_place + 1,
                              count, worst.step_px);
}

void show_panorama(Workspace& space, ImVec2 corner, ImVec2 size, bool may_settle) {
  space.panorama.begin("panorama", corner, size, space.editor.bounds(), space.editor.full_size_step());
  use_tool(space);
  update_picture(space, may_settle);
  space.panorama.draw_picture();
  const bool was_stale = space.is_stale;
  space.attempt([&] { annotate(space); });
  space.is_stale = was_stale;
  Pane::end();
}

}  // namespace pixmoor::editor
