#include "pixmoor/video_io.h"

#include <cmath>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"
#include "colour/recoding.h"
#include "colour/video_format.h"
#include "io/video/video_file.h"
#include "pixmoor/progress.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"
#include "testing/warnings.h"

namespace pixmoor::testing {
namespace {

using enum PixelFormat;

constexpr ColourEncoding hlg{ColourPrimaries::bt2020, TransferCurve::hlg};

class VideoIo : public DeviceTest {
 protected:
  /// Smooth, so that halving its chroma changes little.
  static Image picture(int width, int height, int number = 0) {
    return make_image({width, height, 3}, [=](int x, int y, int channel) {
      return 40 + 9 * number + (channel == 0 ? x : channel == 1 ? y : 90 - x);
    });
  }
  Frame frame_of(const VideoFormat& format, int number = 0) {
    Frame frame = allocate_frame(stream, format);
    from_rgb(stream, upload(stream, picture(format.width, format.height, number)), frame);
    return frame;
  }
  Image rgb_of(const Frame& frame) {
    const DeviceArray colours(stream, {frame.format.width, frame.format.height, 3});
    to_rgb(stream, frame, colours);
    return to_host(stream, colours);
  }
  void write_clip(const std::string& location, const VideoFormat& format, int count,
                  const VideoWriterOptions& options = {}) {
    VideoWriter writer(device, location, 25, options);
    for (int n = 0; n < count; ++n) writer.write(frame_of(format, n));
    writer.finish();
  }
  std::vector<Frame> read_clip(const std::string& location) {
    VideoReader reader(device, location);
    std::vector<Frame> frames;
    while (const std::optional<Frame> frame = reader.read()) frames.push_back(*frame);
    return frames;
  }

