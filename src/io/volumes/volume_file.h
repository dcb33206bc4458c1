// Reads NIfTI and NRRD files, and presents each as one DICOM file with a frame for each slice.
#pragma once

#include "io/dicom/dicom_files.h"

namespace pixmoor {

/// What the header of such a file says.
struct VolumeFile {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, real };

  std::string format;
  std::array<std::int64_t, 4> sizes{1, 1, 1, 1};  ///< Columns, rows, slices and time points.
  int channels = 1;                               ///< 3 for RGB, or 4 for RGBA.
  bool is_time_fastest = false;                   ///< Each voxel's time points lie together.
  Kind kind = Kind::unsigned_integer;
  int sample_bytes = 1;
  bool is_big_endian = false;

  std::filesystem::path data;
  std::size_t data_offset = 0;  ///< Where in that file the data, or its compressed stream, starts.
  bool is_compressed = false;
  std::size_t skipped_bytes = 0;  ///< How much of the data comes before the first voxel.

  bool has_position = false;
  bool has_spacing = true;
  Vector3 origin;  ///< The origin and the steps are in DICOM's LPS millimetres.
  std::array<Vector3, 3> steps{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  double slope = 1;
  double intercept = 0;
  double seconds = 0;
  std::string unit;
  std::map<std::pair<int, int>, dicom::SegmentStyle> segment_styles;
};

// These take the start of the file, and return nothing if it is not of their format.
std::optional<VolumeFile> read_nifti_header(const std::filesystem::path& path, const Bytes& start);
std::optional<VolumeFile> read_nrrd_header(const std::filesystem::path& path, const Bytes& start);

/// Returns nothing for a file of another format. Throws InputError, with the path, for a damaged one.
std::optional<dicom::File> open_volume_file(const std::filesystem::path& path);

}  // namespace pixmoor
