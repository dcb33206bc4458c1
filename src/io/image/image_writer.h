#pragma once

#include "io/image/codec.h"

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

 private:
  int height_;
  int pages_left_;
  int rows_written_ = 0;
  OutputFile file_;
  std::unique_ptr<StripEncoder> encoder_;
};

/// A whole JPEG file in memory.
Bytes encode_jpeg(const Image& image, int quality, const Metadata& metadata = {});

}  // namespace pixmoor
