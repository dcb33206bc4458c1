// Reads the header of NIfTI-1 and NIfTI-2, in either byte order. The two have the same fields, at other
// places and of other widths.
#include <bit>

#include "base/fail.h"
#include "io/array_files.h"
#include "io/gzip.h"
#include "io/volumes/volume_file.h"

namespace pixmoor {
namespace {

using Kind = VolumeFile::Kind;

/// Where each field starts.
struct Offsets {
  std::size_t size, magic, dim, datatype, pixdim, vox_offset, scale, units, description, form_codes,
      quaternion, rows;
};
constexpr Offsets version_1{348, 344, 40, 70, 76, 108, 112, 123, 148, 252, 256, 280};
constexpr Offsets version_2{540, 4, 16, 12, 104, 168, 176, 500, 240, 344, 352, 400};

struct Fields {
  template <class T>
  double get(std::size_t offset, int index = 0) const {
    std::array<std::uint8_t, sizeof(T)> raw{};
    std::copy_n(&bytes[offset + index * sizeof(T)], sizeof(T), raw.begin());
    if (is_big_endian) std::ranges::reverse(raw);
    return static_cast<double>(std::bit_cast<T>(raw));
  }
  bool is_wide() const { return at.size == version_2.size; }
  double real(std::size_t offset, int index = 0) const {
    return is_wide() ? get<double>(offset, index) : get<float>(offset, index);
  }
  Vector3 vector(std::size_t offset, int first, int stride = 1) const {
    return {real(offset, first), real(offset, first + stride), real(offset, first + 2 * stride)};
  }
  double dim(int axis) const {
    return is_wide() ? get<std::int64_t>(at.dim, axis) : get<std::int16_t>(at.dim, axis);
  }
  /// The qform's code, and then the sform's.
  bool has_form(int which) const {
    return (is_wide() ? get<std::int32_t>(at.form_codes, which) : get<std::int16_t>(at.form_codes, which)) >
           0;
  }
  std::string text(std::size_t offset, std::size_t size) const {
    const auto start = bytes.begin() + static_cast<std::ptrdiff_t>(offset);
    return {start, std::find(start, start + static_cast<std::ptrdiff_t>(size), 0)};
  }

