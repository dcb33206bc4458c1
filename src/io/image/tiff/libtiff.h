// Wraps an open libtiff file, which does its I/O on a stream or memory of ours, and stores errors instead of
// printing them.
#pragma once

#include <tiffio.h>

#include <array>
#include <cstdio>
#include <span>

#include "io/image/codec.h"

namespace pixmoor::tiff {

/// Memory in place of a file that is read.
struct MemoryFile {
  std::span<const std::uint8_t> bytes;
  std::uint64_t position = 0;
};

class File {
 public:
  /// It does not close `source`. `handle` is null if it could not be opened.
  File(std::FILE* source, const char* mode);
  File(MemoryFile source, const char* mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  /// A tag's value, its default, or 0.
  template <class T>
  T get(ttag_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(handle, tag, &value);
    return value;
  }

  std::FILE* stream = nullptr;  ///< Null for a file in memory.
  MemoryFile memory;
  std::array<char, 256> error{};  ///< The first error message.
  bool has_damaged_jpeg = false;
  TIFF* handle = nullptr;
};

}  // namespace pixmoor::tiff
