// libjpeg's state, with errors as exceptions.
#pragma once

#include <array>
#include <csetjmp>
#include <cstdio>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "io/codec.h"
#include "runtime/fail.h"

namespace pixmoor::jpeg {

inline constexpr std::string_view exif_prefix("Exif\0\0", 6);

/// Turns libjpeg's errors into exceptions. They must not pass through its C frames, so they jump out first.
class ErrorTrap : public jpeg_error_mgr {
 public:
  ErrorTrap() {
    jpeg_std_error(this);
    error_exit = leave;
    emit_message = [](j_common_ptr codec, int level) {
      // libjpeg only warns of lost data, and fills it with grey.
      const int code = codec->err->msg_code;
      const bool data_lost = code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
                             code == JWRN_MUST_RESYNC;
      if (level < 0 && data_lost) leave(codec);
    };
  }

  /// `calls` must hold nothing that has a destructor.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(exit_) == 0) {
      calls();
    } else if (msg_code == JWRN_JPEG_EOF) {
      fail<InputError>("the JPEG is truncated");
    } else if (msg_code == JERR_OUT_OF_MEMORY) {
      fail<ResourceError>("out of host memory in the JPEG codec");
    } else {
      fail<InputError>("bad JPEG: {}", message_.data());
    }
  }

 private:
  [[noreturn]] static void leave(j_common_ptr codec) {
    auto& trap = static_cast<ErrorTrap&>(*codec->err);
    trap.format_message(codec, trap.message_.data());
    std::longjmp(trap.exit_, 1);
  }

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

inline std::vector<JSAMPROW> row_pointers(const Image& image) {
  std::vector<JSAMPROW> rows(image.height());
  for (int y = 0; y < image.height(); ++y) rows[y] = image.row(y);
  return rows;
}

}  // namespace pixmoor::jpeg
