#include "io/gzip.h"

#include <libdeflate.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/fail.h"

namespace pixmoor {

Bytes gzip_member(std::span<const std::uint8_t> bytes) {
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(3), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  Bytes member(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()));
  member.resize(
      libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(), member.data(), member.size()));
  return member;
}

Bytes gunzip(std::span<const std::uint8_t> stream, std::size_t limit) {
  constexpr int with_gzip_header = 16 + MAX_WBITS;
  constexpr std::size_t piece = 1 << 20;
  z_stream state{};
  if (inflateInit2(&state, with_gzip_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&state, inflateEnd);
  Bytes bytes;
  while (bytes.size() < limit) {
    state.next_in = stream.data();
    state.avail_in = std::min(stream.size(), piece);
    state.avail_out = std::min(limit - bytes.size(), piece);
    bytes.resize(bytes.size() + state.avail_out);
    state.next_out = &bytes[bytes.size() - state.avail_out];
    const int status = inflate(&state, Z_NO_FLUSH);
    bytes.resize(bytes.size() - state.avail_out);
    stream = stream.subspan(state.next_in - stream.data());
    if (status == Z_BUF_ERROR || (status == Z_STREAM_END && !is_gzip(stream))) break;
    if (status == Z_STREAM_END) inflateReset(&state);
    if (status < 0) fail<InputError>("its compressed data is damaged");
  }
  return bytes;
}

}  // namespace pixmoor
