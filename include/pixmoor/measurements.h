// Rulers, angles and areas on medical images, in the units that the image's calibration allows. pixmoor is
// not a certified medical device.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "pixmoor/volume_views.h"

namespace pixmoor {

/// Where the millimetres of a layout hold.
enum class Scale : std::uint8_t {
  pixels,    ///< Nowhere: the image has no calibration.
  detector,  ///< At the detector of a radiograph whose magnification is not known.
  patient,
};

struct Quantity {
  double value = 0;
  std::string unit{};

  bool operator==(const Quantity&) const = default;
};

/// A rectangle of an ultrasound image that has a scale of its own. Its limits are pixels that belong to it.
struct UltrasoundRegion {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
  /// What a pixel spans, such as millimetres or seconds. The unit is empty for an axis that has no scale.
  Quantity across{};
  Quantity down{};

  bool operator==(const UltrasoundRegion&) const = default;
};

struct Calibration {
  Scale scale = Scale::patient;
  std::vector<UltrasoundRegion> regions{};  ///< If there are any, nothing outside them has a scale.
};

struct Mark {
  enum class Kind : std::uint8_t { ruler, angle, area };

  Kind kind = Kind::ruler;
  /// A ruler's ends; an angle's first end, its vertex and its second end; or opposite corners of the box
  /// round an ellipse.
  std::vector<Vector3> points{};
  Vector3 right{1, 0, 0};  ///< This and `down` are the axes of the plane that it was drawn on.
  Vector3 down{0, 1, 0};
  double thickness_mm = 0;  ///< Of that plane's slab.
  int time_point = 0;       ///< The one that it was drawn on.

  bool operator==(const Mark&) const = default;
};

/// The mark's length, angle or area. A ruler on axes of different kinds, as in M-mode, gives one quantity for
/// each axis. Throws InputError if the mark has the wrong number of points.
PIXMOOR_API std::vector<Quantity> measure_mark(const Mark& mark, const VolumeLayout& layout,
                                               const Calibration& calibration);

/// For example, "70 mm, 0.52 s".
PIXMOOR_API std::string describe_quantities(std::span<const Quantity> quantities);

/// The marks of any number of series, each under a name that identifies it.
using MarksBySeries = std::map<std::string, std::vector<Mark>>;

/// docs/viewer.md describes the file.
PIXMOOR_API MarksBySeries read_marks(const std::filesystem::path& path);
PIXMOOR_API void write_marks(const std::filesystem::path& path, const MarksBySeries& marks);

}  // namespace pixmoor
