#include "stitch/seams/band_cut.h"

#include <gtest/gtest.h>

#include <cmath>

#include "stitch/seams/band_costs.shared.h"

namespace pixmoor::testing {
namespace {

TEST(BandCut, FollowsAValleyThreePixelsWideAndKeepsToWhatEachPhotoShows) {
  constexpr int rows = 3;
  for (const double pixels : {3.0, 7.5, 27.0, 90.0}) {
    const int side = band_cell_side(pixels);
    ASSERT_GE(side, std::min(pixels, 32.0));
    const auto valley_at = [&](int y) {
      return side + static_cast<int>(0.4 * side * std::sin(1.2 * y / side));
    };
    std::vector<BandCell> cells;
    std::vector<std::uint8_t> costs;
    for (int cell = 0; cell < 2 * rows; ++cell) {
      cells.push_back(
          {{cell % 2 == 1 ? cell - 1 : BandCell::first_label,
            cell % 2 == 0 ? cell + 1 : BandCell::second_label, cell >= 2 ? cell - 2 : BandCell::nothing,
            cell + 2 < 2 * rows ? cell + 2 : BandCell::nothing}});
      for (int i = 0; i < side * side; ++i) {
        const int x = cell % 2 * side + i % side;
        const int y = cell / 2 * side + i / side;
        costs.push_back(y + 1 == rows * side              ? kernels::only_second
                        : std::abs(x - valley_at(y)) <= 1 ? 1
                                                          : 200);
      }
    }
    const std::vector<std::uint32_t> is_second = cut_band(cells, costs, side);
    for (int y = 0; y < rows * side; ++y) {
      for (int x = 0; x < 2 * side; ++x) {
        const bool found = (is_second[(y / side * 2 + x / side) * side + y % side] >> x % side & 1) != 0;
        if (y + 1 == rows * side) {
          ASSERT_TRUE(found);
        } else if (std::abs(x - valley_at(y)) > 1 && y < 2 * side) {
          ASSERT_EQ(found, x > valley_at(y)) << side << ": " << x << ", " << y;
        }
      }
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
