#include <random>

#include "io/image/image_writer.h"
#include "io/image/jpeg/libjpeg.h"
#include "synthetic/scene.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

/// As a camera writes it: one scan, with no restart markers unless they are asked for.
Bytes camera_jpeg(const Image& image, unsigned restart_interval = 0, bool is_progressive = false) {
  jpeg_compress_struct codec{};
  jpeg_error_mgr errors{};
  codec.err = jpeg_std_error(&errors);
  jpeg_create_compress(&codec);
  unsigned char* memory = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &memory, &size);
  codec.image_width = image.width();
  codec.image_height = image.height();
  codec.input_components = 3;
  codec.in_color_space = JCS_RGB;
  jpeg_set_defaults(&codec);
  codec.restart_interval = restart_interval;
  if (is_progressive) jpeg_simple_progression(&codec);
  jpeg_start_compress(&codec, TRUE);
  std::vector<JSAMPROW> rows = jpeg::row_pointers(image);
  jpeg_write_scanlines(&codec, rows.data(), image.height());
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  Bytes bytes(memory, memory + size);
  std::free(memory);
  return bytes;
}

/// Whether libjpeg has anything to say when it reads the file to its end.
bool libjpeg_notices(const Bytes& bytes) {
  jpeg_decompress_struct codec{};
  jpeg_error_mgr errors{};
  codec.err = jpeg_std_error(&errors);
  errors.output_message = [](j_common_ptr) {};
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, bytes.data(), bytes.size());
  jpeg_read_header(&codec, TRUE);
  jpeg_read_coefficients(&codec);
  jpeg_destroy_decompress(&codec);
  return errors.num_warnings > 0;
}

Image view() { return render_view(paint_scene(1024), {333, 201, 300}); }

TEST(JpegDamage, EachFlippedBitThatLibjpegNoticesIsAnError) {
  const Bytes whole = camera_jpeg(view());
  std::mt19937 random(1);
  int noticed = 0;
  for (int trial = 0; trial < 300; ++trial) {
    Bytes bytes = whole;
    const std::size_t at = 700 + random() % (bytes.size() - 1000);
    bytes[at] ^= 1 << random() % 8;
    // A new marker would make plain libjpeg end the process.
    if (bytes[at] == 0xFF || bytes[at - 1] == 0xFF || !libjpeg_notices(bytes)) continue;
    ++noticed;
    EXPECT_THROW(decode_jpeg(bytes), InputError) << at;
    EXPECT_THROW(verify_jpeg(bytes), InputError) << at;
  }
  EXPECT_GT(noticed, 20);
}

TEST(JpegDamage, AMissingEndMarkerIsHarmlessOnlyWhereTheDataIsKnownToBeWhole) {
  for (const Bytes& whole : {camera_jpeg(view()), camera_jpeg(view(), 5)}) {
    const ByteSpan unmarked = ByteSpan(whole).first(whole.size() - 2);
    EXPECT_EQ(max_difference(decode_jpeg(unmarked).image, decode_jpeg(whole).image), 0);
    EXPECT_NO_THROW(verify_jpeg(unmarked));
  }
  for (const Bytes& whole : {camera_jpeg(view()), camera_jpeg(view(), 5), camera_jpeg(view(), 0, true)}) {
    for (std::size_t lost = 4; lost < whole.size() / 2; lost += lost / 4) {
      EXPECT_THAT([&] { decode_jpeg(ByteSpan(whole).first(whole.size() - lost)); },
                  throws<InputError>("truncated"))
          << lost;
    }
  }
}

TEST(JpegDamage, PaddingBeforeTheEndMarkerAndDataAfterItAreNone) {
  for (const Bytes& whole : {camera_jpeg(view()), camera_jpeg(view(), 5), camera_jpeg(view(), 0, true)}) {
    const Image expected = decode_jpeg(whole).image;
    for (const int count : {1, 2, 7, 64, 5000}) {
      for (const std::uint8_t filler : {0x00, 0xFF}) {
        Bytes padded = whole;
        padded.insert(padded.end() - 2, count, filler);
        padded.insert(padded.end(), count, 0x55);
        EXPECT_EQ(max_difference(decode_jpeg(padded).image, expected), 0) << count << " of " << +filler;
        EXPECT_NO_THROW(verify_jpeg(padded));
      }
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
