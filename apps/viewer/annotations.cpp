// Draws what lies over each view: its name, the orientation letters, the crosshair, the marks and the bars.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/linear_algebra.h"
#include "viewer/panes.h"
#include "window/gui.h"

namespace pixmoor::viewer {
namespace {

constexpr std::array<ImU32, view_count> view_colours{
    IM_COL32(255, 110, 100, 255), IM_COL32(110, 220, 120, 255), IM_COL32(110, 170, 255, 255),
    IM_COL32(200, 200, 200, 255)};
constexpr ImU32 text_colour = IM_COL32(235, 235, 200, 255);
constexpr ImU32 measurement_colour = IM_COL32(255, 220, 40, 255);
constexpr ImU32 chosen_colour = IM_COL32(255, 150, 40, 255);

/// The anatomical orientation label of a direction, such as "L", or "LA" between left and anterior.
std::string letters_of(Vector3 direction) {
  std::array<std::pair<double, char>, 3> parts{{{std::abs(direction.x), direction.x > 0 ? 'L' : 'R'},
                                                {std::abs(direction.y), direction.y > 0 ? 'P' : 'A'},
                                                {std::abs(direction.z), direction.z > 0 ? 'H' : 'F'}}};
  std::ranges::sort(parts, std::greater());
  std::string letters;
  for (const auto& [share, letter] : parts) {
    if (share > 0.25) letters += letter;
  }
  return letters;
}

std::string name_of(const Scene& scene, int view) {
  if (view == volume_view) return scene.is_mip ? "3D, MIP" : "3D";
  if (!scene.study.has_position) return "Image";
  const auto is_along = [&](Vector3 axis) {
    return std::abs(dot(scene.views[view].forward(), axis)) > 0.99999;
  };
  return is_along(axial)      ? "Axial"
         : is_along(coronal)  ? "Coronal"
         : is_along(sagittal) ? "Sagittal"
                              : "Oblique";
}

/// Draws into one view's rectangle of the window, and clips to that rectangle while it lives.
class Annotator {
 public:
  Annotator(const Scene& scene, int view, ImVec2 corner)
      : scene_(scene),
        view_(view),
        plane_(scene.views[view]),
        corner_(corner),
        size_(static_cast<float>(plane_.width), static_cast<float>(plane_.height)) {
    list_.PushClipRect(corner_, place(1, 1), true);
  }
  Annotator(const Annotator&) = delete;
  Annotator& operator=(const Annotator&) = delete;
  ~Annotator() { list_.PopClipRect(); }

  void picture(const DeviceArray& pixels) const {
    list_.AddImage(window::texture_of(pixels), corner_, place(1, 1));
  }

  /// Writes text at fractions of the view's width and height, and keeps it inside the view.
  void write(float across, float down, const std::string& text, ImU32 colour = text_colour) const {
    constexpr float margin = 6;
    const float wrap = std::max(size_.x - 2 * margin, 1.0F);
    const ImVec2 extent = ImGui::CalcTextSize(text.c_str(), nullptr, false, wrap);
    const ImVec2 at = place(across, down);
    write_at(
        {at.x + margin - (extent.x + 2 * margin) * across, at.y + margin - (extent.y + 2 * margin) * down},
        text, colour, wrap);
  }

  void letters() const {
    write(1, 0.5F, letters_of(plane_.right));
    write(0, 0.5F, letters_of(plane_.right * -1));
    write(0.5F, 1, letters_of(plane_.down));
    write(0.5F, 0, letters_of(plane_.down * -1));
  }

  void crosshair() const {
    const ImVec2 centre = on_screen(scene_.crosshair);
    const float em = ImGui::GetFontSize();
    for (const int other : {(view_ + 1) % 3, (view_ + 2) % 3}) {
      const ImVec2 along = intersection_direction(plane_, scene_.views[other]);
      const auto at = [&](float distance) {
        return ImVec2(centre.x + along.x * distance, centre.y + along.y * distance);
      };
      for (const float side : {-1.0F, 1.0F}) {
        list_.AddLine(at(side * em), at(side * 1e4F), (view_colours[other] & 0xFFFFFF) | 0xB0000000);
        list_.AddCircleFilled({at(side * 8 * em).x + 0.5F, at(side * 8 * em).y + 0.5F}, em / 4,
                              view_colours[other]);
      }
    }
  }

