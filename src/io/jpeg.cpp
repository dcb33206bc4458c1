#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "io/codec.h"
#include "runtime/fail.h"

namespace pixmoor {
namespace {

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

/// Collects the encoder's output in a vector that doubles as it fills.
struct GrowingOutput : jpeg_destination_mgr {
  explicit GrowingOutput(std::size_t expected) : jpeg_destination_mgr{}, bytes(expected) {
    next_output_byte = bytes.data();
    free_in_buffer = bytes.size();
    init_destination = term_destination = [](j_compress_ptr) {};
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      if (!static_cast<GrowingOutput*>(codec->dest)->grow()) ERREXIT1(codec, JERR_OUT_OF_MEMORY, 0);
      return TRUE;
    };
  }

  bool grow() noexcept {
    try {
      free_in_buffer = bytes.size();
      bytes.resize(2 * free_in_buffer);
      next_output_byte = &bytes[free_in_buffer];
      return true;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  Bytes bytes;
};

std::vector<JSAMPROW> row_pointers(const Image& image) {
  std::vector<JSAMPROW> rows(image.height());
  for (int y = 0; y < image.height(); ++y) rows[y] = image.row(y);
  return rows;
}

Bytes find_exif(jpeg_saved_marker_ptr marker) {
  constexpr std::string_view tag("Exif\0\0", 6);
  for (; marker != nullptr; marker = marker->next) {
    if (marker->data_length > tag.size() && std::memcmp(marker->data, tag.data(), tag.size()) == 0) {
      return {marker->data + tag.size(), marker->data + marker->data_length};
    }
  }
  return {};
}

}  // namespace

std::string jpeg_library() {
  constexpr int version = LIBJPEG_TURBO_VERSION_NUMBER;
  return fmt::format("libjpeg-turbo {}.{}.{}", version / 1000000, version / 1000 % 1000, version % 1000);
}

bool is_jpeg(std::span<const std::uint8_t> bytes) {
  return bytes.size() >= 2 && bytes[0] == 0xFF && bytes[1] == 0xD8;
}

Decoded decode_jpeg(std::span<const std::uint8_t> bytes) {
  Codec<jpeg_decompress_struct> codec;
  codec.trap.run([&] {
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, bytes.data(), bytes.size());
    jpeg_save_markers(&codec, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(&codec, TRUE);
  });
  if (codec.num_components == 4) fail<InputError>("it is a CMYK JPEG; save it as RGB");
  const bool grey = codec.num_components == 1;
  codec.out_color_space = grey ? JCS_GRAYSCALE : JCS_RGB;
  Decoded decoded{allocate_decoded(codec.image_width, codec.image_height, grey ? 1 : 3),
                  find_exif(codec.marker_list)};
  std::vector<JSAMPROW> rows = row_pointers(decoded.image);
  codec.trap.run([&] {
    jpeg_start_decompress(&codec);
    while (codec.output_scanline < codec.output_height) {
      jpeg_read_scanlines(&codec, &rows[codec.output_scanline], codec.output_height - codec.output_scanline);
    }
  });
  return decoded;
}

Bytes encode_jpeg(const Image& image, int quality) {
  if (std::max(image.width(), image.height()) > JPEG_MAX_DIMENSION) {
    fail<InputError>("{}x{} exceeds JPEG's {} pixels a side; write a PNG", image.width(), image.height(),
                     JPEG_MAX_DIMENSION);
  }
  Codec<jpeg_compress_struct> codec;
  GrowingOutput output(4096 + image.shape().row_bytes() * image.height() / 8);
  std::vector<JSAMPROW> rows = row_pointers(image);
  codec.trap.run([&] {
    jpeg_create_compress(&codec);
    codec.dest = &output;
    codec.image_width = image.width();
    codec.image_height = image.height();
    codec.input_components = image.channels();
    codec.in_color_space = image.channels() == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, quality, TRUE);
    jpeg_start_compress(&codec, TRUE);
    jpeg_write_scanlines(&codec, rows.data(), rows.size());
    jpeg_finish_compress(&codec);
  });
  output.bytes.resize(output.bytes.size() - output.free_in_buffer);
  return std::move(output.bytes);
}

}  // namespace pixmoor
