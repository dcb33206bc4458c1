#include "io/array_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/fail.h"
#include "io/gzip.h"
#include "io/overwrite_rule.h"
#include "pixmoor/npy.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

template <class T>
void put(Bytes& header, std::size_t offset, std::initializer_list<double> values) {
  for (const double value : values) {
    const auto narrow = static_cast<T>(value);
    std::memcpy(&header[offset], &narrow, sizeof narrow);
    offset += sizeof narrow;
  }
}

constexpr std::size_t description_offset = 148;

/// The vector part of the unit quaternion of the rotation matrix with these columns, by Shepperd's method.
/// The sign makes the scalar part non-negative, as NIfTI requires.
Vector3 quaternion_of(Vector3 a, Vector3 b, Vector3 c) {
  // Entry (i, j) is 4 q_i q_j. The row with the largest diagonal entry is the best conditioned.
  const std::array<std::array<double, 4>, 4> products{
      {{1 + a.x + b.y + c.z, b.z - c.y, c.x - a.z, a.y - b.x},
       {b.z - c.y, 1 + a.x - b.y - c.z, a.y + b.x, c.x + a.z},
       {c.x - a.z, a.y + b.x, 1 - a.x + b.y - c.z, b.z + c.y},
       {a.y - b.x, c.x + a.z, b.z + c.y, 1 - a.x - b.y + c.z}}};
  const int best = std::ranges::max({0, 1, 2, 3}, {}, [&](int i) { return products[i][i]; });
  const auto& row = products[best];
  return Vector3{row[1], row[2], row[3]} * ((row[0] < 0 ? -0.5 : 0.5) / std::sqrt(row[best]));
}

}  // namespace

Bytes npy_header(NumberType type, std::span<const std::size_t> sizes) {
  constexpr std::array names{"|u1", "<i2", "<u2", "<i4", "<u4", "<f4", "<f8"};
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},)}}",
                                 names.at(static_cast<std::size_t>(type)), fmt::join(sizes, ", "));
  Bytes header{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, 0, 0};
  text.append(63 - (header.size() + text.size()) % 64, ' ').push_back('\n');
  put<std::uint16_t>(header, 8, {static_cast<double>(text.size())});
  std::ranges::copy(text, std::back_inserter(header));
  return header;
}

// The format has no field for its writer, but NumPy ends its dictionary with "), }" and we with ",)}".
void write_npy(const std::filesystem::path& path, const Image& values, std::span<const std::size_t> sizes) {
  const Shape& shape = values.shape();
  const std::size_t count = std::accumulate(sizes.begin(), sizes.end(), std::size_t{1}, std::multiplies());
  if ((shape.type != ElementType::u8 && shape.type != ElementType::f32) ||
      count * element_bytes(shape.type) != packed_bytes(shape))
    fail<InputError>("{}: cannot write {} as an array of ({})", path.string(), describe(shape),
                     fmt::join(sizes, ", "));
  require_replaceable(path);
  OutputFile file(path);
  file.write(npy_header(shape.type == ElementType::u8 ? NumberType::u8 : NumberType::f32, sizes));
  for (int y = 0; y < shape.height; ++y) file.write({values.row(y), shape.row_bytes()});
  file.commit();
}

bool is_own_npy_header(std::string_view start) {
  return start.starts_with("\x93NUMPY") && start.find(",)}") < start.find('\n', 10);
}

bool is_own_nifti_header(const Bytes& start) try {
  const std::size_t end = description_offset + nifti_unit_mark.size();
  const Bytes header = is_gzip(start) ? gunzip(start, end) : start;
  return header.size() >= end &&
         std::ranges::equal(std::span(header).first(end).subspan(description_offset), nifti_unit_mark);
} catch (const InputError&) {
  return false;
}

Bytes nifti_header(NumberType type, const NiftiGrid& grid) {
  if (std::ranges::max(grid.sizes) > 32767) {
    fail<InputError>("NIfTI holds at most 32767 along an axis, not {}; use .npy",
                     fmt::join(grid.sizes, " x "));
  }
  constexpr std::array codes{2.0, 4.0, 512.0, 8.0, 768.0, 16.0, 64.0};
  constexpr std::array bits{8.0, 16.0, 16.0, 32.0, 32.0, 32.0, 64.0};
  constexpr double rgb = 128;
  constexpr double millimetres = 2;
  constexpr double seconds = 8;
  const auto index = static_cast<std::size_t>(type);
  const auto size = [&](int axis) { return static_cast<double>(grid.sizes[axis]); };
  const Vector3 a = between_lps_and_ras(grid.steps[0]);
  const Vector3 b = between_lps_and_ras(grid.steps[1]);
  const Vector3 c = between_lps_and_ras(grid.steps[2]);
  const Vector3 origin = between_lps_and_ras(grid.origin);
  // The quaternion form has no shear, so tilted slices have only the matrix.
  const bool is_square = std::abs(dot(normalized(a), normalized(b))) < 1e-4 &&
                         length(cross(normalized(cross(a, b)), normalized(c))) < 1e-4;
  const Vector3 turn = is_square ? quaternion_of(normalized(a), normalized(b), normalized(c)) : Vector3{};

  Bytes header(352);
  put<std::int32_t>(header, 0, {348});
  put<std::int16_t>(header, 40, {size(3) > 1 ? 4.0 : 3.0, size(0), size(1), size(2), size(3), 1, 1, 1});
  put<std::int16_t>(header, 70, {grid.is_rgb ? rgb : codes[index], grid.is_rgb ? 24 : bits[index]});
  put<float>(header, 76, {1, length(a), length(b), length(c), grid.seconds > 0 ? grid.seconds : 1, 1, 1, 1});
  put<float>(header, 108, {static_cast<double>(header.size()), grid.slope, grid.intercept});
  fmt::format_to_n(&header[description_offset], 79, "{}{}", nifti_unit_mark, grid.unit);
  put<std::uint8_t>(header, 123, {millimetres + (grid.seconds > 0 ? seconds : 0)});
  put<std::int16_t>(header, 252, {grid.has_position && is_square ? 1.0 : 0.0, grid.has_position ? 1.0 : 0.0});
  put<float>(header, 256, {turn.x, turn.y, turn.z, origin.x, origin.y, origin.z});
  put<float>(header, 280, {a.x, b.x, c.x, origin.x, a.y, b.y, c.y, origin.y, a.z, b.z, c.z, origin.z});
  std::memcpy(&header[344], "n+1", 4);
  return header;
}

}  // namespace pixmoor
