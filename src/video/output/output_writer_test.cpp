#include "video/output/output_writer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "colour/video_format.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

using enum PixelFormat;

PIXMOOR_DEVICE_SUITE(Output);

constexpr int frame_count = 7;

/// Takes frames as NVENC does: with interleaved chroma, from the host or in padded surfaces of its own.
class SemiPlanarSink final : public VideoSink {
 public:
  SemiPlanarSink(const VideoFormat& format, std::vector<Frame> lent)
      : surfaces(std::move(lent)), format_(format) {
    pixels = format.pixels;
    lends_surfaces = !surfaces.empty();
  }

  void write(std::span<const std::uint8_t> planes, double time) override {
    const Image bytes(packed_shape(format_));
    ASSERT_EQ(std::ssize(planes), bytes.width());
    std::ranges::copy(planes, bytes.row(0));
    taken.push_back(frame_over(bytes, format_));
    times.push_back(time);
  }
  void write_in_place(const FillSurface& fill, double time) override {
    const Frame& frame = surfaces.at(times.size());
    DecodedFrame surface{.is_on_device = frame.planes[0].device().info().api == Api::cuda};
    for (int i = 0; i < 2; ++i) {
      surface.planes[i] = static_cast<std::uint8_t*>(frame.planes[i].device_pointer());
      surface.pitches[i] = frame.planes[i].pitch();
    }
    fill(surface);
    times.push_back(time);
  }
  void finish() override {}

  std::vector<Frame> surfaces;
  std::vector<HostFrame> taken;
  std::vector<double> times;

 private:
  VideoFormat format_;
};

int level(int frame, int component, int x, int y) {
  return 16 + (31 * frame + 67 * component + 3 * x + 7 * y) % 220;
}

/// Sends planar frames, and returns how much the device's counters grew meanwhile.
Counters send_frames(Stream& stream, const VideoFormat& format, VideoSink& sink) {
  std::vector<VideoPanorama> panoramas;
  for (int n = 0; n < frame_count; ++n) {
    Frame frame = allocate_frame(stream, format);
    frame.time = n / 8.0;
    for (int i = 0; i < 3; ++i)
      upload(stream, make_image(format.plane(i), [&](int x, int y, int) { return level(n, i, x, y); }),
             frame.planes[i]);
    panoramas.push_back({frame, {}, {}});
  }
  stream.synchronize();
  OutputWriter writer(stream.device(), format, sink, 0);
  const Counters before = stream.device().counters();
  for (const VideoPanorama& panorama : panoramas) writer.send(panorama);
  writer.finish();
  const Counters after = stream.device().counters();
  return {.to_host_bytes = after.to_host_bytes - before.to_host_bytes,
          .allocations = after.allocations - before.allocations};
}

void expect_frame(int number, const VideoFormat& format, const Image& luma, const Image& chroma) {
  const int scale = format.pixels == p010 ? 64 : 1;
  EXPECT_EQ(
      max_difference(luma, make_image(format.plane(0),
                                      [&](int x, int y, int) { return scale * level(number, 0, x, y); })),
      0);
  EXPECT_EQ(max_difference(
                chroma, make_image(format.plane(1),
                                   [&](int x, int y, int i) { return scale * level(number, 1 + i, x, y); })),
            0);
}

TEST_P(Output, RepacksFramesForASinkOfAnotherLayout) {
  for (const auto& [given, taken] : {std::pair(i420, nv12), std::pair(i420_10, p010)}) {
    const VideoFormat format{70, 38, taken};
    SemiPlanarSink sink(format, {});
    EXPECT_EQ(send_frames(stream, {70, 38, given}, sink).allocations, 0U);
    ASSERT_EQ(sink.taken.size(), frame_count);
    for (int n = 0; n < frame_count; ++n)
      expect_frame(n, format, sink.taken[n].planes[0], sink.taken[n].planes[1]);
  }
}

TEST_P(Output, FillsASinksSurfacesWithoutTheHost) {
  if (device.info().api != Api::cuda && device.info().api != Api::cpu) GTEST_SKIP() << "it has no pointers";
  for (const auto& [given, taken] : {std::pair(i420, nv12), std::pair(i420_10, p010)}) {
    const VideoFormat format{70, 38, taken};
    std::vector<Frame> surfaces;
    for (int n = 0; n < frame_count; ++n)
      surfaces.push_back(
          {format, {DeviceArray(stream, format.plane(0), 512), DeviceArray(stream, format.plane(1), 512)}});
    SemiPlanarSink sink(format, surfaces);
    const Counters grown = send_frames(stream, {70, 38, given}, sink);
    EXPECT_EQ(grown.allocations, 0U);
    EXPECT_EQ(grown.to_host_bytes, 0U);
    ASSERT_EQ(sink.times.size(), frame_count);
    for (int n = 0; n < frame_count; ++n) {
      EXPECT_EQ(sink.times[n], n / 8.0);
      expect_frame(n, format, to_host(stream, surfaces[n].planes[0]), to_host(stream, surfaces[n].planes[1]));
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
