#include "colour/frame_conversion.h"

#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

using enum PixelFormat;

class Colour : public DeviceTest {
 protected:
  /// `value(component, x, y)` is in the format's own levels, at the places of that component's samples.
  Frame make_frame(const VideoFormat& format, const std::function<double(int, int, int)>& value) {
    Frame frame{format};
    for (int plane = 0; plane < 3 && !format.plane(plane).empty(); ++plane) {
      frame.planes[plane] = upload_padded(make_image(format.plane(plane), [&](int x, int y, int channel) {
        if (format.pixels == yuyv) return channel == 0 ? value(0, x, y) : value(1 + x % 2, x / 2, y);
        if (format.pixels == uyvy) return channel == 1 ? value(0, x, y) : value(1 + x % 2, x / 2, y);
        return value(plane + channel, x, y) * (format.pixels == p010 ? 64 : 1);
      }));
    }
    return frame;
  }

  Image rgb_of(const VideoFormat& format, std::array<double, 3> yuv) {
    return to_host(stream, to_rgb(stream, make_frame(format, [&](int i, int, int) { return yuv[i]; })));
  }
};
INSTANTIATE_TEST_SUITE_P(On, Colour, ::testing::ValuesIn(device_ids()), test_name);

int bits_of(const VideoFormat& format) { return format.plane(0).type == ElementType::u16 ? 10 : 8; }

/// The inverse equations as ITU-T H.273 has them, for one channel from 0 to 1.
double exact_rgb(const VideoFormat& format, std::array<double, 3> yuv, int channel) {
  const auto [kr, kb] = std::array<std::pair<double, double>, 3>{
      {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}}}[static_cast<int>(format.matrix) - 1];
  const double level = 1 << (bits_of(format) - 8);
  const bool is_full = format.range == ColourRange::full;
  const double luma = is_full ? yuv[0] / (256 * level - 1) : (yuv[0] / level - 16) / 219;
  const auto chroma = [&](int i) {
    return (yuv[i] - 128 * level) / (is_full ? 256 * level - 1 : 224 * level);
  };
  const double red = luma + 2 * (1 - kr) * chroma(2);
  const double blue = luma + 2 * (1 - kb) * chroma(1);
  return std::clamp(std::array{red, (luma - kr * red - kb * blue) / (1 - kr - kb), blue}[channel], 0.0, 1.0);
}

TEST_P(Colour, AGreyRampIsWithinALevelAndNeverStepsBack) {
  for (const PixelFormat pixels : {grey, nv12, i420, yuyv, p010, i420_10}) {
    const int level = bits_of({1, 1, pixels}) == 10 ? 4 : 1;
    const VideoFormat format{219 * level + 1, 3, pixels};
    const Frame ramp =
        make_frame(format, [&](int i, int x, int) { return i == 0 ? 16 * level + x : 128 * level; });
    for (const ElementType type : {ElementType::u8, ElementType::u16}) {
      const DeviceArray target = padded_array({format.width, 3, 3, type});
      to_rgb(stream, ramp, target);
      const Image found = to_host(stream, target);
      EXPECT_LE(max_difference(
                    found, make_image(found.shape(),
                                      [&](int x, int, int) { return x * full_scale(type) / (219 * level); })),
                1);
      for (int x = 1; x < format.width; ++x) ASSERT_GE(element(found, x, 1, 1), element(found, x - 1, 1, 1));
    }
  }
}

TEST_P(Colour, TheHeightChoosesTheMatrixWhenNoneIsGiven) {
  const auto rgb_at = [&](int height) {
    const Image image = rgb_of({2, height, nv12}, {63, 102, 240});
    return std::vector<int>(image.row(0), image.row(0) + 3);
  };
  EXPECT_THAT(rgb_at(720), ::testing::ElementsAre(255, 1, 0));
  EXPECT_THAT(rgb_at(718), ::testing::ElementsAre(233, 0, 2));
}

