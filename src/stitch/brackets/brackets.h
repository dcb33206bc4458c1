// Exposure brackets: stacks of photos that show one view. Each is merged into a photo of the scene's light,
// which takes its place in all that follows.
#pragma once

#include "stitch/brackets/merge.h"
#include "stitch/brackets/recognition.h"

namespace pixmoor {

struct BracketFrame {
  int photo = 0;                    ///< Its index in the store.
  DisplacementGrid displacement{};  ///< From the reference's pixels to its own; empty if it has not moved.
  std::array<double, 3> gain{1, 1, 1};  ///< From its light to the reference's.
  bool is_merged = true;                ///< Not so if nothing tells its exposure.
};

struct Bracket {
  std::vector<BracketFrame> frames;  ///< The darkest first.
  int reference =
      0;           ///< The store's index of the middle frame, whose view and exposure the merged photo has.
  int merged = 0;  ///< The store's index of that.
  std::array<Curve, 3> response{};  ///< The reference's, as the brackets show it.
  double middle_gain = 1;  ///< To the middle exposure, which lies between two frames if their number is even.
};

/// Finds brackets, and remembers them for as long as it is asked about the same ones.
class BracketFinder {
 public:
  /// The brackets among these photos of the store, whose thumbnails must be finished. The merged photos are
  /// the only derived ones that the store then has. It waits.
  const std::vector<Bracket>& find(Stream& stream, PhotoStore& store, std::span<const int> photos,
                                   const MayStack& may_stack);
  const std::vector<Bracket>& last_found() const { return brackets_; }

 private:
  std::vector<std::vector<int>> stacks_;
  std::vector<Bracket> brackets_;
};

}  // namespace pixmoor
