// The comparison of cells on the CPU. A Highway vector holds the channels of one or more pixels of a cell's
// row.
#include "base/parallel.h"
#include "stitch/parallax/cell_comparison.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stitch/parallax/cell_comparison_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using kernels::cell_side;
using Floats = hn::CappedTag<float, 8>;
using Vector = hn::Vec<Floats>;

constexpr Floats floats;
constexpr int lanes = hn::MaxLanes(floats);

HWY_INLINE Vector load(const std::uint8_t* bytes) {
  return hn::ConvertTo(floats, hn::PromoteTo(hn::RebindToSigned<Floats>(),
                                             hn::LoadU(hn::Rebind<std::uint8_t, Floats>(), bytes)));
}

HWY_INLINE Vector mix(Vector a, Vector b, float share) {
  return hn::MulAdd(b - a, hn::Set(floats, share), a);
}

/// The sum of each channel.
HWY_INLINE std::array<float, 4> by_channel(Vector values) {
  std::array<float, 8> all{};
  hn::StoreU(values, floats, all.data());
  return {all[0] + all[4], all[1] + all[5], all[2] + all[6], all[3] + all[7]};
}

HWY_INLINE kernels::ComparedCell compare_cell(const std::uint8_t* first, const std::uint8_t* second,
                                              int pitch, int x, int y, kernels::float4 flow) {
  const float left = static_cast<float>(x) + flow.x;
  const float top = static_cast<float>(y) + flow.y;
  const float across = left - std::floor(left);
  Vector sums = hn::Zero(floats), squares = sums, xx = sums, xy = sums, yy = sums;
  Vector least = hn::Set(floats, 255);
  for (int part = 0; part < 4 * cell_side; part += lanes) {
    const std::uint8_t* own = first + y * pitch + 4 * x + part;
    const std::uint8_t* other = second + static_cast<int>(top) * pitch + 4 * static_cast<int>(left) + part;
    Vector upper = mix(load(other), load(other + 4), across);
    for (int line = 0; line < cell_side; ++line, own += pitch) {
      other += pitch;
      const Vector lower = mix(load(other), load(other + 4), across);
      const Vector seen = mix(upper, lower, top - std::floor(top));
      upper = lower;
      const Vector difference = load(own) - seen;
      const Vector slope_x = load(own + 4) - load(own - 4);
      const Vector slope_y = load(own + pitch) - load(own - pitch);
      sums = sums + difference;
      squares = hn::MulAdd(difference, difference, squares);
      xx = hn::MulAdd(slope_x, slope_x, xx);
      xy = hn::MulAdd(slope_x, slope_y, xy);
      yy = hn::MulAdd(slope_y, slope_y, yy);
      least = hn::Min(least, hn::Min(load(own), seen));
    }
  }
  kernels::ComparedCell cell = kernels::unseen_cell(flow);
  if (by_channel(hn::IfThenElseZero(least < hn::Set(floats, kernels::least_mask), hn::Set(floats, 1)))[3] > 0)
    return cell;
  cell.confidence = flow.z;
  const std::array totals{by_channel(sums), by_channel(squares), by_channel(xx), by_channel(xy),
                          by_channel(yy)};
  for (int c = 0; c < 3; ++c)
    cell = kernels::with_channel(cell, totals[0][c], totals[1][c], totals[2][c], totals[3][c], totals[4][c]);
  return cell;
}

}  // namespace

HWY_FLATTEN void compare_row_of_cells(const HostComparison& comparison, int row) {
  const auto& [first, second, vectors, confidence, cells] = comparison;
  const int columns = first.width() / cell_side;
  const auto pitch_of = [](const Image& image) { return static_cast<int>(image.pitch() / sizeof(float)); };
  for (int column = 0; column < columns; ++column) {
    const kernels::float4 flow =
        vectors.shape().empty()
            ? kernels::float4{0, 0, 1, 0}
            : kernels::flow_of_cell(vectors.row<float>(0), pitch_of(vectors), confidence.row<float>(0),
                                    pitch_of(confidence), column, row);
    const int x = column * cell_side;
    const int y = row * cell_side;
    cells[row * columns + column] =
        kernels::is_cell_inside(first.width(), first.height(), x, y, flow)
            ? compare_cell(first.row(0), second.row(0), 4 * first.width(), x, y, flow)
            : kernels::unseen_cell(flow);
  }
}

}  // namespace pixmoor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixmoor {

HWY_EXPORT(compare_row_of_cells);

void compare_cells_cpu(const HostComparison& comparison) {
  parallel_strips(comparison.first.height() / kernels::cell_side, 8, [&](int begin, int end) {
    for (int row = begin; row < end; ++row) HWY_DYNAMIC_DISPATCH(compare_row_of_cells)(comparison, row);
  });
}

}  // namespace pixmoor
#endif
