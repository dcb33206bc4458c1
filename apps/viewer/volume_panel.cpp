// The side panel's controls of the 3D view: the transfer function's editor, the crop box and the cuts.
#include "viewer/panel.h"
#include "window/widgets.h"

namespace pixmoor::viewer {

using namespace window;

namespace {

/// A graph of opacity against value. Its height goes with the square root of the opacity, since tissue that
/// can be seen through has very little.
class TransferGraph {
 public:
  explicit TransferGraph(ValueRange values)
      : values_(values),
        corner_(ImGui::GetCursorScreenPos()),
        size_(ImGui::GetContentRegionAvail().x, 6 * ImGui::GetFontSize()) {
    ImGui::InvisibleButton("transfer", {std::max(size_.x, 1.0F), size_.y},
                           ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonRight);
  }

  /// A click takes a point or adds one, a drag moves it, and a right click removes it.
  void edit(TransferFunction& transfer, std::size_t& chosen) const {
    const ImVec2 mouse = ImGui::GetIO().MousePos;
    const auto distance = [&](const TransferPoint& point) {
      return std::hypot(place_of(point).x - mouse.x, place_of(point).y - mouse.y);
    };
    const auto nearest = std::ranges::min_element(transfer, {}, distance);
    const bool is_on_point = distance(*nearest) < ImGui::GetFontSize() * 0.6F;
    const double value =
        std::lerp(values_.low, values_.high,
                  std::clamp((mouse.x - corner_.x - margin) / (size_.x - 2 * margin), 0.0F, 1.0F));
    const float height = std::clamp(1 - (mouse.y - corner_.y - margin) / (size_.y - 2 * margin), 0.0F, 1.0F);
    if (ImGui::IsItemClicked(ImGuiMouseButton_Left)) {
      const auto after = std::ranges::upper_bound(transfer, value, {}, &TransferPoint::value);
      const auto taken =
          is_on_point ? nearest : transfer.insert(after, {value, nearest->colour, height * height});
      chosen = taken - transfer.begin();
    } else if (ImGui::IsItemClicked(ImGuiMouseButton_Right) && is_on_point && transfer.size() > 2) {
      transfer.erase(nearest);
    } else if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left, 1)) {
      transfer[chosen].value = std::clamp(value, chosen > 0 ? transfer[chosen - 1].value : -1e30,
                                          chosen + 1 < transfer.size() ? transfer[chosen + 1].value : 1e30);
      transfer[chosen].opacity = height * height;
    }
    chosen = std::min(chosen, transfer.size() - 1);
  }

  void draw(const TransferFunction& transfer, std::size_t chosen, std::span<const float> histogram) const {
    ImDrawList& list = *ImGui::GetWindowDrawList();
    const ImVec2 end{corner_.x + size_.x, corner_.y + size_.y};
    list.PushClipRect(corner_, end, true);
    list.AddRectFilled(corner_, end, IM_COL32(0, 0, 0, 255));
    const float most = histogram.empty() ? 0 : std::log1p(std::ranges::max(histogram));
    for (std::size_t bin = 0; most > 0 && bin < histogram.size(); ++bin) {
      const auto edge = [&](std::size_t at) {
        return static_cast<float>(at) / static_cast<float>(histogram.size());
      };
      list.AddRectFilled(place(edge(bin), std::log1p(histogram[bin]) / most), place(edge(bin + 1), 0),
                         IM_COL32(70, 70, 75, 255));
    }
    for (std::size_t i = 0; i <= transfer.size(); ++i) {
      TransferPoint from = transfer[i > 0 ? i - 1 : 0];
      TransferPoint to = transfer[std::min(i, transfer.size() - 1)];
      if (i == 0) from.value = std::min(values_.low, to.value);
      if (i == transfer.size()) to.value = std::max(values_.high, from.value);
      constexpr int pieces = 16;
      const auto at = [&](int piece) {
        const float share = static_cast<float>(piece) / pieces;
        return place_of({.value = std::lerp(from.value, to.value, share),
                         .opacity = std::lerp(from.opacity, to.opacity, share)});
      };
      for (int piece = 0; piece < pieces; ++piece) list.AddLine(at(piece), at(piece + 1), IM_COL32_WHITE);
    }
    for (std::size_t i = 0; i < transfer.size(); ++i) {
      const auto [red, green, blue] = transfer[i].colour;
      list.AddCircleFilled(place_of(transfer[i]), i == chosen ? 6 : 4.5F, IM_COL32_WHITE);
      list.AddCircleFilled(place_of(transfer[i]), i == chosen ? 4.5F : 3.5F, ImColor(red, green, blue));
    }
    list.PopClipRect();
  }

 private:
  static constexpr float margin = 6;

  ImVec2 place(float across, float up) const {
    return {corner_.x + margin + (size_.x - 2 * margin) * across,
            corner_.y + margin + (size_.y - 2 * margin) * (1 - up)};
  }

  /// A point beyond the volume's values is shown at the edge, where it can still be taken.
  ImVec2 place_of(const TransferPoint& point) const {
    const double across = (point.value - values_.low) / (values_.high - values_.low);
    return place(static_cast<float>(std::clamp(across, 0.0, 1.0)), std::sqrt(point.opacity));
  }

  ValueRange values_;
  ImVec2 corner_;
  ImVec2 size_;
};

void edit_transfer(Scene& scene, const Readings& readings, Controls& controls) {
  TransferFunction& transfer = scene.transfer;
  if (const auto picked = pick("Matter", "presets", transfer_presets))
    transfer = transfer_preset(transfer_presets[*picked]);
  std::size_t& chosen = controls.transfer_point = std::min(controls.transfer_point, transfer.size() - 1);
  const TransferGraph graph(readings.values);
  graph.edit(transfer, chosen);
  graph.draw(transfer, chosen, readings.histogram);
  ImGui::ColorEdit3("##colour", transfer[chosen].colour.data(), ImGuiColorEditFlags_NoInputs);
  ImGui::SameLine();
  ImGui::Text("%.5g %s, opacity %.3f", transfer[chosen].value, scene.study.unit.c_str(),
              transfer[chosen].opacity);
}

}  // namespace

void draw_volume_controls(Scene& scene, const Readings& readings, Controls& controls) {
  edit_transfer(scene, readings, controls);
  ImGui::Checkbox("Shade", &scene.shades);
  ImGui::SameLine();
  ImGui::Checkbox("MIP", &scene.is_mip);
  ImGui::SameLine();
  if (ImGui::Button("From window")) scene.transfer = transfer_ramp(scene.display.window);
  constexpr std::array axes{"Columns", "Rows", "Slices"};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    auto& [low, high] = scene.crop[axis];
    ImGui::DragFloatRange2(axes[axis], &low, &high, 0.5F, 0, 100, "from %.0f%%", "to %.0f%%",
                           ImGuiSliderFlags_AlwaysClamp);
  }
  ImGui::TextUnformatted("Cut at");
  constexpr std::array names{"red", "green", "blue"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    ImGui::SameLine();
    ImGui::Checkbox(names[i], &scene.clips[i]);
  }
}

}  // namespace pixmoor::viewer