// Linear filters leave a slope as it is, so away from the edges the exact value is known everywhere.
TEST_P(Colour, ConvertsEveryFormatMatrixRangeAndSitingBothWays) {
  int round = 0;
  for (const PixelFormat pixels : {nv12, p010, i420, i420_10, i422, i422_10, i444, i444_10, yuyv, uyvy}) {
    for (int i = 0; i < 3; ++i, ++round) {
      const VideoFormat format{pixels >= yuyv ? 14 : 13,
                               11,
                               pixels,
                               static_cast<ColourMatrix>(1 + (i + round / 3) % 3),
                               static_cast<ColourRange>(round % 2),
                               static_cast<ChromaSiting>(i)};
      SCOPED_TRACE(round);
      const int across = pixels == i444 || pixels == i444_10 ? 1 : 2;
      const int down = format.plane(1).height == 6 ? 2 : 1;
      const double level = bits_of(format) == 10 ? 4 : 1;
      const auto at_sample = [&](int component, double x, double y) {
        return level * std::array{110 + x + y, 116 + 2 * across * x - down * y,
                                  140 - across * x - 2 * down * y}[component];
      };
      const double left = across == 2 && format.siting == ChromaSiting::centre ? 0.5 : 0;
      const double top = down == 2 && format.siting != ChromaSiting::top_left ? 0.5 : 0;
      const Image exact =
          make_image({format.width, 11, 3 + i % 2, ElementType::u16}, [&](int x, int y, int c) {
            const auto chroma = [&](int k) { return at_sample(k, (x - left) / across, (y - top) / down); };
            return 65535 * (c == 3 ? 1 : exact_rgb(format, {at_sample(0, x, y), chroma(1), chroma(2)}, c));
          });
      const auto inner = [&](const DeviceArray& array) {
        return to_host(stream, array.region(1, 1, array.width() - 3, array.height() - 2));
      };

      const Frame frame = make_frame(format, at_sample);
      const DeviceArray rgb = padded_array(exact.shape());
      to_rgb(stream, frame, rgb);
      EXPECT_LE(max_difference(inner(rgb), inner(upload(stream, exact))), 1);

      const Frame back = make_frame(format, [](int, int, int) { return 0; });
      from_rgb(stream, upload_padded(exact), back);
      for (int k = 0; k < 3 && !format.plane(k).empty(); ++k) {
        const auto middle = [&](const Frame& of) {
          return inner(of.planes[k].region(1, 0, of.planes[k].width() - 1, of.planes[k].height()));
        };
        EXPECT_EQ(max_difference(middle(back), middle(frame)), 0) << "plane " << k;
      }
    }
  }
}

TEST_P(Colour, AFlatColourStaysFlatToTheEdgesOfOddSizes) {
  for (const int side : {1, 2, 7}) {
    const Image rgb = make_image({side, side, 3}, [](int, int, int c) { return 200 - 70 * c; });
    for (const PixelFormat pixels : {PixelFormat::rgb, bgr, nv12, i420, p010}) {
      const Frame frame = allocate_frame(stream, {side, side, pixels});
      from_rgb(stream, upload(stream, rgb), frame);
      const DeviceArray back(stream, rgb.shape());
      to_rgb(stream, frame, back);
      EXPECT_LE(max_difference(to_host(stream, back), rgb), 1);
    }
  }
}

TEST_P(Colour, BlueComesFirstInBgr) {
  const Image swapped = rgb_of({1, 1, bgr}, {10, 20, 30});
  EXPECT_THAT(std::vector(swapped.row(0), swapped.row(0) + 3), ::testing::ElementsAre(30, 20, 10));
}

TEST_P(Colour, AnotherLayoutOrDepthChangesNoSample) {
  const auto noise = [](int component, int x, int y) {
    return 16 + (97 * component + 31 * x * x + 53 * y) % 220;
  };
  const Frame source = make_frame({13, 11, i420}, noise);
  for (const PixelFormat pixels : {nv12, p010, i420_10}) {
    const VideoFormat format{13, 11, pixels};
    const int level = bits_of(format) == 10 ? 4 : 1;
    const Frame expected = make_frame(format, [&](int i, int x, int y) { return level * noise(i, x, y); });
    const Frame target = make_frame(format, [](int, int, int) { return 0; });
    convert_frame(stream, source, target);
    for (int k = 0; k < 3 && !format.plane(k).empty(); ++k)
      EXPECT_EQ(max_difference(to_host(stream, target.planes[k]), to_host(stream, expected.planes[k])), 0);
  }
}

