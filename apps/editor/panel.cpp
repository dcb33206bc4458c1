// The side panel, and the keys.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "editor/workspace.h"
#include "window/gui.h"
#include "window/widgets.h"

namespace pixmoor::editor {
namespace {

using namespace window;

constexpr std::array tool_hints{
    "Drag to set the centre and the horizon. Drag with the right button to roll.",
    "Draw along something upright, and then along another. Or draw along the horizon.",
    "Drag a rectangle.",
    "Paint over what should go. Another photo takes its place; where there is none, Fill does.",
    "Choose a photo with the right button or in the list, and paint over what should be taken from it.",
    "Click the same thing in both photos. The right button deletes a point. In the list, it chooses the "
    "second photo."};

bool section(const char* name) { return ImGui::CollapsingHeader(name, ImGuiTreeNodeFlags_DefaultOpen); }

void travel(Workspace& space, void (PanoramaEditor::*step)()) {
  // The photos' numbers change when one gains or loses its place, so the chosen ones are found again by their
  // files.
  const std::vector<PlacedPhoto> before = space.editor.photos();
  space.attempt([&] { (space.editor.*step)(); });
  const std::vector<PlacedPhoto>& after = space.editor.photos();
  for (PhotoPane& own : space.photos) {
    if (own.photo >= 0 && after[own.photo].index != before[own.photo].index)
      own.photo = static_cast<int>(std::ranges::find(after, before[own.photo].index, &PlacedPhoto::index) -
                                   after.begin());
    own.click.reset();
  }
}

void choose_tool(Workspace& space, Tool tool) {
  space.tool = tool;
  if (tool != Tool::points) return;
  // A photo that was left out is the likeliest reason to come here.
  const int count = static_cast<int>(space.editor.photos().size());
  if (space.photos[0].photo < 0) space.choose_photo(0, 0);
  if (space.photos[1].photo < 0 && count > 1)
    space.choose_photo(1, space.editor.placed_count() < count ? space.editor.placed_count()
                                                              : (space.photos[0].photo + 1) % count);
}

void show_tools(Workspace& space) {
  for (std::size_t i = 0; i < names_of<Tool>.size(); ++i) {
    if (i % 3 != 0) ImGui::SameLine(static_cast<float>(i % 3) * 7.2F * ImGui::GetFontSize());
    if (ImGui::RadioButton(fmt::format("{} {}", i + 1, names_of<Tool>[i]).c_str(),
                           space.tool == static_cast<Tool>(i)))
      choose_tool(space, static_cast<Tool>(i));
  }
  ImGui::BeginChild("hint", {0, 3 * ImGui::GetTextLineHeight() + ImGui::GetFrameHeightWithSpacing() + 8});
  ImGui::TextWrapped("%s", tool_hints[static_cast<std::size_t>(space.tool)]);
  const int chosen = space.photos[0].photo;
  if (space.is_painting()) {
    ImGui::SetNextItemWidth(7 * ImGui::GetFontSize());
    slide("Brush", space.brush_px, 2, 200, "%.0f");
    ImGui::SameLine();
    if (ImGui::Button("Clear photo") && chosen >= 0) space.attempt([&] { space.editor.clear_masks(chosen); });
  }
  const std::optional<std::size_t> pair = space.tool == Tool::points ? shown_pair(space) : std::nullopt;
  if (pair && ImGui::Button("Delete this pair's points")) {
    std::vector<std::size_t> all(space.editor.control_points()[*pair].points.size());
    std::iota(all.begin(), all.end(), 0);
    space.attempt([&] { space.editor.remove_points(*pair, all); });
  }
  ImGui::EndChild();
}

void show_framing(Workspace& space) {
  PanoramaEditor& editor = space.editor;
  Framing framing = editor.framing();
  const auto angle = [](const char* label, double& degrees, double low, double high,
                        const char* format = "%.2f") {
    ImGui::DragScalar(label, ImGuiDataType_Double, &degrees, 0.1F, &low, &high, format,
                      ImGuiSliderFlags_AlwaysClamp | ImGuiSliderFlags_NoRoundToFormat);
  };
  if (editor.model() != Model::flat) {
    if (const auto picked =
            pick("Projection", name_of(framing.projection), std::span(names_of<Projection>).subspan(1))) {
      framing = {.projection = static_cast<Projection>(*picked + 1),
                 .yaw = framing.yaw,
                 .pitch = framing.pitch,
                 .roll = framing.roll,
                 .crop = framing.crop,
                 .fill = framing.fill};
      // These cannot hold a wide panorama whole.
      const Box whole = editor.bounds();
      const bool is_wide = whole.high.x - whole.low.x > 2.4 || whole.high.y - whole.low.y > 2;
      if (is_wide && framing.projection == Projection::planar) framing.fov = {100, 0};
      if (is_wide && framing.projection == Projection::panini) framing.fov = {160, 0};
      if (whole.high.y - whole.low.y > 2 && framing.projection == Projection::cylindrical)
        framing.fov = {360, 110};
      space.panorama.fit();
    }
    angle("Yaw", framing.yaw, -180, 180);
    angle("Pitch", framing.pitch, -90, 90);
  }
  angle("Roll", framing.roll, -180, 180);
  ImGui::SameLine();
  if (ImGui::SmallButton("Reset")) framing.yaw = framing.pitch = framing.roll = 0;
  if (editor.model() != Model::flat) {
    const std::array<double, 2> before = framing.fov;
    bool has_fov = before[0] > 0;
    if (ImGui::Checkbox("Set the field of view", &has_fov)) framing.fov = {has_fov ? 100.0 : 0, 0};
    if (has_fov) angle("Across", framing.fov[0], 1, 360, "%.1f");
    if (has_fov) angle("Down", framing.fov[1], 0, 360, framing.fov[1] > 0 ? "%.1f" : "auto");
    if (framing.fov != before) framing.size = {};
  }
  ImGui::Checkbox("Crop to photos", &framing.crop);
  ImGui::SameLine();
  ImGui::Checkbox("Fill", &framing.fill);
  ImGui::SameLine();
  if (ImGui::Button("Uncrop")) {
    framing.window = Framing().window;
    framing.crop = false;
  }
  if (framing != editor.framing()) space.attempt([&] { editor.set_framing(framing); });

  ExposureMode mode = editor.exposure();
  double stops = editor.stops();
  choose("Exposure", mode);
  slide("Stops", stops, -3, 3, "%+.1f");
  if (mode != editor.exposure() || stops != editor.stops())
    space.attempt([&] { editor.set_exposure(mode, stops); });
}

void zoom_to_full_size(Workspace& space) {
  Pane& pane = space.panorama;
  pane.look_at(pane.is_hovered() ? pane.mouse() : pane.viewport().centre, space.editor.full_size_step());
}

void show_view(Workspace& space) {
  if (ImGui::Button("Fit")) space.panorama.fit();
  ImGui::SameLine();
  if (ImGui::Button("Full size")) zoom_to_full_size(space);
  ImGui::SameLine();
  ImGui::Text("%.0f%%", 100 * space.editor.full_size_step() / space.panorama.viewport().step);
  ImGui::Checkbox("Seams", &space.shows_seams);
  ImGui::SameLine();
  ImGui::Checkbox("Outlines", &space.shows_outlines);
  if (ImGui::ArrowButton("before", ImGuiDir_Left)) visit_worst_place(space, -1);
  ImGui::SameLine();
  if (ImGui::ArrowButton("next", ImGuiDir_Right)) visit_worst_place(space, 1);
  ImGui::SameLine();
  ImGui::TextUnformatted("Worst places");
}

void list_photos(Workspace& space) {
  ImGui::BeginChild("photos",
                    {0, std::max(ImGui::GetContentRegionAvail().y, 4 * ImGui::GetFrameHeightWithSpacing())});
  for (int photo = 0; photo < std::ssize(space.editor.photos()); ++photo) {
    const bool is_placed = photo < space.editor.placed_count();
    bool is_shown = is_placed && space.editor.photos()[photo].is_shown;
    const std::string name = file_name_of(space.editor.photos()[photo]) + (is_placed ? "" : " (left out)");
    ImGui::PushID(photo);
    ImGui::BeginDisabled(!is_placed);
    if (ImGui::Checkbox("##shown", &is_shown))
      space.attempt([&] { space.editor.set_shown(photo, is_shown); });
    ImGui::EndDisabled();
    ImGui::SameLine();
    const float indent = ImGui::GetCursorPosX();
    const bool is_first = space.photos[0].photo == photo;
    if (ImGui::Selectable("##name",
                          is_first || (space.tool == Tool::points && space.photos[1].photo == photo)))
      space.choose_photo(0, is_first && space.tool != Tool::points ? -1 : photo);
    if (ImGui::IsItemClicked(ImGuiMouseButton_Right)) space.choose_photo(1, photo);
    ImGui::SameLine(indent);
    ImGui::TextUnformatted(name.c_str());
    ImGui::PopID();
  }
  ImGui::EndChild();
}

/// A button, and the path of the file that it writes.
bool file_row(const char* label, std::string& path) {
  const bool is_clicked = ImGui::Button(label, {4.5F * ImGui::GetFontSize(), 0});
  ImGui::SameLine();
  ImGui::SetNextItemWidth(-1);
  std::array<char, 4096> text{};
  path.copy(text.data(), text.size() - 1);
  ImGui::PushID(label);
  if (ImGui::InputText("##path", text.data(), text.size())) path = text.data();
  if (ImGui::IsItemHovered()) ImGui::SetTooltip("%s", path.c_str());
  ImGui::PopID();
  return is_clicked;
}

}  // namespace

void draw_panel(Workspace& space, Commands& commands) {
  ImGui::PushItemWidth(-7 * ImGui::GetFontSize());
  if (file_row("Save", commands.project_path)) commands.wants_to_save = true;
  if (file_row("Export", commands.export_path)) commands.wants_to_export = true;
  for (const bool is_undo : {true, false}) {
    ImGui::BeginDisabled(is_undo ? !space.editor.can_undo() : !space.editor.can_redo());
    if (ImGui::Button(is_undo ? "Undo" : "Redo"))
      travel(space, is_undo ? &PanoramaEditor::undo : &PanoramaEditor::redo);
    ImGui::EndDisabled();
    ImGui::SameLine();
  }
  ImGui::TextDisabled("%s%s", space.export_size.c_str(), commands.is_saved ? "" : "  Not saved");
  if (section("Tools")) show_tools(space);
  if (section("Picture")) show_framing(space);
  if (section("View")) show_view(space);
  if (section("Photos")) list_photos(space);
  ImGui::PopItemWidth();
}

void handle_keys(Workspace& space, Commands& commands) {
  const ImGuiIO& io = ImGui::GetIO();
  if (io.WantTextInput || ImGui::IsAnyMouseDown()) return;
  for (const ImWchar key : io.InputQueueCharacters) {
    if (key >= '1' && key < '1' + names_of<Tool>.size()) choose_tool(space, static_cast<Tool>(key - '1'));
    switch (key) {
      case control_character('z'):
        travel(space, io.KeyShift ? &PanoramaEditor::redo : &PanoramaEditor::undo);
        break;
      case control_character('y'):
        travel(space, &PanoramaEditor::redo);
        break;
      case control_character('s'):
        commands.wants_to_save = true;
        break;
      case control_character('e'):
        commands.wants_to_export = true;
        break;
      case control_character('q'):
        commands.wants_to_close = true;
        break;
      case 'f':
        space.panorama.fit();
        break;
      case 'z':
        zoom_to_full_size(space);
        break;
      case 's':
        space.shows_seams = !space.shows_seams;
        break;
      case 'o':
        space.shows_outlines = !space.shows_outlines;
        break;
      case 'n':
        visit_worst_place(space, 1);
        break;
      case 'p':
        visit_worst_place(space, -1);
        break;
      case '[':
        space.brush_px = std::max(space.brush_px / 1.25, 2.0);
        break;
      case ']':
        space.brush_px = std::min(space.brush_px * 1.25, 200.0);
        break;
      default:
        break;
    }
  }
}

}  // namespace pixmoor::editor
