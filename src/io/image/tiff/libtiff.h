// Wraps an open libtiff file, which does its I/O on a stream of ours and stores errors instead of printing
// them.
#pragma once

#include <tiffio.h>

#include <array>
#include <cstdio>

#include "io/image/codec.h"

namespace pixmoor::tiff {

class File {
 public:
  /// It does not close `stream`. `handle` is null if it could not be opened.
  File(std::FILE* stream, const char* mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (handle != nullptr) TIFFCleanup(handle);
  }

  /// A tag's value, its default, or 0.
  template <class T>
  T get(ttag_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(handle, tag, &value);
    return value;
  }

  std::array<char, 256> error{};  ///< The first error message.
  bool has_damaged_jpeg = false;
  TIFF* handle = nullptr;
};

}  // namespace pixmoor::tiff
