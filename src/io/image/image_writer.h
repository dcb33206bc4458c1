#pragma once

#include <future>

#include "io/image/codec.h"
#include "pixmoor/device_array.h"

namespace pixmoor {

/// A TIFF is OME-TIFF if it is named so, or its channels have names.
bool is_ome_tiff(const std::filesystem::path& path, const PlaneAxes& axes);

/// Encodes the pictures of a file, one after another. The file appears with the last row of the last.
class PageWriter {
 public:
  /// Only TIFF takes several planes or a placement, and only PNG grey with alpha.
  PageWriter(const std::filesystem::path& path, const Shape& shape, int jpeg_quality,
             const Metadata& metadata, const PlaneAxes& axes = {},
             const std::optional<PagePosition>& placement = {});

  int rows_written() const { return rows_written_; }  ///< Of the present page, or of the last.
  /// The rows must be whole strips, unless they end a page.
  void write(const Image& rows);
  /// Whether the file is one that a GPU can encode: a JPEG of 8-bit RGB.
  bool suits_device() const { return suits_device_; }
  /// For such a file, and a stream that is not the CPU's. It gives the same bytes, and waits.
  void write(Stream& stream, const DeviceArray& rows);
  /// The device memory that this takes.
  static std::uint64_t device_bytes(const Shape& rows);

 private:
  void append(std::vector<StripEncoder::Strip> strips, int rows);

  int height_;
  int pages_left_;
  int jpeg_quality_;
  bool suits_device_;
  int rows_written_ = 0;
  bool replaces_file_;
  OutputFile file_;
  std::unique_ptr<StripEncoder> encoder_;
  // It is shared so that a failure is thrown again, and last so that it ends before what it uses.
  std::shared_future<void> appending_;
};

/// A whole JPEG file in memory.
Bytes encode_jpeg(const Image& image, int quality, const Metadata& metadata = {});

}  // namespace pixmoor
