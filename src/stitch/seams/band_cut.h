#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace pixmoor {

/// A square of pixels in a band between two labels.
struct BandCell {
  /// What lies beside a cell, if not another of the band.
  enum Outside : std::int8_t { first_label = -1, second_label = -2, nothing = -3 };

  std::array<int, 4> neighbours;  ///< In the order of GridMaxFlow::Direction.
};

/// The sides that cut_band() takes. The result is at least `pixels`, up to 32.
int band_cell_side(double pixels);

/// A minimum cut through the pixels of a band. `costs` has each cell's pixels, row by row, as
/// band_costs.shared.h describes them. The result has a word for each of those rows, whose bits are set where
/// the second label is taken.
std::vector<std::uint32_t> cut_band(std::span<const BandCell> cells, std::span<const std::uint8_t> costs,
                                    int side);

}  // namespace pixmoor
