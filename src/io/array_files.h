// The headers of .npy and NIfTI files. Packed values in little-endian order follow them.
#pragma once

#include <array>
#include <span>

#include "base/file.h"
#include "pixmoor/vector.h"

namespace pixmoor {

enum class NumberType : std::uint8_t { u8, i16, u16, i32, u32, f32, f64 };

/// Calls `visit` with a zero of the C++ type.
template <class Visit>
void with_number_type(NumberType type, const Visit& visit) {
  if (type == NumberType::u8) return visit(std::uint8_t{});
  if (type == NumberType::i16) return visit(std::int16_t{});
  if (type == NumberType::u16) return visit(std::uint16_t{});
  if (type == NumberType::i32) return visit(std::int32_t{});
  if (type == NumberType::u32) return visit(std::uint32_t{});
  type == NumberType::f32 ? visit(float{}) : visit(double{});
}

/// A header for an array in C order: the last axis varies fastest.
Bytes npy_header(NumberType type, std::span<const std::size_t> sizes);

/// Whether a file starts with a header that npy_header() wrote.
bool is_own_npy_header(std::string_view start);

/// Converts DICOM's axes (x to the patient's left, y to the back) to NIfTI's (right, front), or back.
inline Vector3 between_lps_and_ras(Vector3 v) { return {-v.x, -v.y, v.z}; }

/// How the description in our NIfTI headers starts. The format has no field for the unit of the values.
inline constexpr std::string_view nifti_unit_mark = "written by pixmoor; unit=";

/// Whether a file, compressed or not, starts with a header that nifti_header() wrote.
bool is_own_nifti_header(const Bytes& start);

struct NiftiGrid {
  std::array<std::size_t, 4> sizes{};  ///< Columns, rows, slices and time points.
  bool is_rgb = false;                 ///< Three u8 samples for each voxel.
  bool has_position = false;
  Vector3 origin;  ///< The origin and the steps are in DICOM's LPS axes.
  std::array<Vector3, 3> steps;
  double seconds = 0;
  std::string unit;
  double slope = 1;
  double intercept = 0;
};

/// A NIfTI-1 header. Throws InputError for a size that the format cannot hold.
Bytes nifti_header(NumberType type, const NiftiGrid& grid);

}  // namespace pixmoor
