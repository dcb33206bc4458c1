#include "pixmoor/elastography.h"

#include <numbers>

#include "pixmoor/graph.h"
#include "pixmoor/samples.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(Elastography);

/// The mean strain of a channel's windows that lie from `near` to `far` radii from the inclusion's centre,
/// and have one.
double mean_strain(const Image& strain, const SpecklePhantom& phantom, int channel, double near, double far) {
  double sum = 0;
  int count = 0;
  const int lines = strain.height() / phantom.channels;
  for (int line = 0; line < lines; ++line) {
    for (int x = 0; x < strain.width(); ++x) {
      const double away = phantom.from_inclusion(line, x * 8 + 32);
      const double value = element(strain, x, lines * channel + line, 0);
      if (away < near || away > far || value == 0) continue;
      sum += value;
      ++count;
    }
  }
  return sum / count;
}

TEST_P(Elastography, FindsThePhantomsStrainsInEachChannel) {
  const SpecklePhantom phantom{.lines = 21, .samples = 2047, .channels = 2};
  const RfPair frames = simulate(phantom);
  const ElastographyOptions options{.channels = 2};
  for (const ElementType type : {ElementType::f32, ElementType::i16}) {
    const auto on_device = [&](const Image& frame) {
      return convert(stream, upload(stream, frame), type, 1000, 0,
                     padded_array({frame.width(), frame.height(), 1, type}));
    };
    const Graph<Elastogram> graph(
        [&](Stream& on, Arrays in) { return elastography(on, in[0], in[1], options); });
    const Elastogram found = graph.run(stream, {on_device(frames.before), on_device(frames.after)});
    const Image strain = to_host(stream, found.strain);
    for (int channel = 0; channel < 2; ++channel) {
      // Away from the inclusion's edge, which the fit blurs.
      const auto mean_between = [&](double near, double far) {
        return mean_strain(strain, phantom, channel, near, far);
      };
      std::cout << "background " << mean_between(1.3, 9) << ", inclusion " << mean_between(0, 0.7) << '\n';
      EXPECT_NEAR(mean_between(1.3, 9), 0.01, 0.05 * 0.01);
      EXPECT_NEAR(mean_between(0, 0.7), 0.0025, 0.15 * 0.0025);
    }
    const Image picture = to_host(stream, draw_elastogram(stream, found, options, {50, 50}, 0.0125F));
    EXPECT_GT(element(picture, 25, 75, 2), element(picture, 25, 75, 0) + 100);
    EXPECT_GT(element(picture, 5, 75, 0), element(picture, 5, 75, 2) + 100);
  }
}

TEST_P(Elastography, FollowsLargeStrainsAndASlidingProbeAtAnyAmplitude) {
  constexpr int slide = 5;
  for (const auto& [applied, gain, offset, search] : {std::tuple{0.05, 1e-22, 0.0, 32},
                                                      {0.05, 1e25, 0.0, 127},
                                                      {0.08, 100.0, 2048.0, 8},
                                                      {-0.03, 1.0, 0.0, 32}}) {
    const SpecklePhantom phantom{.lines = 75, .samples = 1500, .strain = applied, .inclusion_share = 0.6};
    const RfPair frames = simulate(phantom);
    const auto slid = [&, scale = gain, zero = offset](const Image& frame, int lines) {
      return upload(stream, make_image(frame.shape(), [&](int x, int line, int) {
                      return zero + (line < lines ? 0 : scale * element(frame, x, line - lines, 0));
                    }));
    };
    const Shape windows{180, 75, 1, ElementType::f32};
    const Elastogram found = elastography(
        stream, slid(frames.before, 0), slid(frames.after, slide), {.search = search},
        {{}, padded_array(windows), padded_array(windows), padded_array(windows), padded_array(windows)});
    const Image strain = to_host(stream, found.strain);
    EXPECT_NEAR(mean_strain(strain, phantom, 0, 1.3, 9) / applied, 1, 0.02) << applied;
    EXPECT_NEAR(mean_strain(strain, phantom, 0, 0, 0.7) / applied, 0.6, 0.03) << applied;
    EXPECT_LT(std::count(strain.row<float>(0), strain.row<float>(75), 0.0F), 0.2 * 180 * 75) << applied;
    EXPECT_NEAR(element(to_host(stream, found.displacement), 170, 9, 0), -applied * (170 * 8 + 32), 0.3);
    EXPECT_NEAR(element(to_host(stream, found.lateral), 170, 9, 0), slide, 0.2);
  }
}

