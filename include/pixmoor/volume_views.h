// Multi-planar reformatting and volume ray casting. Pictures are RGBA of u8, with rows aligned to 4 bytes.
#pragma once

#include <array>
#include <string_view>

#include "pixmoor/volume.h"

namespace pixmoor {

enum class Slab : std::uint8_t { mip, minip, mean };

/// A grid of square pixels. It is seen along `forward()`, which makes it a RayCaster's camera too.
struct Plane {
  Vector3 centre{};
  Vector3 right{1, 0, 0};  ///< This and `down` are at right angles, and of length 1.
  Vector3 down{0, 1, 0};
  int width = 512;
  int height = 512;
  double pixel_mm = 1;
  double thickness_mm = 0;  ///< More than 0 makes it a slab.
  Slab slab = Slab::mip;

  Vector3 forward() const { return cross(right, down); }
  /// Returns a pixel's position in patient coordinates, in millimetres.
  Vector3 point(double x, double y) const {
    return centre + (right * (x - (width - 1) / 2.0) + down * (y - (height - 1) / 2.0)) * pixel_mm;
  }
  bool operator==(const Plane&) const = default;
};

inline constexpr Vector3 axial{0, 0, 1};
inline constexpr Vector3 coronal{0, 1, 0};
inline constexpr Vector3 sagittal{-1, 0, 0};

/// The plane with that normal that shows the whole volume, in the nearest radiological orientation: seen from
/// the feet, the front or the patient's left. It passes through the volume's centre.
PIXMOOR_API Plane fit_plane(const VolumeLayout& layout, Vector3 normal, int width, int height);

/// The plane that shows one source slice as it is stored.
PIXMOOR_API Plane slice_plane(const VolumeLayout& layout, int slice, int width, int height);

enum class WindowFunction : std::uint8_t { linear, linear_exact, sigmoid };

/// As in DICOM. A linear window narrower than 1, which DICOM does not allow, is taken as exact.
struct ValueWindow {
  double centre = 127.5;
  double width = 255;
  WindowFunction function = WindowFunction::linear_exact;

  bool operator==(const ValueWindow&) const = default;
};

inline constexpr std::array<std::string_view, 7> window_presets{"soft-tissue", "lung",  "bone", "brain",
                                                                "stroke",      "liver", "angio"};
/// Returns the CT window with one of the names above.
PIXMOOR_API ValueWindow window_preset(std::string_view name);

/// The window that shows the range's low end as black, and its high end as white.
PIXMOOR_API ValueWindow window_over(ValueRange range);
/// Makes the window span the volume's values, or leaves it if they are all equal. It waits for the device.
PIXMOOR_API void fit_window(Stream& stream, const Volume& volume, ValueWindow& window);

enum class ColourMap : std::uint8_t { grey, hot, rainbow, bone, red };

/// The steps that map a value to a pixel, in order. Each channel of a colour volume goes through all of them
/// except the colour map.
struct DisplayOptions {
  bool nearest = false;  ///< Takes the nearest voxel instead of interpolating, as masks need.
  double sharpen = 0;    ///< Adds this share of the difference from the mean of four neighbours in the plane.
  ValueWindow window{};
  /// A VOI LUT that replaces the window if it is not empty. It holds outputs from 0 to 1 for the integer
  /// values from `lut_start` on.
  std::vector<float> lut{};
  double lut_start = 0;
  bool invert = false;  ///< As for MONOCHROME1.
  double gamma = 1;     ///< More than 1 brightens.
  /// The screen's black and white in cd/m2, for DICOM's greyscale function on a screen of gamma 2.2.
  std::optional<ValueRange> gsdf{};
  ColourMap colour_map = ColourMap::grey;

  bool operator==(const DisplayOptions&) const = default;
};

/// Throws the InputError that rendering with these options would, without rendering.
PIXMOOR_API void require_valid(const DisplayOptions& display);

// The following functions draw several planes of equal size in one launch, as tiles that fill the target row
// by row. The target's width must be a multiple of the planes', and its height that of the rows of tiles.

/// Writes values, as f32 with the volume's channels; NaN outside the volume.
PIXMOOR_API void reslice(Stream& stream, const Volume& volume, std::span<const Plane> planes,
                         const DeviceArray& target, bool nearest = false);
PIXMOOR_API DeviceArray reslice(Stream& stream, const Volume& volume, const Plane& plane,
                                bool nearest = false);

/// Writes pictures. Padding, and what lies outside the volume, is black.
PIXMOOR_API void render_planes(Stream& stream, const Volume& volume, std::span<const Plane> planes,
                               const DisplayOptions& display, const DeviceArray& target);
PIXMOOR_API DeviceArray render_plane(Stream& stream, const Volume& volume, const Plane& plane,
                                     const DisplayOptions& display);

/// Lays a second volume or a mask over those pictures, wherever its values are above the window's lower end.
PIXMOOR_API void overlay_planes(Stream& stream, const Volume& volume, std::span<const Plane> planes,
                                const DisplayOptions& display, double opacity, const DeviceArray& target);

struct TransferPoint {
  double value = 0;
  std::array<float, 3> colour{1, 1, 1};  ///< RGB, from 0 to 1.
  float opacity = 0;                     ///< The opacity of one millimetre of material.

  bool operator==(const TransferPoint&) const = default;
};

/// The points are sorted by value. The function is linear between them, and constant beyond the ends.
using TransferFunction = std::vector<TransferPoint>;

inline constexpr std::array<std::string_view, 4> transfer_presets{"bone", "muscle", "skin", "lung"};
/// Returns the CT transfer function with one of the names above.
PIXMOOR_API TransferFunction transfer_preset(std::string_view name);
/// A ramp for any modality: transparent in the window's lower part, and opaque above it.
PIXMOOR_API TransferFunction transfer_ramp(const ValueWindow& window);

/// Hides what lies on the side that `normal` points to.
struct Clip {
  Vector3 point;
  Vector3 normal;

  bool operator==(const Clip&) const = default;
};

struct RayOptions {
  bool shade = true;  ///< With a light at the eye.
  /// If set, renders a maximum intensity projection with these display options, except for `nearest`,
  /// `sharpen` and `lut`.
  std::optional<DisplayOptions> mip{};
  std::vector<Clip> clips{};
  double step_voxels = 0.5;  ///< The distance between samples, in units of a voxel's smallest side.
  bool skip_empty = true;

  bool operator==(const RayOptions&) const = default;
};

/// Renders the slices that a volume has now; make a new one after appending or editing. A GPU samples a
/// 16-bit copy on the same grid. Use it from one thread at a time.
class PIXMOOR_API RayCaster {
 public:
  /// Waits for the device, to find the range of the values.
  RayCaster(Stream& stream, const Volume& volume, const TransferFunction& transfer);

  void set_transfer(Stream& stream, const TransferFunction& transfer);
  /// Parallel rays through the whole volume, one for each of the camera's pixels, over black. If given,
  /// `depths` (f32) gets the millimetres from the camera's plane to where half of each ray's light is
  /// absorbed, or 1e30.
  void render(Stream& stream, const Plane& camera, const RayOptions& options, const DeviceArray& target,
              const DeviceArray& depths = {}) const;
  DeviceArray render(Stream& stream, const Plane& camera, const RayOptions& options = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace pixmoor
