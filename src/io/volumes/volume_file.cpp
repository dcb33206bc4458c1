#include "io/volumes/volume_file.h"

#include <cstring>
#include <mutex>

#include "base/fail.h"
#include "base/text.h"
#include "io/gzip.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

using Kind = VolumeFile::Kind;

/// The voxels of a file, which are read once for all its frames. Compressed data allows no seeking.
class Voxels {
 public:
  explicit Voxels(VolumeFile described) : file(std::move(described)) {}

  const std::uint8_t* data() {
    const std::scoped_lock lock(mutex_);
    if (bytes_.empty()) bytes_ = read();
    return &bytes_[file.skipped_bytes + (file.is_compressed ? 0 : file.data_offset)];
  }

  const VolumeFile file;

 private:
  Bytes read() const {
    std::size_t needed = std::size_t{1} * file.sample_bytes * file.channels;
    for (const std::int64_t size : file.sizes) needed *= size;
    needed += file.skipped_bytes + (file.is_compressed ? 0 : file.data_offset);
    Bytes bytes = read_file(file.data);
    // Asking for one byte more takes the stream to its checksum.
    if (file.is_compressed)
      bytes = gunzip(std::span(bytes).subspan(std::min(file.data_offset, bytes.size())), needed + 1);
    if (bytes.size() < needed)
      fail<InputError>("it is truncated: it has {} bytes of {}", bytes.size(), needed);
    return bytes;
  }

  std::mutex mutex_;
  Bytes bytes_;
};

class Slices final : public dicom::Pixels {
 public:
  explicit Slices(std::shared_ptr<Voxels> voxels) : voxels_(std::move(voxels)), data_(voxels_->data()) {}

  dicom::Samples decode(int frame, std::span<std::uint8_t> samples) override {
    const VolumeFile& file = voxels_->file;
    const auto [columns, rows, slices, times] = file.sizes;
    const std::size_t size = file.sample_bytes;
    const std::size_t kept = size * std::min(file.channels, 3);
    const std::size_t stride = size * file.channels * (file.is_time_fastest ? times : 1);
    const std::uint8_t* first = file.is_time_fastest
                                    ? data_ + frame % slices * columns * rows * stride + frame / slices * size
                                    : data_ + frame * columns * rows * stride;
    if (stride == kept) std::copy_n(first, samples.size(), samples.data());
    for (std::size_t i = 0; stride != kept && i * kept < samples.size(); ++i)
      std::copy_n(first + i * stride, kept, &samples[i * kept]);
    for (std::size_t at = 0; file.is_big_endian && at < samples.size(); at += size)
      std::ranges::reverse(samples.subspan(at, size));
    if (size == 8 && file.kind == Kind::signed_integer) to_doubles<std::int64_t>(samples);
    if (size == 8 && file.kind == Kind::unsigned_integer) to_doubles<std::uint64_t>(samples);
    return {.bits = 8 * file.sample_bytes};
  }

 private:
  /// DICOM has no integers of 64 bits.
  template <class Integer>
  static void to_doubles(std::span<std::uint8_t> samples) {
    for (std::size_t at = 0; at < samples.size(); at += sizeof(double)) {
      Integer whole = 0;
      std::memcpy(&whole, &samples[at], sizeof whole);
      const auto real = static_cast<double>(whole);
      std::memcpy(&samples[at], &real, sizeof real);
    }
  }

  std::shared_ptr<Voxels> voxels_;
  const std::uint8_t* data_;
};

void require_valid(const VolumeFile& file) {
  const auto [columns, rows, slices, times] = file.sizes;
  if (std::ranges::min(file.sizes) < 1 || std::max(columns, rows) > 65535 ||
      static_cast<double>(slices) * static_cast<double>(times) > dicom::max_frames) {
    fail<InputError>("its size is {}x{}x{}x{}; the limits are 65535 a side and {} slices in all", columns,
                     rows, slices, times, dicom::max_frames);
  }
  const auto& [across, down, through] = file.steps;
  const bool are_sized =
      std::ranges::all_of(file.steps, [](Vector3 step) { return length(step) > 1e-9 && length(step) < 1e6; });
  if (!are_sized ||
      !(std::abs(dot(cross(normalized(across), normalized(down)), normalized(through))) > 0.01) ||
      !(length(file.origin) < 1e9)) {
    fail<InputError>("its axes do not span a volume");
  }
  if (!(std::abs(file.slope) + std::abs(file.intercept) < 1e30))
    fail<InputError>("its scale is out of range");
}

dicom::Header header_of(const VolumeFile& file, const std::filesystem::path& path) {
  const auto [columns, rows, slices, times] = file.sizes;
  const auto& [across, down, through] = file.steps;
  dicom::Header header;
  header.series_uid = identity_of(path).string();
  header.transfer_syntax = file.format;
  header.frame_ms = file.seconds > 0 && file.seconds < 1e9 ? 1000 * file.seconds : 0;
  header.segment_styles = file.segment_styles;
  for (auto& [key, style] : header.segment_styles) style.name = printable(style.name);
  dicom::PixelForm& form = header.form;
  form.columns = static_cast<int>(columns);
  form.rows = static_cast<int>(rows);
  form.samples = std::min(file.channels, 3);
  form.bits_allocated = form.bits_stored = 8 * file.sample_bytes;
  form.is_signed = file.kind == Kind::signed_integer;
  form.is_float = file.kind == Kind::real || file.sample_bytes == 8;
  form.photometric = form.samples == 1 ? "MONOCHROME2" : "RGB";
  dicom::Frame frame;
  frame.has_position = file.has_position;
  frame.scale = file.has_spacing ? Scale::patient : Scale::pixels;
  frame.along_row = normalized(across);
  frame.along_column = normalized(down);
  frame.column_spacing = length(across);
  frame.row_spacing = length(down);
  frame.thickness = std::abs(dot(through, normalized(cross(across, down))));
  frame.unit = printable(file.unit);
  for (int time = 0; time < times; ++time) {
    frame.times[0] = time;
    for (int slice = 0; slice < slices; ++slice) {
      frame.slice = {file.origin + through * slice, file.slope, file.intercept};
      header.frames.push_back(frame);
    }
  }
  return header;
}

}  // namespace

std::optional<dicom::File> open_volume_file(const std::filesystem::path& path) {
  constexpr std::size_t longest_header = 1 << 20;
  const Bytes start = read_file(path, longest_header);
  return dicom::with_path_in_errors(path, [&]() -> std::optional<dicom::File> {
    std::optional<VolumeFile> file = read_nrrd_header(path, start);
    if (!file) file = read_nifti_header(path, start);
    if (!file) return {};
    require_valid(*file);
    return dicom::File{{path}, header_of(*file, path), [voxels = std::make_shared<Voxels>(*file)] {
                         return std::make_unique<Slices>(voxels);
                       }};
  });
}

}  // namespace pixmoor
