#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "runtime/stream/launch_test.launch.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

using kernels::float4;

PIXMOOR_KERNEL_SUITE(KernelLanguage);

void add_amount(Stream& stream, const DeviceArray& source, const DeviceArray& target, float amount) {
  launch_over(stream, source.width(), source.height(),
              kernels::AddToPixels{.pixel = source.shape().type,
                                   .source = source,
                                   .target = target,
                                   .width = source.width(),
                                   .height = source.height(),
                                   .source_pitch = element_pitch(source),
                                   .target_pitch = element_pitch(target),
                                   .amount = amount});
}

TEST_P(KernelLanguage, VariantsRunOnPaddedArrays) {
  for (const ElementType type : {ElementType::u8, ElementType::u16, ElementType::f32}) {
    const Shape shape{37, 11, 1, type};
    const DeviceArray target = padded_array(shape);
    add_amount(stream, upload_padded(make_image(shape, [](int x, int y, int) { return x + 3 * y; })), target,
               5);
    const Image expected = make_image(shape, [](int x, int y, int) { return x + 3 * y + 5; });
    EXPECT_EQ(max_difference(to_host(stream, target), expected), 0);
  }
}

TEST_P(KernelLanguage, RefusesAMissingVariant) {
  const DeviceArray array(stream, {4, 4, 1, ElementType::i32});
  EXPECT_THAT([&] { add_amount(stream, array, array, 1); }, throws<InputError>("add_to_pixels"));
}

TEST_P(KernelLanguage, ScansAndCountsAcrossAWorkgroup) {
  std::mt19937 random(1);
  std::vector<std::uint32_t> words(256);
  std::vector<int> squares;
  for (std::uint32_t& word : words) {
    word = random();
    int square = 0;
    for (const int byte : std::bit_cast<std::array<std::uint8_t, 4>>(word)) square += byte * byte;
    squares.push_back(square);
  }
  const Buffer<int> before(stream, 256);
  const Buffer<int> total(stream, 1);
  total.clear(stream);
  launch(
      stream, {},
      kernels::ScanSquares{.words = Buffer<std::uint32_t>(stream, words), .before = before, .total = total});
  EXPECT_EQ(total.read(stream)[0], std::reduce(squares.begin(), squares.end()));
  std::vector<int> expected(256);
  std::exclusive_scan(squares.begin(), squares.end(), expected.begin(), 0);
  EXPECT_EQ(before.read(stream), expected);
}

// Without a workaround, Mesa 26's lavapipe loads once more than the loop does, and crashes.
TEST_P(KernelLanguage, ALoopLoadsNothingBeyondItsEnd) {
  const Buffer<int> picks(stream, std::vector{1, 0, 1, 1 << 28});
  const Buffer<int> values(stream, std::vector{3, 40});
  const Buffer<int> sums(stream, 64);
  launch(stream, {}, kernels::SumPicked{.picks = picks, .values = values, .sums = sums, .count = 3});
  EXPECT_EQ(sums.read(stream), std::vector(64, 83));
  const Buffer<int> none(stream, 0);
  launch(stream, {}, kernels::SumPicked{.picks = none, .values = none, .sums = sums, .count = 0});
  EXPECT_EQ(sums.read(stream), std::vector(64, 0));
}

TEST_P(KernelLanguage, MovesFourFloatsAtATime) {
  std::vector<float> source(256);
  std::iota(source.begin(), source.end(), 0.0F);
  const Buffer<float> target(stream, 256);
  launch(stream, {}, kernels::ReverseFours{.source = Buffer<float>(stream, source), .target = target});
  const std::vector<float> result = target.read(stream);
  for (int i = 0; i < 256; ++i) EXPECT_EQ(result[i], 2 * (252 - i / 4 * 4 + i % 4) + (i % 4 == 3));
}

TEST_P(KernelLanguage, ToHalfRoundsToNearestEven) {
  const auto value_of = [](int half) {
    return half < 1024 ? std::ldexp(static_cast<float>(half), -24)
                       : std::ldexp(static_cast<float>(1024 + half % 1024), half / 1024 - 25);
  };
  constexpr std::uint32_t infinity = 0x7C00;
  std::vector<float> values{1e-30F, 1e30F, INFINITY};
  std::vector<std::uint32_t> expected{0, infinity, infinity};
  // Test each half float, the midpoint between it and the next, and the floats on either side of that
  // midpoint.
  for (std::uint32_t half = 0; half < infinity; ++half) {
    const float tie = (value_of(static_cast<int>(half)) + value_of(static_cast<int>(half) + 1)) / 2;
    values.insert(values.end(), {value_of(static_cast<int>(half)), std::nextafter(tie, 0.0F), tie,
                                 std::nextafter(tie, INFINITY)});
    expected.insert(expected.end(), {half, half, half + half % 2, half + 1});
  }
  for (std::size_t i = 0, positives = values.size(); i < positives; ++i) {
    values.push_back(-values[i]);
    expected.push_back(expected[i] | 0x8000);
  }
  values.push_back(NAN);
  const int count = static_cast<int>(values.size());
  const Buffer<std::uint32_t> target(stream, count);
  launch_along(stream, count, kernels::RoundToHalves{Buffer<float>(stream, values), target, count});
  const std::vector<std::uint32_t> halves = target.read(stream);
  for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_EQ(halves[i], expected[i]) << values[i];
  EXPECT_GT(halves.back() & 0x7FFF, infinity);
}