  const Bytes& bytes;
  const Offsets& at;
  bool is_big_endian;
};

void read_type(const Fields& fields, VolumeFile& file) {
  static const std::map<double, std::tuple<Kind, int, int>> types{{2, {Kind::unsigned_integer, 1, 1}},
                                                                  {4, {Kind::signed_integer, 2, 1}},
                                                                  {8, {Kind::signed_integer, 4, 1}},
                                                                  {16, {Kind::real, 4, 1}},
                                                                  {64, {Kind::real, 8, 1}},
                                                                  {128, {Kind::unsigned_integer, 1, 3}},
                                                                  {256, {Kind::signed_integer, 1, 1}},
                                                                  {512, {Kind::unsigned_integer, 2, 1}},
                                                                  {768, {Kind::unsigned_integer, 4, 1}},
                                                                  {1024, {Kind::signed_integer, 8, 1}},
                                                                  {1280, {Kind::unsigned_integer, 8, 1}},
                                                                  {2304, {Kind::unsigned_integer, 1, 4}}};
  const double code = fields.get<std::int16_t>(fields.at.datatype);
  const auto type = types.find(code);
  if (type == types.end()) fail<InputError>("its datatype {} is not a real number or a colour", code);
  std::tie(file.kind, file.sample_bytes, file.channels) = type->second;
  // A slope of 0, or none at all, means that the values are as stored.
  if (const double slope = fields.real(fields.at.scale); file.channels == 1 && std::isnormal(slope)) {
    file.slope = slope;
    if (const double intercept = fields.real(fields.at.scale, 1); std::isfinite(intercept))
      file.intercept = intercept;
  }
}

void read_sizes(const Fields& fields, VolumeFile& file) {
  const double axes = fields.dim(0);
  if (axes < 1 || axes > 7) fail<InputError>("it has {} axes", axes);
  // Every axis after the third counts volumes.
  for (int axis = 1; axis <= axes; ++axis) {
    std::int64_t& size = file.sizes[std::min(axis - 1, 3)];
    size = static_cast<std::int64_t>(std::clamp(static_cast<double>(size) * fields.dim(axis), 0.0, 1e12));
  }
}

void read_geometry(const Fields& fields, VolumeFile& file) {
  const Offsets& at = fields.at;
  const auto spacing = [&](int axis) {
    const double stated = std::abs(fields.real(at.pixdim, axis));
    return std::isnormal(stated) ? stated : 1;
  };
  file.has_position = fields.has_form(0) || fields.has_form(1);
  if (fields.has_form(1)) {
    for (int axis = 0; axis < 3; ++axis) file.steps[axis] = fields.vector(at.rows, axis, 4);
    file.origin = fields.vector(at.rows, 3, 4);
  } else {
    // The quaternion's scalar part is implied, and the sign of pixdim[0] says whether the third axis turns.
    const Vector3 turn = file.has_position ? fields.vector(at.quaternion, 0) : Vector3{};
    const double scalar = std::sqrt(std::max(1 - dot(turn, turn), 0.0));
    for (int axis = 0; axis < 3; ++axis) {
      const Vector3 step = file.steps[axis] * spacing(axis + 1);
      file.steps[axis] = step + cross(turn, cross(turn, step) + step * scalar) * 2;
    }
    if (file.has_position && fields.real(at.pixdim) < 0) file.steps[2] = file.steps[2] * -1;
    if (file.has_position) file.origin = fields.vector(at.quaternion, 3);
  }
  const int units =
      static_cast<int>(fields.is_wide() ? fields.get<std::int32_t>(at.units) : fields.bytes[at.units]);
  const double millimetres = (units & 7) == 1 ? 1e3 : (units & 7) == 3 ? 1e-3 : 1;
  for (Vector3* vector : {&file.origin, &file.steps[0], &file.steps[1], &file.steps[2]})
    *vector = (file.has_position ? between_lps_and_ras(*vector) : *vector) * millimetres;
  const int time_unit = units & 56;
  file.seconds = fields.real(at.pixdim, 4) * (time_unit == 8    ? 1
                                              : time_unit == 16 ? 1e-3
                                              : time_unit == 24 ? 1e-6
                                                                : 0);
}

VolumeFile read_fields(const Fields& fields, const std::filesystem::path& path, bool is_compressed) {
  VolumeFile file;
  file.format = fields.is_wide() ? "NIfTI-2" : "NIfTI-1";
  file.is_big_endian = fields.is_big_endian;
  read_sizes(fields, file);
  read_type(fields, file);
  read_geometry(fields, file);
  const double offset =
      fields.is_wide() ? fields.get<std::int64_t>(fields.at.vox_offset) : fields.real(fields.at.vox_offset);
  if (!(offset >= 0 && offset < 1e12)) fail<InputError>("its vox_offset is {}", offset);
  file.data = path;
  file.is_compressed = is_compressed;
  file.skipped_bytes = static_cast<std::size_t>(offset);
  if (fields.bytes[fields.at.magic + 1] == '+') {
    file.skipped_bytes = std::max(file.skipped_bytes, fields.at.size + 4);
  } else {
    // A pair keeps its voxels in a second file.
    file.data = (is_compressed ? file.data.replace_extension() : file.data)
                    .replace_extension(is_compressed ? ".img.gz" : ".img");
  }
  // Other programs' descriptions are left out, since they often hold times and names.
  const std::string description = fields.text(fields.at.description, 80);
  if (description.starts_with(nifti_unit_mark)) file.unit = description.substr(nifti_unit_mark.size());
  return file;
}

}  // namespace

std::optional<VolumeFile> read_nifti_header(const std::filesystem::path& path, const Bytes& start) {
  const Bytes bytes = is_gzip(start) ? gunzip(start, version_2.size) : start;
  for (const Offsets* at : {&version_1, &version_2}) {
    for (const bool is_big_endian : {false, true}) {
      const Fields fields{bytes, *at, is_big_endian};
      if (bytes.size() < 4 || fields.get<std::int32_t>(0) != static_cast<double>(at->size)) continue;
      if (bytes.size() < at->size) fail<InputError>("it is truncated in its header");
      if (bytes[at->magic] != 'n') fail<InputError>("it is Analyze, which cannot tell left from right");
      return read_fields(fields, path, is_gzip(start));
    }
  }
  return {};
}

}  // namespace pixmoor