  void mark(std::size_t index, const Readings& readings) const {
    const Mark& mark = scene_.marks.all[index];
    if (!scene_.shows_mark(view_, mark)) return;
    const ImU32 colour = scene_.marks.chosen == index ? chosen_colour : measurement_colour;
    std::string text = fmt::format("{}: {}", index + 1, scene_.describe(mark));
    std::vector<Vector3> outline = mark.points;
    if (const AreaReading* area = readings.of(mark)) {
      const Roi roi = scene_.region_of(mark);
      outline.clear();
      for (int i = 0; i <= 64; ++i)
        outline.push_back(roi.centre + roi.a * std::cos(pi * i / 32) + roi.b * std::sin(pi * i / 32));
      const Statistics& found = area->statistics;
      if (found.count > 0)
        text += fmt::format("\n{:.4g} \u00B1 {:.3g} {}", found.mean, found.deviation, scene_.study.unit);
    }
    for (std::size_t i = 1; i < outline.size(); ++i)
      list_.AddLine(on_screen(outline[i - 1]), on_screen(outline[i]), colour, 1.5F);
    for (const Vector3 point : mark.points)
      list_.AddCircleFilled({on_screen(point).x + 0.5F, on_screen(point).y + 0.5F}, 2.5F, colour);
    // The label stays in the view for as long as its point does.
    const ImVec2 end = on_screen(mark.points[1]);
    const ImVec2 extent = ImGui::CalcTextSize(text.c_str());
    const bool is_near_edge = end.x + 8 + extent.x > place(1, 1).x;
    write_at({is_near_edge ? end.x - 8 - extent.x : end.x + 8, end.y + 4}, text, colour, 0);
  }

  /// A bar of 1, 2 or 5 times a power of ten. An image of several scales gets none.
  void scale_bar() const {
    const Calibration& calibration = scene_.study.calibration;
    const double column_mm = length(scene_.layout.column_step);
    if (std::ranges::any_of(calibration.regions, [&](const UltrasoundRegion& region) {
          return region.across.unit != "mm" || std::abs(region.across.value / column_mm - 1) > 1e-3;
        })) {
      return;
    }
    const double longest = plane_.pixel_mm * size_.x / 5;
    const double decade = std::pow(10, std::floor(std::log10(longest)));
    const double bar = decade * (longest >= 5 * decade ? 5 : longest >= 2 * decade ? 2 : 1);
    constexpr std::array units{"px", "mm at the detector", "mm"};
    const std::string text =
        fmt::format("{:g} {}", bar, units.at(static_cast<std::size_t>(calibration.scale)));
    const float em = ImGui::GetFontSize();
    const ImVec2 end{place(1, 1).x - 6, place(1, 1).y - 2.2F * em};
    const ImVec2 start{end.x - static_cast<float>(bar / plane_.pixel_mm), end.y - 2};
    list_.AddRectFilled({start.x - 1, start.y - 1}, {end.x + 1, end.y + 1}, IM_COL32(0, 0, 0, 170));
    list_.AddRectFilled(start, end, text_colour);
    write_at({end.x - ImGui::CalcTextSize(text.c_str()).x, start.y - em - 2}, text, text_colour, 0);
  }

  /// An upright bar at the left or the right edge, with the values at its ends.
  void colour_bar(const ColourBar& bar, const std::string& unit, bool is_right) const {
    const float em = ImGui::GetFontSize();
    const float left = is_right ? place(1, 0).x - 6 - em / 2 : corner_.x + 6;
    const float top = corner_.y + 3.5F * em;
    const float height = std::min(size_.y / 2 - 6 * em, 10 * em);
    if (height < 2 * em) return;
    list_.AddRectFilled({left - 1, top - 1}, {left + em / 2 + 1, top + height + 1},
                        IM_COL32(128, 128, 128, 255));
    const float step = height / static_cast<float>(bar.colours.size());
    for (std::size_t i = 0; i < bar.colours.size(); ++i) {
      const float bottom = top + height - step * static_cast<float>(i);
      list_.AddRectFilled({left, bottom - step}, {left + em / 2, bottom}, bar.colours[i]);
    }
    for (const auto& [value, y] :
         {std::pair{bar.values.high, top - em - 2}, {bar.values.low, top + height + 2}}) {
      const std::string text =
          unit.empty() ? fmt::format("{:.5g}", value) : fmt::format("{:.5g} {}", value, unit);
      write_at({is_right ? left + em / 2 - ImGui::CalcTextSize(text.c_str()).x : left, y}, text, text_colour,
               0);
    }
  }

