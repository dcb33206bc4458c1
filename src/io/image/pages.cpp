#include "pixmoor/pages.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "io/image/image_reader.h"
#include "io/image/tiff/tiff_pages.h"

namespace pixmoor {

Pages::Pages(std::filesystem::path path) : path_(std::move(path)) {
  if (peek_kind(path_) == FileKind::tiff) directories_ = tiff_page_directories(path_);
}

int Pages::count() const { return std::max(static_cast<int>(directories_.size()), 1); }

Photo Pages::read(int page) const {
  if (page < 0 || page >= count())
    fail<InputError>("{}: `page` is {}; expected 0 to {}", path_.string(), page, count() - 1);
  if (count() == 1) return read_photo(path_);
  if (directories_[page] == 0)
    fail<InputError>("{}: the list of pages is cut short or damaged", path_.string());
  return read_plane(path_, {directories_[page], -1});
}

}  // namespace pixmoor
