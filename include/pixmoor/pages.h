// Documents of several pages.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "pixmoor/export.h"
#include "pixmoor/image_file.h"

namespace pixmoor {

/// The pages of a TIFF, without its thumbnails and masks. Any other file has one page, as has a file that
/// cannot be opened: reading it gives the error.
class PIXMOOR_API Pages {
 public:
  explicit Pages(std::filesystem::path path);

  int count() const;
  /// As read_photo(). Pages count from 0, and each has its own size, orientation and resolution.
  Photo read(int page) const;

 private:
  std::filesystem::path path_;
  std::vector<std::uint64_t> directories_;
};

struct BilevelPage {
  Image image;
  std::array<double, 2> dpi{};
};

/// As write_bilevel(), for a TIFF of `count` pages. It asks for each in turn, so only one need be in memory.
/// If that throws, no file appears.
PIXMOOR_API void write_bilevel_pages(const std::filesystem::path& path, int count,
                                     const std::function<BilevelPage(int)>& page);

}  // namespace pixmoor
