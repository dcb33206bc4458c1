#include "medical/volume/stack.h"

#include "base/fail.h"
#include "base/integer_math.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

// An offset of fewer voxels than this is ignored. It is about a float's precision across a large slice.
constexpr double negligible = 1e-4;

void require_valid(const VolumeLayout& layout) {
  if (layout.columns < 1 || layout.rows < 1) {
    fail<InputError>("a volume's slices cannot be of {}x{} voxels", layout.columns, layout.rows);
  }
  const double area = length(cross(layout.column_step, layout.row_step));
  if (!(area > 1e-3 * length(layout.column_step) * length(layout.row_step)) || !std::isfinite(area)) {
    fail<InputError>("a volume's column_step and row_step must span a plane");
  }
  if (!(layout.thickness > 0) || !std::isfinite(layout.thickness)) {
    fail<InputError>("a volume's thickness must be more than 0, not {}", layout.thickness);
  }
  for (const Slice& slice : layout.slices) {
    if (!is_finite(slice.origin) || !std::isfinite(slice.slope + slice.intercept)) {
      fail<InputError>("a slice's origin, slope and intercept must be finite");
    }
  }
}

std::vector<double> gaps_of(const VolumeLayout& layout) {
  std::vector<double> gaps;
  const Vector3 normal = layout.normal();
  for (std::size_t k = 1; k < layout.slices.size(); ++k) {
    gaps.push_back(dot(layout.slices[k].origin - layout.slices[k - 1].origin, normal));
    if (!(gaps.back() > 0)) {
      fail<InputError>("slice {} does not lie beyond slice {} along the volume's normal", k, k - 1);
    }
  }
  return gaps;
}

}  // namespace

StackGeometry::StackGeometry(VolumeLayout given) : layout(std::move(given)) {
  require_valid(layout);
  gaps = gaps_of(layout);
  const int count = static_cast<int>(layout.slices.size());
  if (count > 0) origin = layout.slices[0].origin;
  slice_step = count > 1 ? (layout.slices.back().origin - origin) * (1.0 / (count - 1))
                         : layout.normal() * layout.thickness;
  to_frame = inverse(Matrix3::from_rows(layout.column_step, layout.row_step, slice_step).transposed());

  // The first and the last slice extend as far outwards as they do towards their neighbours.
  std::vector<double> around = count > 1 ? gaps : std::vector{layout.thickness};
  std::vector<double> sorted = around;
  std::ranges::sort(sorted);
  median_gap = sorted[(sorted.size() - 1) / 2];
  // In a stack that is sparse throughout, the slices stand for what lies between them. No slice stands for a
  // hole in a stack.
  std::vector<ValueRange> holes(count, {0, 0});
  for (const auto& [low, high] : layout.unscanned) {
    const auto above = std::ranges::upper_bound(
        layout.slices, low, {},
        [normal = layout.normal()](const Slice& slice) { return dot(slice.origin, normal); });
    const std::size_t k = above - layout.slices.begin() - 1;
    if (k >= gaps.size() || gaps[k] <= 1.5 * median_gap) continue;
    if (high - low < around[k]) around[k] -= high - low;
    const double start = dot(layout.slices[k].origin, layout.normal());
    holes[k] = {(low - start) / gaps[k], (high - start) / gaps[k]};
  }
  around.insert(around.begin(), around.front());
  around.push_back(around.back());
  const double mean_gap = dot(slice_step, layout.normal());
  low_z = -around.front() / mean_gap / 2;
  high_z = count - 1 + around.back() / mean_gap / 2;

  for (int k = 0; k < count; ++k) {
    const Slice& slice = layout.slices[k];
    const Vector3 at = in_frame(slice.origin);
    drift = std::max({drift, std::abs(at.x), std::abs(at.y)});
    is_even = is_even && drift < negligible && std::abs(at.z - k) < negligible;
    table.push_back({to_vec3f(at), static_cast<float>(slice.slope), static_cast<float>(slice.intercept),
                     static_cast<float>((around[k] + around[k + 1]) / 2), 0,
                     static_cast<float>(k + holes[k].low), static_cast<float>(k + holes[k].high)});
  }
  table.push_back(count > 0 ? table.back() : kernels::StackSlice{});
  table.back().origin.z += 1;
  for (int i = 0, k = 0; i < count; ++i) {
    while (table[k + 1].origin.z <= static_cast<float>(i)) ++k;
    table[i].search_from = k;
  }
}