  ScratchFolder folder;
  std::string path = (folder.path / "a.y4m").string();
};
INSTANTIATE_TEST_SUITE_P(On, VideoIo, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(VideoIo, Y4mOfOddSidesKeepsEverySample) {
  for (const VideoFormat& format :
       {VideoFormat{37, 23, i420}, VideoFormat{37, 23, i420_10}, VideoFormat{1, 1, i420},
        VideoFormat{.width = 5,
                    .height = 9,
                    .pixels = i420,
                    .siting = ChromaSiting::centre,
                    .pixel_aspect = 16.0 / 15}}) {
    VideoWriter writer(device, path, 30000.0 / 1001, {.bit_depth = bit_depth(format.pixels)});
    // One frame is reused, as a caller may once write() has returned.
    const Frame reused = allocate_frame(stream, format);
    for (int n = 0; n < 8; ++n) {
      copy_frame(stream, frame_of(format, n), reused);
      writer.write(reused);
    }
    writer.finish();
    EXPECT_EQ(writer.encoder(), "y4m");

    const VideoReader reader(device, path);
    EXPECT_EQ(reader.format(), format);
    EXPECT_EQ(reader.frame_rate(), 30000.0 / 1001);
    const std::vector<Frame> frames = read_clip(path);
    ASSERT_EQ(frames.size(), 8U);
    for (int n = 0; n < 8; ++n) {
      EXPECT_DOUBLE_EQ(frames[n].time, n * 1001 / 30000.0);
      for (int i = 0; i < 3; ++i)
        EXPECT_EQ(max_difference(to_host(stream, frames[n].planes[i]),
                                 to_host(stream, frame_of(format, n).planes[i])),
                  0);
    }
  }
}

TEST_P(VideoIo, TakesEveryFormatAndRgbInOneVideo) {
  const std::vector formats{rgb, bgr, nv12, p010, i420, i420_10, i422, i422_10, i444, i444_10, yuyv, uyvy};
  VideoWriter writer(device, path, 25);
  for (const PixelFormat pixels : formats)
    writer.write(frame_of({38, 23, pixels, ColourMatrix::bt709, ColourRange::full}));
  writer.write(upload_padded(picture(38, 23)));
  writer.finish();
  const std::vector<Frame> frames = read_clip(path);
  ASSERT_EQ(frames.size(), formats.size() + 1);
  for (const Frame& frame : frames) EXPECT_GT(psnr(rgb_of(frame), picture(38, 23)), 45) << frame.time;
}

TEST_P(VideoIo, ToneMapsHdrThatTheOutputCannotHold) {
  const Frame frame =
      frame_of({.width = 37, .height = 23, .pixels = p010, .matrix = ColourMatrix::bt2020, .encoding = hlg});
  const Frame expected =
      allocate_frame(stream, {.width = 37, .height = 23, .pixels = rgb, .encoding = standard_video_encoding});
  convert_frame(stream, frame, expected);
  ASSERT_LT(psnr(rgb_of(expected), rgb_of(frame)), 30);

  // A first frame without tags must not let the later ones through as they are.
  for (const bool begins_untagged : {false, true}) {
    VideoWriter writer(device, path, 25, {.rgb_encoding = hlg});
    if (begins_untagged) writer.write(frame_of({37, 23, nv12}));
    writer.write(frame);
    writer.write(to_rgb(stream, frame));
    writer.finish();
    const std::vector<Frame> frames = read_clip(path);
    for (const Frame& read : std::span(frames).last(2)) {
      EXPECT_EQ(read.format.pixels, i420);
      EXPECT_GT(psnr(rgb_of(read), rgb_of(expected)), 40);
    }
  }
}

TEST_P(VideoIo, EncodedHdrComesBackInTenBits) {
  path = (folder.path / "a.mp4").string();
  try {
    if (!holds_hdr(path)) GTEST_SKIP() << "FFmpeg has no encoder of ten bits";
  } catch (const InputError& error) {
    GTEST_SKIP() << error.what();
  }
  write_clip(path,
             {.width = 160, .height = 144, .pixels = p010, .matrix = ColourMatrix::bt2020, .encoding = hlg},
             5, {.quality = 10});
  const std::vector<Frame> frames = read_clip(path);
  ASSERT_EQ(frames.size(), 5U);
  for (int n = 0; n < 5; ++n) {
    EXPECT_EQ(bit_depth(frames[n].format.pixels), 10);
    EXPECT_EQ(frames[n].format.encoding, hlg);
    EXPECT_EQ(frames[n].format.matrix, ColourMatrix::bt2020);
    EXPECT_NEAR(frames[n].time, n / 25.0, 1e-4);
    EXPECT_GT(psnr(rgb_of(frames[n]), rgb_of(frame_of(frames[n].format, n))), 40);
  }
}

TEST_P(VideoIo, SeeksBothWays) {
  write_clip(path, {9, 7, i420}, 10);
  VideoReader reader(device, path);
  for (const int number : {6, 7, 7, 2, 9, 0}) {
    reader.seek(number / 25.0 + 0.015);
    const Frame frame = reader.read().value();
    EXPECT_DOUBLE_EQ(frame.time, number / 25.0);
    EXPECT_EQ(max_difference(rgb_of(frame), rgb_of(frame_of({9, 7, i420}, number))), 0);
  }
  reader.seek(100);
  EXPECT_FALSE(reader.read());
  reader.seek(0.2);
  EXPECT_DOUBLE_EQ(reader.read().value().time, 0.2);
  EXPECT_THAT([&] { reader.seek(std::nan("")); }, throws<InputError>("`time`"));
  reader.stop();
  reader.seek(0);
  EXPECT_FALSE(reader.read());
}

TEST_P(VideoIo, AFileCanBeReadOnAfterACancellation) {
  write_clip(path, {9, 7, i420}, 10);
  VideoReader reader(device, path);
  reader.seek(0.2);
  {
    int calls = 0;
    const Watcher watcher([&](std::string_view, double) {
      if (++calls == 3) throw NoAnswerError("cancelled");
    });
    EXPECT_THAT([&] { reader.read(); }, throws<NoAnswerError>("cancelled"));
  }
  EXPECT_DOUBLE_EQ(reader.read().value().time, 0.2);
}

TEST_P(VideoIo, DeinterlacesAndWarnsOnce) {
  std::string text = "YUV4MPEG2 W3 H4 F25:1 It Cmono\n";
  for (const char* lines : {"aaazzzaaazzz", "bbb000bbb000"}) text += std::string("FRAME\n") + lines;
  write_file(path, text);
  const CaughtWarnings warnings;
  const std::vector<Frame> frames = read_clip(path);
  ASSERT_EQ(frames.size(), 2U);
  EXPECT_EQ(max_difference(to_host(stream, frames[1].planes[0]), flat_image({3, 4}, 'b')), 0);
  EXPECT_THAT(warnings.codes, ::testing::ElementsAre("interlaced"));
}

TEST_P(VideoIo, AnUnfinishedVideoIsKeptAndReplacesNothing) {
  write_clip(path, {9, 7, i420}, 2);
  {
    VideoWriter writer(device, path, 25);
    for (int n = 0; n < 5; ++n) writer.write(frame_of({9, 7, i420}));
  }
  EXPECT_EQ(read_clip(path).size(), 2U);
  EXPECT_EQ(read_clip((folder.path / "a.partial.y4m").string()).size(), 5U);
}

TEST_P(VideoIo, ReplacesAForeignVideoOnlyByForce) {
  write_file(path, "YUV4MPEG2 W1 H1 F25:1 Cmono\nFRAME\na");
  EXPECT_THAT([&] { write_clip(path, {9, 7, i420}, 2); }, throws<InputError>("pixmoor did not write"));
  EXPECT_THAT(
      [&] { write_clip(path, {9, 7, i420}, 2, {.audio_from = VideoReader(device, path), .force = true}); },
      throws<InputError>("also an input"));
  EXPECT_EQ(read_clip(path).size(), 1U);
  write_clip(path, {9, 7, i420}, 2, {.force = true});
  EXPECT_EQ(read_clip(path).size(), 2U);
}

TEST_P(VideoIo, NamesWhatIsWrong) {
  EXPECT_THAT([&] { VideoReader(device, path); }, throws<InputError>("a.y4m: cannot read it"));
  EXPECT_THAT([&] { VideoWriter(device, (folder.path / "a.gif").string(), 25); },
              throws<InputError>("a.gif: cannot write"));
  EXPECT_THAT([&] { VideoWriter(device, path, 0); }, throws<InputError>("`frame_rate`"));
  EXPECT_THAT([&] { VideoWriter(device, path, 25, {.quality = 0}); }, throws<InputError>("`quality`"));
  EXPECT_THAT([&] { VideoWriter(device, path, 25, {.bit_depth = 12}); }, throws<InputError>("`bit_depth`"));
  EXPECT_THAT([&] { VideoWriter(device, path, 25, {.sphere = SphereCoverage{0.5, 0.5}}); },
              throws<InputError>("`sphere`"));

  VideoWriter writer(device, path, 25);
  EXPECT_THAT([&] { writer.finish(); }, throws<InputError>("no frame"));
  EXPECT_THAT([&] { writer.write(DeviceArray(stream, {9, 7, 2})); }, throws<InputError>("RGB or RGBA"));
  EXPECT_THAT([&] { writer.write(Frame{{9, 7, nv12}}); }, throws<InputError>("plane 0"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path));
  writer.write(frame_of({9, 7, nv12}));
  EXPECT_THAT([&] { writer.write(frame_of({8, 7, nv12})); },
              throws<InputError>("frame 2 is 8x7, and the first was 9x7"));
  writer.finish();
  EXPECT_THAT([&] { writer.write(frame_of({9, 7, nv12})); }, throws<InputError>("closed"));
  EXPECT_EQ(read_clip(path).size(), 1U);
  EXPECT_THAT([&] { VideoReader(device, path, {.should_stop = [] { return true; }}); },
              throws<InputError>("a.y4m: it was stopped"));
}

}  // namespace
}  // namespace pixmoor::testing