/// The signal of red, green and blue, from 0 to 1, that a flat colour has in another encoding.
std::array<double, 3> recoded(Stream& stream, std::array<double, 3> signal, ColourEncoding from,
                              ColourEncoding to) {
  const auto frame_in = [&](ColourEncoding encoding) {
    return allocate_frame(
        stream,
        {.width = 19, .height = 3, .pixels = i444_10, .range = ColourRange::full, .encoding = encoding});
  };
  const Frame source = frame_in(from);
  const Frame target = frame_in(to);
  from_rgb(stream,
           upload(stream, make_image({19, 3, 3, ElementType::u16},
                                     [&](int, int, int c) { return 65535 * signal[c]; })),
           source);
  convert_frame(stream, source, target);
  const Image result = to_host(stream, to_rgb(stream, target));
  return {element(result, 18, 2, 0) / 65535, element(result, 18, 2, 1) / 65535,
          element(result, 18, 2, 2) / 65535};
}

TEST_P(Colour, ConvertsTheReferenceLevelsOfHdr) {
  using ::testing::DoubleNear;
  using ::testing::Each;
  constexpr ColourEncoding hlg{ColourPrimaries::bt2020, TransferCurve::hlg};
  constexpr ColourEncoding pq{ColourPrimaries::bt2020, TransferCurve::pq};
  constexpr ColourEncoding srgb{ColourPrimaries::bt709, TransferCurve::srgb};
  constexpr ColourEncoding video{ColourPrimaries::bt709, TransferCurve::bt709};
  const auto of_grey = [&](double signal, ColourEncoding from, ColourEncoding to) {
    return recoded(stream, {signal, signal, signal}, from, to);
  };
  // The signals of black, a grey card, the reference white and 1000 nits, as ITU-R BT.2408 gives them.
  for (const auto [in_hlg, in_pq, in_srgb] :
       {std::array{0.0, 0.0, 0.0}, {0.38, 0.38, 100.0}, {0.75, 0.58, 225.0}, {1.0, 0.752, 249.0}}) {
    EXPECT_THAT(of_grey(in_hlg, hlg, srgb), Each(DoubleNear(in_srgb / 255, 1.5 / 255)));
    EXPECT_THAT(of_grey(in_pq, pq, srgb), Each(DoubleNear(in_srgb / 255, 1.5 / 255)));
    EXPECT_THAT(of_grey(in_hlg, hlg, pq), Each(DoubleNear(in_pq, 0.003)));
  }
  EXPECT_THAT(of_grey(0.58, pq, hlg), Each(DoubleNear(0.75, 0.003)));
  EXPECT_THAT(of_grey(0.38, hlg, video), Each(DoubleNear(0.425, 0.003)));
  EXPECT_THAT(of_grey(1, video, hlg), Each(DoubleNear(0.75, 0.003)));
  // BT.2111's colour bars have BT.709's red at these levels of 10-bit PQ.
  EXPECT_THAT(
      recoded(stream, {1, 0, 0}, video, pq),
      ::testing::Pointwise(DoubleNear(0.003), {(531 - 64) / 876.0, (351 - 64) / 876.0, (257 - 64) / 876.0}));
}

TEST_P(Colour, TakesEmptyFramesAndNamesWrongOnes) {
  const Frame empty = allocate_frame(stream, {0, 0});
  EXPECT_TRUE(to_rgb(stream, empty).shape().empty());
  from_rgb(stream, to_rgb(stream, empty), empty);
  convert_frame(stream, empty, allocate_frame(stream, {0, 0, i444}));
  Frame frame = allocate_frame(stream, {8, 8});
  EXPECT_THAT([&] { convert_frame(stream, frame, empty); }, throws<InputError>("another size"));
  EXPECT_THAT([&] { to_rgb(stream, frame, DeviceArray(stream, {8, 7, 3})); },
              throws<InputError>("the RGB image"));
  frame.format.pixels = i420;
  EXPECT_THAT([&] { to_rgb(stream, frame); }, throws<InputError>("plane 1"));
  EXPECT_THAT([&] { allocate_frame(stream, {7, 8, yuyv}); }, throws<InputError>("even width"));
}

}  // namespace
}  // namespace pixmoor::testing
