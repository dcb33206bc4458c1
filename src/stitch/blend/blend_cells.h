// Divides the canvas into square cells, and finds what each layer does in each. Where one layer has all the
// weight out to a level's support, that level's Laplacian telescopes. So the blend needs its fine levels only
// beside a seam and its coarse levels only within its reach of one, and elsewhere it is the layer itself.
#pragma once

#include "base/integer_math.h"
#include "stitch/composition.h"

namespace pixmoor {

/// The plan depends on no tile. Cells count from the corner of the composition's area.
class BlendCells {
 public:
  static constexpr int side = 64;

  /// What a layer does in a cell. Each implies those after it.
  enum Role : std::uint8_t {
    shows = 1,    ///< Some pixel may come from it.
    is_near = 2,  ///< It shows within the support of the fine levels.
    reaches = 4,  ///< It shows within the support of all levels.
  };

  struct Cell {
    bool is_blended() const { return reaching > 1; }
    bool has_seam() const { return showing > 0 && nearby > 1; }
    /// Whether the blend must remember which layer each pixel came from, if any.
    bool needs_owners() const { return showing > 1 || (showing > 0 && is_blended() && !is_covered); }

    // How many layers have each role, up to two.
    std::uint8_t showing = 0;
    std::uint8_t nearby = 0;
    std::uint8_t reaching = 0;
    bool is_covered = false;  ///< One of the layers that show is sure to have every pixel.
  };

  /// `photos` has the info of each of the plan's photos.
  BlendCells(const Composition& plan, std::span<const ImageInfo* const> photos);

  /// How many of the finest levels are blended only beside seams.
  int fine_levels() const { return fine_levels_; }
  const Cell& at(int x, int y) const { return cells_[static_cast<std::size_t>(y) * columns_ + x]; }
  bool has(int layer, int x, int y, Role role) const { return (roles_[layer].at(x, y) & role) != 0; }

  /// The cells that hold some pixels of the canvas, and the pixels of some cells.
  Rect cells_of(const Rect& pixels) const;
  Rect pixels_of(const Rect& cells) const;

 private:
  /// A layer's roles in the cells that it reaches, which may lie beyond its area.
  struct Roles {
    std::size_t index(int x, int y) const {
      return static_cast<std::size_t>(y - cells.y) * cells.width + x - cells.x;
    }
    int at(int x, int y) const { return cells.holds(x, y) ? bits[index(x, y)] : 0; }
    void add(const Rect& part, int role);

    Rect cells;
    std::vector<std::uint8_t> bits;
  };

  Roles roles_from_labels(const Composition& plan, const PlannedLayer& layer, const ImageInfo& photo) const;
  void add_stand_ins(const Composition& plan, const PlannedLayer& layer, const ImageInfo& photo,
                     Roles& roles) const;
  void count_roles();

  Rect area_;
  int columns_;
  int fine_levels_;
  std::vector<Roles> roles_;
  std::vector<Cell> cells_;
};

/// Calls `visit(x, y)` for each place in a rectangle.
template <class Visit>
void for_each_in(const Rect& rect, const Visit& visit) {
  for (int y = rect.y; y < rect.y + rect.height; ++y) {
    for (int x = rect.x; x < rect.x + rect.width; ++x) visit(x, y);
  }
}

/// The squares of a grid that hold a rectangle.
inline Rect squares_of(const Rect& rect, int side) {
  if (rect.empty()) return {};
  const int left = divide_down(rect.x, side);
  const int top = divide_down(rect.y, side);
  return {left, top, divide_up(rect.x + rect.width, side) - left,
          divide_up(rect.y + rect.height, side) - top};
}

}  // namespace pixmoor
