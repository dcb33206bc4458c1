// Small widgets for side panels.
#pragma once

#include <imgui.h>

#include "pixmoor/names.h"

namespace pixmoor::window {

inline void show_warning(const std::string& text) {
  ImGui::PushStyleColor(ImGuiCol_Text, IM_COL32(255, 190, 80, 255));
  ImGui::TextWrapped("%s", text.c_str());
  ImGui::PopStyleColor();
}

/// Shows a combo box. Returns the index of the name that was picked in this frame, if any was.
inline std::optional<std::size_t> pick(const char* label, std::string_view shown,
                                       std::span<const std::string_view> names) {
  std::optional<std::size_t> picked;
  if (!ImGui::BeginCombo(label, std::string(shown).c_str())) return picked;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (ImGui::Selectable(std::string(names[i]).c_str(), names[i] == shown)) picked = i;
  }
  ImGui::EndCombo();
  return picked;
}

template <class Enum>
void choose(const char* label, Enum& value) {
  if (const auto picked = pick(label, name_of(value), names_of<Enum>)) value = static_cast<Enum>(*picked);
}

inline void slide(const char* label, double& value, double low, double high, const char* format = "%.2f") {
  ImGui::SliderScalar(label, ImGuiDataType_Double, &value, &low, &high, format, ImGuiSliderFlags_AlwaysClamp);
}

inline void drag(const char* label, double& value, double speed, double low = -1e20, double high = 1e20) {
  ImGui::DragScalar(label, ImGuiDataType_Double, &value, static_cast<float>(speed), &low, &high, "%.5g",
                    ImGuiSliderFlags_AlwaysClamp | ImGuiSliderFlags_NoRoundToFormat);
}

/// A row of a list. Returns true if it was clicked. Its text is drawn plainly, since Dear ImGui hides
/// whatever follows "##" in a label.
inline bool list_row(std::size_t index, const std::string& text, bool is_chosen) {
  ImGui::PushID(static_cast<int>(index));
  const bool is_clicked = ImGui::Selectable("##row", is_chosen);
  if (ImGui::IsItemHovered()) ImGui::SetTooltip("%s", text.c_str());
  ImGui::SameLine(1);
  ImGui::TextUnformatted(text.c_str());
  ImGui::PopID();
  return is_clicked;
}

/// Begins a child window that shows up to six rows, and scrolls for more.
inline void begin_list(const char* name, std::size_t rows,
                       float row_height = ImGui::GetTextLineHeightWithSpacing()) {
  ImGui::BeginChild(name, {0, static_cast<float>(std::clamp<std::size_t>(rows, 1, 6)) * row_height});
}

}  // namespace pixmoor::window