double StackGeometry::finest_mm() const {
  return std::min({length(layout.column_step), length(layout.row_step), median_gap});
}

double StackGeometry::tilt_degrees() const {
  const Vector3 normal = layout.normal();
  return std::atan2(length(cross(slice_step, normal)), dot(slice_step, normal)) / radians(1);
}

std::vector<Vector3> StackGeometry::corners() const {
  std::vector<Vector3> points;
  for (const double z : {low_z, high_z}) {
    for (const double y : {-0.5, layout.rows - 0.5}) {
      for (const double x : {-0.5, layout.columns - 0.5})
        points.push_back(origin + layout.column_step * x + layout.row_step * y + slice_step * z);
    }
  }
  return points;
}

DeviceStack::DeviceStack(Stream& stream, DeviceArray array, VolumeLayout layout)
    : geometry(std::move(layout)), voxels(std::move(array)) {
  const VolumeLayout& own = geometry.layout;
  const Shape& shape = voxels.shape();
  if ((shape.channels != 1 && shape.channels != 3) ||
      !(is_picture_type(shape.type) || shape.type == ElementType::i16)) {
    fail<InputError>("the voxels are {}; expected 1 or 3 channels of u8, u16, i16 or f32", describe(shape));
  }
  require_shape(shape, stacked_shape({own.columns, own.rows, shape.channels, shape.type}, own.slices.size()),
                "the array of voxels");
  const kernels::StackSlice& first = geometry.table[0];
  const bool has_one_rescale = std::ranges::all_of(geometry.table, [&](const kernels::StackSlice& slice) {
    return slice.slope == first.slope && slice.intercept == first.intercept;
  });
  const ValueRange padding = own.padding && shape.channels == 1 ? *own.padding : ValueRange{1, 0};
  stack = {.columns = own.columns,
           .rows = own.rows,
           .slices = static_cast<int>(own.slices.size()),
           .channels = shape.channels,
           .pitch = element_pitch(voxels),
           .is_regular = geometry.is_even && has_one_rescale ? 1 : 0,
           .slope = first.slope,
           .intercept = first.intercept,
           .low_z = static_cast<float>(geometry.low_z),
           .high_z = static_cast<float>(geometry.high_z),
           .padding_low = static_cast<float>(padding.low),
           .padding_high = static_cast<float>(padding.high)};
  table = Buffer<kernels::StackSlice>(stream, geometry.table);
}

bool is_unscanned(const VolumeLayout& layout, Vector3 point) {
  return std::ranges::any_of(layout.unscanned, [depth = dot(point, layout.normal())](ValueRange stretch) {
    return depth > stretch.low && depth < stretch.high;
  });
}

int nearest_slice(const VolumeLayout& layout, Vector3 point) {
  const auto away = [&, normal = layout.normal()](const Slice& slice) {
    return std::abs(dot(slice.origin - point, normal));
  };
  return static_cast<int>(std::ranges::min_element(layout.slices, {}, away) - layout.slices.begin());
}

SliceSpacing slice_spacing(const VolumeLayout& layout) {
  const StackGeometry geometry(layout);
  return {geometry.origin, geometry.slice_step, geometry.gaps, geometry.tilt_degrees()};
}

std::size_t aligned_pitch(const Shape& shape) { return round_up(shape.row_bytes(), 16); }

Shape stacked_shape(Shape slice, std::size_t slices) {
  constexpr double max_elements = 0x1p31 - 1;
  const double bytes = 1.0 * aligned_pitch(slice) * slice.height * slices;
  if (const double size = element_bytes(slice.type); bytes > max_elements * size) {
    fail<ResourceError>(
        "a volume of {} slices of {} takes {:.0f} MiB; kernels can index {:.0f} MiB of that type", slices,
        describe(slice), bytes / 0x1p20, max_elements * size / 0x1p20);
  }
  slice.height *= static_cast<int>(slices);
  return slice;
}

}  // namespace pixmoor
