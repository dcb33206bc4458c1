// What the parts of the editor's window share: the panorama, the chosen tool, and the panes.
#pragma once

#include "editor/pane.h"
#include "pixmoor/error.h"
#include "pixmoor/names.h"

namespace pixmoor::editor {

enum class Tool : std::uint8_t { move, level, crop, remove, keep, points };

inline constexpr ImU32 remove_colour = IM_COL32(255, 70, 60, 255);
inline constexpr ImU32 keep_colour = IM_COL32(70, 230, 90, 255);
inline constexpr ImU32 chosen_colour = IM_COL32(255, 220, 60, 255);

/// A pane of one photo.
struct PhotoPane {
  Pane pane;
  int photo = -1;
  std::optional<Vector2> click{};  ///< The first half of a control point.
  std::optional<std::pair<int, Viewport>>
      drawn{};  ///< The index of the file in its picture, and for which view.
};

struct Workspace {
  /// Makes a change. An error is shown and not thrown, since the editor is still usable.
  template <class Change>
  void attempt(const Change& change) try {
    change();
    is_stale = true;
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    message = error.what();
    is_stale = true;
  }
  bool is_painting() const { return tool == Tool::remove || tool == Tool::keep; }
  void choose_photo(int side, int photo) {
    photos[side].photo = photo;
    if (side == 0) is_choice_firm = true;
    photos[side].pane.fit();
    for (PhotoPane& own : photos) own.click.reset();
  }

  PanoramaEditor editor;
  Stream& stream;
  window::PictureRoute& route;

  Tool tool = Tool::move;
  Pane panorama{};
  std::array<PhotoPane, 2> photos{};  ///< The first is the photo that is chosen, if any is.
  double brush_px = 24;               ///< The radius, on the screen.
  bool is_choice_firm = false;        ///< The user chose that photo, and no stroke did.
  bool shows_seams = false;
  bool shows_outlines = false;
  int worst_place = -1;
  std::string message{};
  std::string export_size{};

  /// The gesture under way: where it began, the direction that was grabbed, and the photo that is painted.
  Vector2 pressed{};
  Vector3 grabbed{};
  int painted = -1;

  bool is_stale = true;   ///< The panorama has changed since its picture was made.
  bool is_exact = false;  ///< That picture is no draft.
  Viewport drawn{};
};

/// What the user has asked for, which is done between two frames.
struct Commands {
  std::string project_path;
  std::string export_path;
  bool is_saved = true;
  bool wants_to_save = false;
  bool wants_to_export = false;
  bool wants_to_close = false;
};

std::string file_name_of(const PlacedPhoto& photo);

void draw_panel(Workspace& space, Commands& commands);
void handle_keys(Workspace& space, Commands& commands);

/// These take the mouse, and draw. With `may_settle`, the panorama's draft is replaced by the exact picture.
void show_panorama(Workspace& space, ImVec2 corner, ImVec2 size, bool may_settle);
void show_photo(Workspace& space, int side, ImVec2 corner, ImVec2 size);

/// Draws text on a dark ground, so that it can be read over a picture.
void draw_label(ImVec2 corner, ImU32 colour, const std::string& text, float wrap_width = 0);
/// Draws the brush at the mouse.
void draw_brush(const Workspace& space);
/// Shows the next of the worst places, or the one before, at full size.
void visit_worst_place(Workspace& space, int steps);
/// The index among the control points of the pair that the two photo panes show.
std::optional<std::size_t> shown_pair(const Workspace& space);

}  // namespace pixmoor::editor

namespace pixmoor {
PIXMOOR_NAMES(editor::Tool, "Move", "Level", "Crop", "Remove", "Keep", "Points");
}
