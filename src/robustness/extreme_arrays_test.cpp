// Runs every operator on NaN, infinite and huge pixels, and on arrays that span gigabytes.
#include <random>

#include "pixmoor/pixmoor.h"
#include "runtime/memory/guard_registry.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(ExtremeArrays);

using In = const DeviceArray&;
/// An operator on a source of one channel. It writes to `target` if that is given and the operator takes one.
using Operator = std::function<DeviceArray(In source, In target)>;

std::vector<std::pair<const char*, Operator>> operators(Stream& s) {
  const auto size = [](In a) { return Size{a.width(), a.height()}; };
  const auto number = [&s](double value) {
    return upload(s, flat_image({1, 1, 1, ElementType::f32}, value));
  };
  constexpr Sampling cubic{Interpolation::cubic, Border::wrap};
  return {
      {"copy",
       [&s](In a, In to) {
         DeviceArray result = to.shape().empty() ? DeviceArray(s, a.shape()) : to;
         copy(s, a, result);
         return result;
       }},
      {"convert", [&s](In a, In to) { return convert(s, a, ElementType::u16, 3, 1, to); }},
      {"colours",
       [&s](In a, In to) {
         return convert_colours(s, convert_colours(s, a, Colours::grey, Colours::hsv), Colours::hsv,
                                Colours::rgb, to);
       }},
      {"combine", [&s](In a, In to) { return combine(s, a, Operation::divide, a, {}, to); }},
      {"threshold", [&s](In a, In to) { return threshold(s, a, 0.5, 1, Threshold::to_zero, to); }},
      {"histogram", [&s](In a, In) { return histogram(s, a, 300, 0, 200); }},
      {"summarise", [&s](In a, In) { return summarise(s, a); }},
      {"resize", [&s](In a, In to) { return resize(s, a, {91, 77}, Interpolation::linear, to); }},
      {"area", [&s](In a, In to) { return resize(s, a, {31, 27}, Interpolation::area, to); }},
      {"warp", [&s, size, cubic](
                   In a, In to) { return warp_affine(s, a, {1, 0.1, 2, 0, 1, 3}, size(a), cubic, to); }},
      {"gaussian", [&s](In a, In to) { return gaussian_blur(s, a, 1, 0, Border::reflect, to); }},
      {"box", [&s](In a, In to) { return box_blur(s, a, {41, 41}, Border::replicate, to); }},
      {"median 3", [&s](In a, In to) { return median_blur(s, a, 3, to); }},
      {"median 9", [&s](In a, In to) { return median_blur(s, a, 9, to); }},
      {"sobel", [&s](In a, In to) { return sobel(s, a, 1, 0, 3, Border::reflect, to); }},
      {"unsharp", [&s](In a, In to) { return unsharp_mask(s, a, 1, 1, to); }},
      {"pyramids", [&s](In a, In to) { return collapse_pyramid(s, laplacian_pyramid(s, a, 3), to); }},
      {"open",
       [&s](In a, In to) { return morphology(s, a, Morphology::open, {5, 5}, Footprint::ellipse, to); }},
      {"sauvola", [&s](In a, In to) { return sauvola(s, a, {}, to); }},
      {"psnr", [&s, number](In a, In) { return number(psnr(s, a, box_blur(s, a, {3, 3}))); }},
      {"ssim", [&s, number](In a, In) { return number(ssim(s, a, box_blur(s, a, {3, 3}))); }},
      {"sift", [&s](In a, In) { return sift(s, a).descriptors(s); }},
      {"orb", [&s](In a, In) { return orb(s, a).descriptors(s); }},
      {"elastography",
       [&s](In a, In) {
         const DeviceArray rf = convert(s, a, ElementType::f32);
         const ElastographyOptions options{.window = 16, .search = 4, .strain_window = 32};
         return draw_elastogram(s, elastography(s, rf, rf, options), options, {50, 40});
       }},
  };
}