TEST_P(Elastography, BModeIsTheEnvelopeInDecibelsAndShiftsAreFoundBetweenSamples) {
  const auto burst = [&](double shift) {
    return upload(stream, make_image({600, 2, 1, ElementType::f32}, [&](int x, int line, int) {
                    const double at = x - shift - 300;
                    return (line == 0 ? 1 : 0.1) * std::exp(-at * at / 3000) *
                           std::cos(at * std::numbers::pi / 4 + at * at / 2000);
                  }));
  };
  const Elastogram found = elastography(stream, burst(0), burst(2.3), {.search = 4, .dynamic_range_db = 60});
  const Image b_mode = to_host(stream, found.b_mode);
  for (int x = 240; x < 360; ++x) {
    const double decibels = -20 * std::log10(std::numbers::e) * (x - 300) * (x - 300) / 3000;
    ASSERT_NEAR(element(b_mode, x, 1, 0), 255 * (1 + (decibels - 20) / 60), 1.5) << x;
  }
  EXPECT_NEAR(element(to_host(stream, found.displacement), 33, 1, 0), 2.3, 0.02);
  EXPECT_NEAR(element(to_host(stream, found.correlation), 33, 1, 0), 1, 0.01);
}

TEST_P(Elastography, SamplesThatAreNotFiniteCountAsZero) {
  const auto with_sample = [&](double odd) {
    const DeviceArray frame = upload(stream, make_image({300, 1, 1, ElementType::f32}, [&](int x, int, int) {
                                       return x == 150 ? odd : std::sin(x * 0.8 + x * x / 900.0);
                                     }));
    const Elastogram found = elastography(stream, frame, frame);
    return std::pair(to_host(stream, found.b_mode), to_host(stream, found.correlation));
  };
  const auto [b_mode, correlation] = with_sample(0);
  for (const double odd : {NAN, INFINITY}) {
    const auto found = with_sample(odd);
    for (int x = 0; x < b_mode.width(); ++x)
      ASSERT_EQ(element(found.first, x, 0, 0), element(b_mode, x, 0, 0));
    for (int x = 0; x < correlation.width(); ++x)
      ASSERT_EQ(element(found.second, x, 0, 0), element(correlation, x, 0, 0));
  }
}

TEST_P(Elastography, UnrelatedFramesGetNoColourAndBadOnesAnError) {
  const auto noise = [&](int samples, unsigned seed) {
    return upload(stream, random_image({samples, 3, 1, ElementType::f32}, seed));
  };
  const Image picture = to_host(
      stream, draw_elastogram(stream, elastography(stream, noise(500, 1), noise(500, 77)), {}, {3, 40}));
  for (int y = 0; y < 40; ++y) EXPECT_EQ(element(picture, 1, y, 0), element(picture, 1, y, 2));
  EXPECT_EQ(elastography(stream, noise(9, 1), noise(9, 1)).strain.width(), 1);
  EXPECT_TRUE(elastography(stream, noise(0, 1), noise(0, 1)).strain.shape().empty());
  EXPECT_THAT([&] { elastography(stream, noise(9, 1), noise(8, 1)); }, throws<InputError>("after"));
  EXPECT_THAT([&] { elastography(stream, noise(9, 1), noise(9, 1), {.channels = 2}); },
              throws<InputError>("channels"));
}

}  // namespace
}  // namespace pixmoor::testing