  void crop_box() const {
    std::array<ImVec2, 8> corners;
    for (int i = 0; i < 8; ++i) corners[i] = on_screen(scene_.crop_corner(i));
    for (int i = 0; i < 8; ++i) {
      for (const int bit : {1, 2, 4}) {
        if ((i & bit) == 0) list_.AddLine(corners[i], corners[i | bit], IM_COL32(120, 200, 255, 160));
      }
    }
  }

 private:
  ImVec2 place(float across, float down) const {
    return {corner_.x + size_.x * across, corner_.y + size_.y * down};
  }

  ImVec2 on_screen(Vector3 point) const {
    const ImVec2 pixel = to_pixel(plane_, point);
    return {corner_.x + pixel.x, corner_.y + pixel.y};
  }

  /// Writes text on a dark background, so that it can be read over a white picture.
  void write_at(ImVec2 at, const std::string& text, ImU32 colour, float wrap) const {
    if (text.empty()) return;
    const ImVec2 extent = ImGui::CalcTextSize(text.c_str(), nullptr, false, wrap);
    list_.AddRectFilled({at.x - 2, at.y}, {at.x + extent.x + 2, at.y + extent.y}, IM_COL32(0, 0, 0, 170));
    list_.AddText(nullptr, 0, at, colour, text.c_str(), nullptr, wrap);
  }

  const Scene& scene_;
  int view_;
  const Plane& plane_;
  ImVec2 corner_;
  ImVec2 size_;
  ImDrawList& list_ = *ImGui::GetWindowDrawList();
};

std::string describe_cursor(const Scene& scene, const Readings& readings) {
  const auto line_of = [](const std::vector<float>& value, const std::string& unit) {
    return std::isnan(value[0]) ? "" : fmt::format("{:.5g} {}\n", fmt::join(value, " "), unit);
  };
  std::string text = line_of(readings.value, scene.study.unit);
  if (const auto& second = scene.study.overlays.second) text += line_of(readings.second_value, second->unit);
  const auto [x, y, z] = *readings.cursor;
  return scene.study.has_position ? text + fmt::format("{:.1f}, {:.1f}, {:.1f} mm", x, y, z) : text;
}

std::string describe_place(const Scene& scene, int view) {
  std::vector<std::string> parts;
  if (!scene.is_flat() && scene.is_along_slices(scene.views[view].forward()))
    parts.push_back(fmt::format("slice {}/{}", nearest_slice(scene.layout, scene.views[view].centre) + 1,
                                scene.layout.slices.size()));
  if (const std::size_t count = scene.study.time_points.size(); count > 1)
    parts.push_back(fmt::format("{} {}/{}", scene.is_flat() ? "frame" : "time", scene.time + 1, count));
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

void annotate(const Scene& scene, const Panes& panes, const Pictures& pictures, const Readings& readings) {
  for (int view = 0; view < view_count; ++view) {
    if (!scene.shows(view)) continue;
    const ImVec2 corner = panes.corner_of(scene, view);
    const Plane& plane = scene.views[view];
    const Annotator annotator(scene, view, corner);
    if (!pictures.shown[view].shape().empty()) annotator.picture(pictures.shown[view]);
    annotator.write(0, 0, name_of(scene, view), view_colours[view]);
    if (view != volume_view && !scene.is_flat()) annotator.crosshair();
    if (scene.study.has_position) annotator.letters();
    if (view == volume_view) {
      if (scene.crop != Scene::uncropped) annotator.crop_box();
      annotator.write(0.5F, 0.4F, pictures.volume_problem);
      continue;
    }
    annotator.write(1, 0, describe_place(scene, view));
    annotator.scale_bar();
    if (scene.volume().voxels().channels() == 1) annotator.colour_bar(readings.bar, scene.study.unit, false);
    if (const auto& second = scene.study.overlays.second)
      annotator.colour_bar(readings.second_bar, second->unit, true);
    for (std::size_t i = 0; i < scene.marks.all.size(); ++i) annotator.mark(i, readings);
    const ValueWindow& window = scene.display.window;
    annotator.write(1, 1,
                    scene.display.lut.empty() ? fmt::format("C {:.4g}  W {:.4g}", window.centre, window.width)
                                              : "VOI LUT");
    const ImVec2 far_corner{corner.x + static_cast<float>(plane.width),
                            corner.y + static_cast<float>(plane.height)};
    if (readings.cursor && ImGui::IsMouseHoveringRect(corner, far_corner))
      annotator.write(0, 1, describe_cursor(scene, readings));
  }
}

}  // namespace pixmoor::viewer
