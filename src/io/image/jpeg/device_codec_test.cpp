#include <fmt/format.h>

#include <random>

#include "io/image/image_writer.h"
#include "io/image/jpeg/device_decoder.h"
#include "io/image/jpeg/device_encoder.h"
#include "synthetic/scene.h"
#include "testing/camera_jpeg.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_KERNEL_SUITE(DeviceJpeg);

Image view(int width, int height) {
  static const Image scene = paint_scene(1024);
  return render_view(scene, {width, height, 300});
}

/// The largest steps and the most saturated colours that there are.
Image extremes(const Shape& shape) {
  const Image noise = random_image(shape, 2);
  return make_image(shape, [&](int x, int y, int c) {
    return element(noise, y < 16 ? x / 8 : x, y < 16 ? y / 8 : y, c) < 128 ? 0 : 255;
  });
}

/// Empty if the file is left to the host.
Image decoded_on(Stream& stream, Bytes file) {
  const std::optional<jpeg::BaselineScan> scan = jpeg::take_baseline_scan(file);
  return scan ? to_host(stream, jpeg::decode_on_device(stream, {&*scan, 1})[0]) : Image();
}

void expect_libjpegs_pixels(Stream& stream, const Bytes& file) {
  EXPECT_EQ(max_difference(decoded_on(stream, file), decode_jpeg(file).image), 0);
}

TEST_P(DeviceJpeg, DecodesEachSubsamplingAtOddSizes) {
  for (const auto& [width, height] : {std::pair(5, 1), {6, 2}, {16, 16}, {17, 33}, {40, 8}, {131, 70}}) {
    for (const auto& [across, down] : {std::pair(1, 1), {2, 1}, {1, 2}, {2, 2}}) {
      for (const int channels : {1, 3}) {
        SCOPED_TRACE(fmt::format("{}x{}x{} sampled {}x{}", width, height, channels, across, down));
        expect_libjpegs_pixels(stream,
                               camera_jpeg(random_image({width, height, channels}, 1), {90, across, down}));
      }
    }
  }
}

TEST_P(DeviceJpeg, DecodesEachQualityRestartIntervalAndKindOfTable) {
  for (const Image& image : {view(333, 201), extremes({90, 60, 3})}) {
    for (const int quality : {5, 75, 100}) {
      for (const unsigned interval : {0, 1, 37}) {
        SCOPED_TRACE(fmt::format("quality {}, interval {}", quality, interval));
        for (const bool has_own_codes : {false, true})
          expect_libjpegs_pixels(stream, camera_jpeg(image, {quality, 2, 2, interval, has_own_codes}));
      }
    }
  }
}

TEST_P(DeviceJpeg, DecodesLongFlatStretches) {
  const Image noise = random_image({640, 40, 3}, 3);
  const Image image =
      make_image({640, 1500, 3}, [&](int x, int y, int c) { return y < 40 ? element(noise, x, y, c) : 255; });
  for (const bool has_own_codes : {false, true})
    expect_libjpegs_pixels(stream, camera_jpeg(image, {.has_own_codes = has_own_codes}));
}

TEST_P(DeviceJpeg, DecodesRealPhotosInOneBatch) {
  PIXMOOR_NEEDS_DATA("panorama");
  std::vector<jpeg::BaselineScan> scans;
  std::vector<Image> expected;
  for (const auto& set : std::filesystem::directory_iterator(data_path("panorama"))) {
    const std::filesystem::path path = std::filesystem::directory_iterator(set)->path();
    Bytes bytes = read_file(path);
    if (std::optional<jpeg::BaselineScan> scan = jpeg::take_baseline_scan(bytes)) {
      scans.push_back(std::move(*scan));
      expected.push_back(read_photo(path).image);
    }
  }
  ASSERT_FALSE(scans.empty());
  const std::vector<DeviceArray> decoded = jpeg::decode_on_device(stream, scans);
  for (std::size_t i = 0; i < scans.size(); ++i)
    EXPECT_EQ(max_difference(to_host(stream, decoded[i]), expected[i]), 0) << i;
  EXPECT_TRUE(jpeg::decode_on_device(stream, {}).empty());
}

TEST_P(DeviceJpeg, TakesADamagedFileOnlyIfLibjpegMakesTheSameOfIt) {
  std::mt19937 random(1);
  int taken = 0;
  constexpr int trials = 300;
  const std::array files{camera_jpeg(view(120, 70)), camera_jpeg(view(120, 70), {95, 2, 1, 7, true})};
  for (int trial = 0; trial < trials; ++trial) {
    Bytes bytes = files[trial % 2];
    const std::size_t at = random() % bytes.size();
    bytes[at] ^= 1 << random() % 8;
    const Image decoded = decoded_on(stream, bytes);
    if (decoded.shape().empty()) continue;
    ++taken;
    EXPECT_EQ(max_difference(decoded, decode_jpeg(bytes).image), 0) << at;
  }
  EXPECT_GT(taken, trials / 10);
  EXPECT_LT(taken, trials * 9 / 10);
}

TEST(BaselineScan, IsTakenOnlyFromAWholeSequentialFile) {
  const auto is_taken = [](Bytes file) {
    const Bytes before = file;
    return jpeg::take_baseline_scan(file) || file != before;
  };
  const Bytes whole = camera_jpeg(view(70, 90));
  Bytes with_trailer = whole;
  with_trailer.insert(with_trailer.end(), whole.begin(), whole.end());
  EXPECT_TRUE(is_taken(with_trailer));
  EXPECT_FALSE(is_taken({whole.begin(), whole.end() - 40}));
  EXPECT_FALSE(is_taken(camera_jpeg(view(70, 90), {.is_progressive = true})));
  EXPECT_FALSE(is_taken(camera_jpeg(view(70, 90), {.luma_across = 4, .luma_down = 1})));
  EXPECT_FALSE(is_taken({0xFF, 0xD8, 0xFF, 0xD9}));
  EXPECT_FALSE(is_taken({}));
}

TEST_P(DeviceJpeg, EncodesToTheHostsBytes) {
  const ScratchFolder folder;
  const auto expect_same_file = [&](const Image& image, int quality) {
    PageWriter(folder.path / "a.jpg", image.shape(), quality, {}).write(stream, upload_padded(image));
    EXPECT_TRUE(read_file(folder.path / "a.jpg") == encode_jpeg(image, quality))
        << image.width() << "x" << image.height() << " at " << quality;
  };
  for (const int width : {1, 8, 9, 16, 23, 50}) {
    for (const int height : {1, 2, 8, 10, 17, 64, 71})
      expect_same_file(random_image({width, height, 3}, 1), 92);
  }
  for (const int quality : {1, 30, 75, 92, 100}) {
    for (const Image& image : {view(333, 201), extremes({90, 130, 3}), flat_image({70, 70, 3}, 255)})
      expect_same_file(image, quality);
  }
  EXPECT_TRUE(jpeg::encode_on_device(stream, DeviceArray(stream, {0, 0, 3}), 92).empty());
}

TEST_P(DeviceJpeg, AFileMayComePartlyFromTheDeviceAndPartlyFromTheHost) {
  const ScratchFolder folder;
  const Image image = view(101, 700);
  PageWriter writer(folder.path / "a.jpg", image.shape(), 92, {});
  writer.write(stream, upload(stream, rows_of(image, 0, 128)));
  writer.write(rows_of(image, 128, 64));
  writer.write(stream, upload(stream, rows_of(image, 192, 508)));
  EXPECT_TRUE(read_file(folder.path / "a.jpg") == encode_jpeg(image, 92));
}

}  // namespace
}  // namespace pixmoor::testing
