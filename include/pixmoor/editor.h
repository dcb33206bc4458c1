// A panorama that is being edited: its changes, their history, and pictures of it at the rate of a mouse.
// `pixmoor edit` is a window on one.
#pragma once

#include "pixmoor/stitch.h"

namespace pixmoor {

/// A box on the projection's surface, in radians at its middle; or in a photo, in its pixels.
struct Box {
  Vector2 low;
  Vector2 high;

  bool operator==(const Box&) const = default;
};

/// Pixels of a screen that show a part of the surface, or of a photo.
struct Viewport {
  Vector2 place_of(Vector2 pixel) const {
    return {centre.x + (pixel.x - width / 2.0) * step, centre.y + (pixel.y - height / 2.0) * step};
  }
  Vector2 pixel_of(Vector2 place) const {
    return {(place.x - centre.x) / step + width / 2.0, (place.y - centre.y) / step + height / 2.0};
  }

  Vector2 centre;
  double step = 1;  ///< The size of a pixel there.
  int width = 0;
  int height = 0;

  bool operator==(const Viewport&) const = default;
};

/// RGBA of u8 on the device, and the box that it fills. It is empty if the viewport shows nothing.
struct EditorPicture {
  DeviceArray pixels;
  Box box;
};

/// The direction of a place where detail does not meet, and the size of the step in the panorama's pixels.
struct WorstPlace {
  Vector3 direction;
  double step_px = 0;
};

/// Changes show at once in draft(), and become one step of the history at commit(). Directions are in the
/// panorama's frame. Photos are numbered as in photos(). Use it from one thread at a time.
class PIXMOOR_API PanoramaEditor {
 public:
  /// Edits one panorama of the project. The Stitcher's other photos can be added to it. If the project has no
  /// panorama, it starts with the first photo alone.
  PanoramaEditor(Stitcher stitcher, Project project, std::size_t panorama = 0);

  /// The panorama's photos, and after placed_count() of them those that have no place in it.
  const std::vector<PlacedPhoto>& photos() const;
  int placed_count() const;
  Model model() const;
  const Framing& framing() const;
  const std::vector<PhotoPair>& control_points() const;
  ExposureMode exposure() const;
  double stops() const;

  void set_framing(const Framing& framing);
  /// Turns the view, so that a direction appears at that place of the surface. Sideways, it turns about the
  /// vertical.
  void drag(Vector3 direction, Vector2 place);
  /// Tilts the view, so that the line between two places is upright, or level if it is nearer to that. Two
  /// uprights in a row are both made so.
  void level(Vector2 from, Vector2 to);
  /// `stops` brighten the whole panorama.
  void set_exposure(ExposureMode mode, double stops);
  void set_shown(int photo, bool is_shown);
  /// Starts a brush stroke at a pixel of a placed photo, and continues the last one.
  void begin_stroke(int photo, MaskKind kind, Vector2 pixel, double radius_px);
  void extend_stroke(int photo, Vector2 pixel);
  void clear_masks(int photo);
  /// Adds a control point from two rough places, and aligns the photos again. At least one must be placed;
  /// the other then is too, and takes the number placed_count() - 1. The second place is refined by
  /// correlation. Returns false if nothing there was alike, so that it was taken as it is.
  bool add_point(int a, Vector2 in_a, int b, Vector2 in_b);
  /// Takes some points from one of control_points(), and aligns again.
  void remove_points(std::size_t pair, std::span<const std::size_t> points);

  /// Ends a change: finds the seams anew if it needs that, and adds it to the history. Returns false if there
  /// was none. If the result cannot be rendered, it takes the change back and throws.
  bool commit();
  bool can_undo() const;
  bool can_redo() const;
  void undo();
  void redo();
  /// A number that is the same for two steps of the history only if they are the same step.
  std::uint64_t revision() const;

  /// As last committed. Stitcher::write renders it as exact() shows it.
  Project project() const;
  /// Writes the panorama as last committed, with alpha where the file holds it. A Watcher gets the progress.
  Panorama write(const std::filesystem::path& path, int jpeg_quality = 92, bool force = false);

  /// Warps and blends the photos for the viewport, in about a millisecond of a GPU. Its seams are coarse, and
  /// it has no fill. With `coarseness`, one pixel stands for that many of the screen's each way.
  EditorPicture draft(const Viewport& viewport, int coarseness = 1);
  /// The stitch itself, uncropped, at the viewport's scale or at most at full size. It commits, and waits.
  EditorPicture exact(const Viewport& viewport);
  /// One photo as it is. The viewport's places are its pixels, from the outer corner of the first.
  EditorPicture picture_of(int photo, const Viewport& viewport);

  /// The canvas, the part of it that is kept, and the size of a pixel at full size.
  Box bounds() const;
  Box kept_bounds();
  double full_size_step() const;
  Vector3 direction_at(Vector2 place) const;
  /// Nothing if the projection cannot show it.
  std::optional<Vector2> place_of(Vector3 direction) const;
  Vector3 direction_of(int photo, Vector2 pixel) const;
  std::optional<Vector2> pixel_of(int photo, Vector3 direction) const;
  /// The photo that is shown there, or -1.
  int photo_at(Vector3 direction);
  /// The seams, as the two ends of each short piece.
  const std::vector<std::array<Vector3, 2>>& seam_lines();
  /// Up to 20, the largest first.
  std::vector<WorstPlace> worst_places();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace pixmoor
