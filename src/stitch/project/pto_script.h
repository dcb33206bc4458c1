// The lines of a Hugin .pto file, in Hugin's own terms. Hugin's doc/nona.txt describes them.
#pragma once

#include <set>
#include <string_view>

#include "stitch/project/hugin_image.h"
#include "stitch/project/hugin_view.h"

namespace pixmoor {

/// An "i" line.
struct PtoImage {
  HuginImage model{};
  std::string name{};
  Rect crop{};  ///< It is empty if there is none.
  bool has_round_crop = false;
  bool is_active = true;
  int lens = 0;  ///< The first image that has the same lens, and the first of the same stack.
  int stack = 0;
  int line = 0;
};

/// The "t" of a "k" line.
enum class PtoMaskType : std::uint8_t { exclude, include, exclude_stack, include_stack, exclude_lens };

/// A "k" line.
struct PtoMask {
  int image = 0;
  PtoMaskType type = PtoMaskType::exclude;
  std::vector<Point> points;
  int line = 0;
};

/// A "c" line.
struct PtoPoint {
  std::array<int, 2> images{};
  std::array<Point, 2> places{};
  bool is_on_line = false;  ///< It marks a vertical, horizontal or straight line, not one point of the scene.
};

struct PtoScript {
  std::optional<HuginView> view;
  std::vector<PtoImage> images;
  std::vector<PtoMask> masks;
  std::vector<PtoPoint> points;
  /// The names of the photometric corrections that the project asks for.
  std::set<std::string_view> corrections;
};

/// Links such as v=0 are resolved. Errors are InputErrors that give the line.
PtoScript parse_pto_script(std::string_view text);

}  // namespace pixmoor
