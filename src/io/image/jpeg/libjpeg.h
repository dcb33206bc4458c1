// Wraps libjpeg's state so that it is freed automatically, and its errors become exceptions.
#pragma once

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/fail.h"
#include "io/image/codec.h"
#include "io/image/metadata/exif.h"

namespace pixmoor::jpeg {

/// Turns libjpeg's errors into exceptions. An exception must not unwind through C frames, so the handler
/// leaves them by longjmp, and run() throws.
class ErrorTrap : public jpeg_error_mgr {
 public:
  ErrorTrap() {
    jpeg_std_error(this);
    error_exit = leave;
    emit_message = [](j_common_ptr codec, int level) {
      if (level >= 0) return;
      auto& trap = static_cast<ErrorTrap&>(*codec->err);
      trap.has_met_end_ = trap.has_met_end_ || trap.msg_code == JWRN_JPEG_EOF;
      if (trap.msg_code == JWRN_JPEG_EOF && reports_missing_data(codec)) return;
      // libjpeg only warns of lost data, and fills it with grey.
      constexpr std::array data_lost{JWRN_JPEG_EOF, JWRN_HIT_MARKER, JWRN_HUFF_BAD_CODE, JWRN_MUST_RESYNC,
                                     JWRN_BOGUS_PROGRESSION};
      if (std::ranges::count(data_lost, trap.msg_code) > 0) leave(codec);
      if (trap.msg_code == JWRN_EXTRANEOUS_DATA)
        trap.skipped_bytes += static_cast<unsigned>(trap.msg_parm.i[0]);
    };
  }

  /// How many bytes the decoder skipped to reach a marker: padding, or data that damage left undecoded.
  std::size_t skipped_bytes = 0;

  /// Runs libjpeg calls. They may be left by longjmp, so `calls` must hold nothing that has a destructor.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(exit_) == 0) {
      calls();
    } else if (has_met_end_) {
      fail<InputError>("the JPEG is truncated");
    } else if (msg_code == JERR_OUT_OF_MEMORY) {
      fail<ResourceError>("out of host memory in the JPEG codec");
    } else {
      fail<InputError>("bad JPEG: {}", message_.data());
    }
  }

 private:
  // Some phones leave out the end marker. That is harmless while rows come from a single Huffman scan, whose
  // decoder warns again if it runs out of data. Several scans are all read before the first row.
  static bool reports_missing_data(j_common_ptr codec) {
    const auto* decoder = reinterpret_cast<j_decompress_ptr>(codec);
    return codec->is_decompressor != 0 && decoder->output_scanline > 0 && decoder->arith_code == 0;
  }

  [[noreturn]] static void leave(j_common_ptr codec) {
    auto& trap = static_cast<ErrorTrap&>(*codec->err);
    trap.format_message(codec, trap.message_.data());
    std::longjmp(trap.exit_, 1);
  }

  bool has_met_end_ = false;
  std::jmp_buf exit_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

template <class State>
struct Codec : State {
  Codec() : State{} { this->err = &trap; }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }
  ErrorTrap trap;
};

using Decoder = Codec<jpeg_decompress_struct>;
using Encoder = Codec<jpeg_compress_struct>;

/// Creates the decoder, and reads up to the first scan.
Tags read_header(Decoder& codec, ByteSpan bytes);

/// Creates the encoder, for grey or RGB. Call it inside the encoder's trap.
inline void set_up(Encoder& codec, int channels, int quality) {
  jpeg_create_compress(&codec);
  codec.input_components = channels;
  codec.in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, quality, TRUE);
}

struct HuffmanCode {
  int symbol;
  int bits;
  int length;
};

/// A table's canonical codes, shortest first (ITU-T T.81, annex C).
inline std::vector<HuffmanCode> codes_of(const JHUFF_TBL& table) {
  std::vector<HuffmanCode> codes;
  for (int length = 1, bits = 0; length <= 16; ++length, bits *= 2) {
    for (int i = 0; i < table.bits[length]; ++i)
      codes.push_back({table.huffval[codes.size()], bits++, length});
  }
  return codes;
}

inline std::vector<JSAMPROW> row_pointers(const Image& image) {
  std::vector<JSAMPROW> rows(image.height());
  for (int y = 0; y < image.height(); ++y) rows[y] = image.row(y);
  return rows;
}

}  // namespace pixmoor::jpeg
