// The tone of cells, in short loops that the compiler vectorises for each of Highway's targets.
#include <cstring>

#include "stitch/photometry/cell_tones.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitch/photometry/cell_tones_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int run = 128;
using Values = std::array<float, run>;

/// The first four bytes of each cell, and the other four.
using Words = std::array<std::uint32_t, std::size_t{2} * run>;
static_assert(sizeof(Cell) == 8 && std::endian::native == std::endian::little);

HWY_INLINE float byte_of(std::uint32_t word, int byte) {
  return static_cast<float>(static_cast<int>(word >> 8 * byte & 255));
}

HWY_FLATTEN void interpolate_gains(const GainGrid& grid, const Words& words, std::array<Values, 3>& gains) {
  const int columns = grid.width;
  const int rows = grid.height;
  Values nodes, across, down;
  for (int i = 0; i < run; ++i) {
    const kernels::float4 cell =
        kernels::displacement_cell(columns, rows, byte_of(words[2 * i + 1], 1) * (1.0F / 255),
                                   byte_of(words[2 * i + 1], 2) * (1.0F / 255));
    nodes[i] = 3 * cell.x;
    across[i] = cell.y;
    down[i] = cell.z;
  }
  const hn::CappedTag<float, 16> floats;
  const hn::RebindToSigned<decltype(floats)> ints;
  for (std::size_t i = 0; i < run; i += hn::Lanes(floats)) {
    const auto at = hn::ConvertTo(ints, hn::LoadU(floats, &nodes[i]));
    const auto along = [&](const float* left) HWY_ATTR {
      const auto first = hn::GatherIndex(floats, left, at);
      return hn::MulAdd(hn::LoadU(floats, &across[i]), hn::GatherIndex(floats, left + 3, at) - first, first);
    };
    for (int c = 0; c < 3; ++c) {
      const auto upper = along(&grid.cells[0][c]);
      const auto lower = along(&grid.cells[columns][c]);
      hn::StoreU(hn::MulAdd(hn::LoadU(floats, &down[i]), lower - upper, upper), floats, &gains[c][i]);
    }
  }
}

HWY_FLATTEN void apply_curve(const kernels::Tone curve, const std::array<Values, 3>& gains, Words& words) {
  std::array<std::uint32_t, run> colours;
  for (int i = 0; i < run; ++i) {
    const std::uint32_t word = words[2 * i];
    const float falloff = kernels::falloff_gain(curve, byte_of(words[2 * i + 1], 0) * (1.0F / 255));
    const kernels::float4 colour = kernels::apply_tone(
        curve, kernels::total_gains(curve, falloff, {gains[0][i], gains[1][i], gains[2][i], 0}),
        {byte_of(word, 0), byte_of(word, 1), byte_of(word, 2), 0});
    const auto level = [](float value) {
      return static_cast<std::uint32_t>(std::clamp(static_cast<int>(value + 0.5F), 0, 255));
    };
    colours[i] = level(colour.x) | level(colour.y) << 8 | level(colour.z) << 16 | (word & 0xFF000000);
  }
  for (int i = 0; i < run; ++i) words[2 * i] = colours[i];
}

void correct_runs(std::span<Cell> cells, const PhotoTone& tone) {
  std::array<Values, 3> gains;
  for (Values& channel : gains) channel.fill(1);
  Words words{};
  for (std::size_t first = 0; first < cells.size(); first += run) {
    const std::size_t bytes = std::min(sizeof words, cells.subspan(first).size_bytes());
    std::memcpy(words.data(), &cells[first], bytes);
    if (!tone.exposure_gains.cells.empty()) interpolate_gains(tone.exposure_gains, words, gains);
    apply_curve(tone.curve, gains, words);
    std::memcpy(static_cast<void*>(&cells[first]), words.data(), bytes);
  }
}

}  // namespace
}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(correct_runs);

void correct_cells(std::span<Cell> cells, const PhotoTone& tone) {
  HWY_DYNAMIC_DISPATCH(correct_runs)(cells, tone);
}

}  // namespace pixmoor
#endif
