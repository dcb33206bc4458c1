#pragma once

#include "base/file.h"

namespace pixmoor {

/// Compresses bytes into one gzip member (RFC 1952). Concatenated members read as one stream, so threads can
/// compress the parts of a file in parallel.
Bytes gzip_member(std::span<const std::uint8_t> bytes);

inline bool is_gzip(std::span<const std::uint8_t> bytes) {
  return bytes.size() > 2 && bytes[0] == 0x1F && bytes[1] == 0x8B;
}

/// The first `limit` bytes of a gzip stream, or as many as it holds. Throws InputError if they are damaged.
Bytes gunzip(std::span<const std::uint8_t> stream, std::size_t limit);

}  // namespace pixmoor
