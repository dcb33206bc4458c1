// The side panel's lists of marks and of segments, and the window of tags.
#include <fmt/format.h>

#include "base/text.h"
#include "viewer/panel.h"
#include "window/widgets.h"

namespace pixmoor::viewer {

using namespace window;

namespace {

std::string describe(const Statistics& found, const Study& study) {
  if (found.count == 0) return "no voxels";
  const std::string volume = study.has_position ? fmt::format(", {:.5g} mm3", found.volume_mm3) : "";
  return fmt::format("{} voxels{}\nmean {:.5g} {}, deviation {:.4g}\nfrom {:.5g} to {:.5g} {}", found.count,
                     volume, found.mean, study.unit, found.deviation, found.min, found.max, study.unit);
}

}  // namespace

void list_marks(Scene& scene, const Readings& readings) {
  Marks& marks = scene.marks;
  if (marks.all.empty()) {
    ImGui::TextDisabled("Draw with tools 5 to 7");
  } else {
    begin_list("marks", marks.all.size());
    for (std::size_t i = 0; i < marks.all.size(); ++i) {
      const std::string text =
          fmt::format("{} {}: {}", i + 1, name_of(marks.all[i].kind), scene.describe(marks.all[i]));
      if (list_row(i, text, marks.chosen == i)) scene.go_to_mark(i);
    }
    ImGui::EndChild();
    if (ImGui::Button("Remove")) marks.remove_chosen();
    ImGui::SameLine();
    if (ImGui::Button("Clear")) marks.clear();
  }
  ImGui::SameLine();
  if (ImGui::Button("Undo")) marks.undo();
  const AreaReading* area = marks.chosen ? readings.of(marks.all[*marks.chosen]) : nullptr;
  if (area == nullptr) return;
  ImGui::TextUnformatted(describe(area->statistics, scene.study).c_str());
  ImGui::PlotHistogram("##histogram", area->histogram.data(), static_cast<int>(area->histogram.size()), 0,
                       nullptr, 0, FLT_MAX, {ImGui::GetContentRegionAvail().x, 3 * ImGui::GetFontSize()});
}

void list_segments(Scene& scene, const Readings& readings) {
  Overlays& overlays = scene.study.overlays;
  const std::vector<Segment>& segments = overlays.segments();
  std::vector<int>& hidden = overlays.settings.hidden_segments;
  begin_list("segments", segments.size(), ImGui::GetFrameHeightWithSpacing());
  for (int i = 0; i < std::ssize(segments); ++i) {
    const auto [red, green, blue] = segments[i].colour;
    ImGui::PushID(i);
    ImGui::PushStyleColor(ImGuiCol_CheckMark, IM_COL32(red, green, blue, 255));
    if (bool shows = std::ranges::count(hidden, i) == 0; ImGui::Checkbox("##shows", &shows))
      shows ? void(std::erase(hidden, i)) : hidden.push_back(i);
    ImGui::PopStyleColor();
    ImGui::SameLine();
    const float start = ImGui::GetCursorPosX();
    if (ImGui::Selectable("##name", scene.chosen_segment == i)) scene.go_to_segment(i);
    ImGui::SameLine(start);
    ImGui::TextUnformatted(segments[i].name.c_str());
    ImGui::PopID();
  }
  ImGui::EndChild();
  if (readings.segment) ImGui::TextUnformatted(describe(*readings.segment, scene.study).c_str());
}

void show_tags(const Scene& scene, Controls& controls) {
  const std::pair place(nearest_slice(scene.layout, scene.crosshair), scene.time);
  if (std::exchange(controls.tags_place, place) != place)
    controls.tags = scene.study.read_tags(place.first, place.second);
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({screen.x * 0.5F, screen.y * 0.1F}, ImGuiCond_FirstUseEver);
  ImGui::SetNextWindowSize({screen.x * 0.48F, screen.y * 0.8F}, ImGuiCond_FirstUseEver);
  if (ImGui::Begin("Tags", &controls.shows_tags)) {
    ImGui::InputText("Find", controls.tag_filter.data(), controls.tag_filter.size());
    const std::string filter = lowercase(controls.tag_filter.data());
    const auto line_of = [](const DicomTag& tag) {
      return fmt::format("{:{}}{:9} {} {}", "", 2 * tag.depth, tag.number, tag.keyword, tag.value);
    };
    std::vector<const DicomTag*> shown;
    for (const DicomTag& tag : controls.tags) {
      if (filter.empty() || lowercase(line_of(tag)).find(filter) != std::string::npos) shown.push_back(&tag);
    }
    ImGui::BeginChild("list", {}, {}, ImGuiWindowFlags_HorizontalScrollbar);
    ImGuiListClipper clipper;
    for (clipper.Begin(static_cast<int>(shown.size())); clipper.Step();) {
      for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i)
        ImGui::TextUnformatted(line_of(*shown[i]).c_str());
    }
    ImGui::EndChild();
  }
  ImGui::End();
}

}  // namespace pixmoor::viewer
