// The side panel's widgets, and the keyboard shortcuts.
#include "viewer/panel.h"

#include "window/widgets.h"

namespace pixmoor::viewer {

using namespace window;

namespace {

bool section(const char* name) { return ImGui::CollapsingHeader(name, ImGuiTreeNodeFlags_DefaultOpen); }

void list_series(const Scene& scene, Controls& controls) {
  begin_list("series", controls.series.size());
  for (std::size_t i = 0; i < controls.series.size(); ++i) {
    if (list_row(i, controls.series[i], i == controls.chosen_series)) controls.chosen_series = i;
  }
  ImGui::EndChild();
  for (const std::string& warning :
       std::span(scene.study.warnings).first(std::min<std::size_t>(scene.study.warnings.size(), 4)))
    show_warning(warning);
}

void draw_tool_controls(Scene& scene, Controls& controls) {
  constexpr std::array names{"1 Point", "2 Window", "3 Pan", "4 Zoom", "5 Ruler", "6 Area", "7 Angle"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i % 3 != 0) ImGui::SameLine(static_cast<float>(i % 3) * 7 * ImGui::GetFontSize());
    if (ImGui::RadioButton(names[i], scene.tool == static_cast<Tool>(i))) scene.tool = static_cast<Tool>(i);
  }
  ImGui::SameLine(14 * ImGui::GetFontSize());
  ImGui::Checkbox("Tags", &controls.shows_tags);
  if (ImGui::Button("Reset")) scene.reset_views(scene.is_flat());
  ImGui::SameLine();
  if (ImGui::Button("Along slices")) scene.reset_views(true);
  ImGui::SameLine();
  if (ImGui::Button("Screenshot")) controls.wants_screenshot = true;
  if (const int count = static_cast<int>(scene.study.time_points.size()); count > 1) {
    if (int time = scene.time + 1; ImGui::SliderInt("Time", &time, 1, count)) scene.set_time(time - 1);
    ImGui::SliderFloat("Frames/s", &scene.frames_per_second, 1, 120, "%.0f", ImGuiSliderFlags_AlwaysClamp);
    ImGui::Checkbox("Play", &scene.is_playing);
  }
}

void draw_plane_controls(Scene& scene) {
  DisplayOptions& display = scene.display;
  const DisplayOptions& first = scene.study.display;
  const ValueWindow before = display.window;
  if (const auto picked = pick("Window", "presets", window_presets))
    display.window = window_preset(window_presets[*picked]);
  drag("Centre", display.window.centre, display.window.width / 300);
  drag("Width", display.window.width, display.window.width / 200, first.window.width * 1e-4);
  choose("Function", display.window.function);
  if (display.window != before) display.lut.clear();
  choose("Colours", display.colour_map);
  slide("Gamma", display.gamma, 0.3, 3);
  slide("Sharpen", display.sharpen, 0, 5);
  ImGui::Checkbox("Invert", &display.invert);
  ImGui::SameLine();
  ImGui::Checkbox("Nearest", &display.nearest);
  ImGui::SameLine();
  if (ImGui::Button("As opened")) display = first;
  Plane& plane = scene.views[0];
  slide("Slab mm", plane.thickness_mm, 0, 100, "%.1f");
  choose("Slab", plane.slab);
  for (Plane& other : std::span(scene.views).subspan(1, 2)) {
    other.thickness_mm = plane.thickness_mm;
    other.slab = plane.slab;
  }
  Overlays& overlays = scene.study.overlays;
  if (overlays.second || !overlays.segments().empty()) slide("Overlay", overlays.settings.opacity, 0, 1);
  if (overlays.has_graphics) ImGui::Checkbox("Overlay planes and shutter", &overlays.settings.shows_graphics);
}

void show_speed(Controls& controls) {
  const FrameTimes& times = controls.times;
  ImGui::TextWrapped("%s", controls.device.c_str());
  ImGui::Text(
      "planes           %8.2f ms\n3D               %8.2f ms\ninterface        %8.2f ms\n"
      "whole frame      %8.2f ms\ninput to present %8.2f ms",
      times.planes, times.volume, times.interface, times.frame, times.latency);
  std::vector<std::string_view> names;
  for (const PresentMode mode : controls.present_modes) names.push_back(name_of(mode));
  if (names.empty()) return;
  if (const auto picked = pick("Present", name_of(controls.present_mode), names))
    controls.present_mode = controls.present_modes[*picked];
}

}  // namespace

void draw_panel(Scene& scene, const Readings& readings, Controls& controls) {
  ImGui::PushItemWidth(-6 * ImGui::GetFontSize());
  if (!controls.message.empty()) show_warning(controls.message);
  if (section("Series")) list_series(scene, controls);
  if (section("Tools")) draw_tool_controls(scene, controls);
  if (section("Marks")) list_marks(scene, readings);
  if (!scene.study.overlays.segments().empty() && section("Segments")) list_segments(scene, readings);
  if (section("Planes")) draw_plane_controls(scene);
  if (!scene.is_flat() && section("3D")) draw_volume_controls(scene, readings, controls);
  if (section("Speed")) show_speed(controls);
  if (ImGui::CollapsingHeader("Mouse and keys")) {
    for (const char* line : {"wheel, up, down: scroll", "ctrl+wheel: zoom", "right drag: window",
                             "middle drag: pan", "drag a line's dot: tilt", "drag in 3D: rotate",
                             "double click: enlarge", "left, right, space: time", "delete: remove the mark",
                             "c clear marks, z undo", "t tags, r reset", "s screenshot, q quit"}) {
      ImGui::TextUnformatted(line);
    }
  }
  ImGui::PopItemWidth();
}

void handle_keys(Scene& scene, Controls& controls) {
  const ImGuiIO& io = ImGui::GetIO();
  if (io.WantTextInput) return;
  if (ImGui::IsKeyPressed(ImGuiKey_RightArrow)) scene.set_time(scene.time + 1);
  if (ImGui::IsKeyPressed(ImGuiKey_LeftArrow)) scene.set_time(scene.time - 1);
  if (ImGui::IsKeyPressed(ImGuiKey_Delete)) scene.marks.remove_chosen();
  for (const ImWchar key : io.InputQueueCharacters) {
    if (key >= '1' && key <= '7') scene.tool = static_cast<Tool>(key - '1');
    if (key == ' ') scene.is_playing = !scene.is_playing && scene.study.time_points.size() > 1;
    if (key == 'r') scene.reset_views(scene.is_flat());
    if (key == 'c') scene.marks.clear();
    if (key == 'z') scene.marks.undo();
    if (key == 't') controls.shows_tags = !controls.shows_tags;
    if (key == 's') controls.wants_screenshot = true;
    if (key == 'q') controls.wants_to_close = true;
  }
}

}  // namespace pixmoor::viewer