/// Noise in which about one element in `rarity` is NaN, infinite or huge.
Image wild_image(const Shape& shape, unsigned rarity) {
  using Limits = std::numeric_limits<float>;
  constexpr std::array wild{Limits::quiet_NaN(),
                            Limits::infinity(),
                            -Limits::infinity(),
                            Limits::max(),
                            Limits::lowest(),
                            1e19F,
                            -3e9F};
  std::mt19937 random(rarity);
  Image image = random_image(shape, rarity);
  for (float& value : std::span(image.row<float>(0), image.pitch() / sizeof(float) * shape.height)) {
    if (random() % rarity == 0) value = wild[random() % wild.size()];
  }
  return image;
}

// This test does not detect out-of-bounds accesses itself: the memory guards and the sanitizers do.
TEST_P(ExtremeArrays, PixelsThatAreNoNumbersLeaveLaterResultsAlone) {
  const Shape shape{97, 83, 1, ElementType::f32};
  const DeviceArray tame = upload_padded(random_image(shape, 1));
  for (const auto& [name, run] : operators(stream)) {
    const Image expected = to_host(stream, run(tame, {}));
    for (const unsigned rarity : {1, 300}) to_host(stream, run(upload_padded(wild_image(shape, rarity)), {}));
    EXPECT_EQ(max_difference(to_host(stream, run(tame, {})), expected), 0) << name;
  }
}

TEST_P(ExtremeArrays, AMapThatIsNoNumbersGivesPixelsOfTheSourceOrTheBorder) {
  const DeviceArray source = upload_padded(flat_image({33, 21, 3}, 70));
  const DeviceArray map = upload_padded(wild_image({45, 31, 2, ElementType::f32}, 2));
  for (const Interpolation how : {Interpolation::nearest, Interpolation::linear, Interpolation::cubic}) {
    for (const Border border : {Border::constant, Border::replicate, Border::reflect, Border::wrap}) {
      const Image result = to_host(stream, remap(stream, source, map, {how, border, {70, 70, 70}}));
      EXPECT_EQ(max_difference(result, flat_image(result.shape(), 70)), 0);
    }
  }
}

// Only the rows are touched, so the gaps cost no real memory.
TEST_P(ExtremeArrays, ThatSpanGigabytesAreRightOrRefused) {
  if (runtime::guards_are_on()) GTEST_SKIP() << "guards would fill the gaps";
  int right = 0;
  int refused = 0;
  for (const std::size_t span : {std::size_t{5} << 29, std::size_t{9} << 29}) {
    const auto spread = [&](const Shape& shape) {
      return DeviceArray(stream, shape, span / shape.height / 64 * 64);
    };
    for (const ElementType type : {ElementType::u8, ElementType::f32}) {
      const Image image = random_image({97, 83, 1, type}, 1);
      const DeviceArray packed = upload(stream, image);
      for (const auto& [name, run] : operators(stream)) {
        const Image expected = to_host(stream, run(packed, {}));
        for (const bool is_target : {false, true}) {
          if (is_target && expected.height() < 2) continue;
          try {
            const DeviceArray wide = spread(is_target ? expected.shape() : image.shape());
            if (!is_target) upload(stream, image, wide);
            const Image result = to_host(stream, is_target ? run(packed, wide) : run(wide, {}));
            EXPECT_LE(max_difference(result, expected), 1e-4) << name << ", " << span << " bytes";
            ++right;
          } catch (const ResourceError& error) {
            EXPECT_THAT(error.what(), ::testing::AnyOf(::testing::HasSubstr("too large"),
                                                       ::testing::HasSubstr("cannot address"),
                                                       ::testing::HasSubstr("allocate")));
            ++refused;
          }
        }
      }
    }
  }
  device.trim_memory();
  std::cout << right << " right, " << refused << " refused\n";
}

}  // namespace
}  // namespace pixmoor::testing
