#include <random>

#include "io/image/image_writer.h"
#include "io/image/jpeg/libjpeg.h"
#include "synthetic/scene.h"
#include "testing/camera_jpeg.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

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
  }
  EXPECT_GT(noticed, 20);
}

TEST(JpegDamage, AMissingEndMarkerIsHarmlessOnlyWhereTheDataIsKnownToBeWhole) {
  for (const Bytes& whole : {camera_jpeg(view()), camera_jpeg(view(), {.restart_interval = 5})}) {
    const ByteSpan unmarked = ByteSpan(whole).first(whole.size() - 2);
    EXPECT_EQ(max_difference(decode_jpeg(unmarked).image, decode_jpeg(whole).image), 0);
  }
  for (const Bytes& whole : {camera_jpeg(view()), camera_jpeg(view(), {.restart_interval = 5}),
                             camera_jpeg(view(), {.is_progressive = true})}) {
    for (std::size_t lost = 4; lost < whole.size() / 2; lost += lost / 4) {
      EXPECT_THAT([&] { decode_jpeg(ByteSpan(whole).first(whole.size() - lost)); },
                  throws<InputError>("truncated"))
          << lost;
    }
  }
}

TEST(JpegDamage, PaddingBeforeTheEndMarkerAndDataAfterItAreNone) {
  for (const Bytes& whole : {camera_jpeg(view()), camera_jpeg(view(), {.restart_interval = 5}),
                             camera_jpeg(view(), {.is_progressive = true})}) {
    const Image expected = decode_jpeg(whole).image;
    for (const int count : {1, 2, 7, 64, 5000}) {
      for (const std::uint8_t filler : {0x00, 0xFF}) {
        Bytes padded = whole;
        padded.insert(padded.end() - 2, count, filler);
        padded.insert(padded.end(), count, 0x55);
        EXPECT_EQ(max_difference(decode_jpeg(padded).image, expected), 0) << count << " of " << +filler;
      }
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