TEST_P(KernelLanguage, SampledImagesInterpolateAndClamp) {
  std::mt19937 random(2);
  std::uniform_real_distribution<float> anywhere(-2, 9);
  std::vector<float4> positions(64);
  for (float4& at : positions) at = {anywhere(random), anywhere(random), anywhere(random), 0};
  const auto ramp = [](double x, double y, double z, int channel) {
    return (10 * std::clamp(x, 0.0, 6.0) + 20 * std::clamp(y, 0.0, 4.0) + 30 * std::clamp(z, 0.0, 2.0) +
            channel) /
           255;
  };
  for (const ElementType type : {ElementType::u8, ElementType::u16, ElementType::f32}) {
    for (const int channels : {1, 4}) {
      const auto slices = [&](int depth) {
        return make_image({7, 5 * depth, channels, type}, [&](int x, int y, int channel) {
          const int slice = y / 5;
          return ramp(x, y % 5, slice, channel) * full_scale(type);
        });
      };
      const Buffer<float4> from_plane(stream, 64);
      const Buffer<float4> from_volume(stream, 64);
      launch(stream, {},
             kernels::SampleBoth{.positions = Buffer<float4>(stream, positions),
                                 .from_plane = from_plane,
                                 .from_volume = from_volume,
                                 .plane = SampledImage(stream, slices(1)),
                                 .volume = channels == 1 ? SampledImage(stream, upload_padded(slices(3)), 3)
                                                         : SampledImage(stream, slices(3), 3)});
      const std::vector<float4> plane = from_plane.read(stream);
      const std::vector<float4> volume = from_volume.read(stream);
      for (int i = 0; i < 64; ++i) {
        const float4 at = positions[i];
        EXPECT_NEAR(plane[i].x, ramp(at.x, at.y, 0, 0), 0.008);
        EXPECT_NEAR(channels == 4 ? volume[i].w : volume[i].x, ramp(at.x, at.y, at.z, channels - 1), 0.008);
      }
    }
  }
}

// Each step depends on the last, changes stream now and then, and frees its input while work is in flight.
// A missing barrier, event or pool rule shows on a real GPU as a wrong sum.
TEST_P(KernelLanguage, ChainsStayOrderedAcrossStreamsAndReusedMemory) {
  const int side = device.info().is_gpu ? 2048 : 64;
  const Shape shape{side, side, 1, ElementType::f32};
  std::array streams{stream, Stream(device), Stream(device)};
  std::mt19937 random(3);
  DeviceArray value = upload(stream, flat_image(shape, 0));
  const std::uint64_t waits = device.counters().host_waits;
  constexpr int steps = 400;
  for (int step = 0; step < steps; ++step) {
    Stream& chosen = streams[step < steps / 2 ? 0 : random() % streams.size()];
    const DeviceArray next(chosen, shape);
    add_amount(chosen, value, next, 1);
    value = next;
  }
  EXPECT_EQ(device.counters().host_waits, waits);
  EXPECT_EQ(max_difference(to_host(streams[1], value), flat_image(shape, steps)), 0);
}

TEST_P(KernelLanguage, ThreadsShareADevice) {
  const Shape shape{65, 33, 1, ElementType::f32};
  const DeviceArray start = upload(stream, flat_image(shape, 1));
  std::vector<std::jthread> threads;
  for (int thread = 1; thread <= 4; ++thread) {
    threads.emplace_back([&, thread] {
      Stream own(device);
      DeviceArray value = start;
      for (int step = 0; step < 30; ++step) {
        const DeviceArray next(own, shape);
        add_amount(own, value, next, static_cast<float>(thread));
        value = next;
      }
      EXPECT_EQ(max_difference(to_host(own, value), flat_image(shape, 1 + 30 * thread)), 0);
    });
  }
}

}  // namespace
}  // namespace pixmoor::testing
