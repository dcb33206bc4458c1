// What the writers of plain and of pyramidal TIFFs share: the tags of a page, and its compression.
#pragma once

#include "io/image/tiff/libtiff.h"

namespace pixmoor::tiff {

enum class Compression : std::uint8_t { lzw, deflate };

/// One strip or tile. LZW takes only u8. Several threads may call it at once.
Bytes compressed(const Image& pixels, Compression compression);

/// A TIFF that is being written. Each failure throws the output's error.
class Output {
 public:
  /// `plain_bytes` is the size of all its pixels, and decides on BigTIFF. The first page gets the metadata
  /// and the description.
  Output(OutputFile& output, std::uint64_t plain_bytes, const Shape& shape, const Metadata& metadata,
         const std::string& description);

  template <class... Values>
  void set(ttag_t tag, Values... values) {
    require(TIFFSetField(file_.handle, tag, values...) != 0);
  }
  /// Sets the tags of the present page, but for those of its strips or tiles. Returns its resolution, which
  /// is 0 if the size of a pixel is unknown.
  std::array<double, 2> start_page(const Shape& shape, Compression compression,
                                   std::array<double, 2> pixel_size_um);
  void write_strip(int index, ByteSpan bytes);
  void write_tile(int index, ByteSpan bytes);
  void end_page();
  void close();

 private:
  void require(bool succeeded) const;

  OutputFile& output_;
  File file_;
};

}  // namespace pixmoor::tiff
