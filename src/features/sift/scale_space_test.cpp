#include "features/sift/scale_space.h"

#include "runtime/state.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(GaussianPyramid);

Image doubled(const Image& source) {
  return make_image({2 * source.width(), 2 * source.height(), 1, ElementType::f32}, [&](int x, int y, int) {
    const double u = std::clamp((x + 0.5) / 2 - 0.5, 0.0, source.width() - 1.0);
    const double v = std::clamp((y + 0.5) / 2 - 0.5, 0.0, source.height() - 1.0);
    const auto along = [&](double row) {
      const auto at = [&](double column) {
        return element(source, static_cast<int>(column), static_cast<int>(row), 0);
      };
      return std::lerp(at(std::floor(u)), at(std::ceil(u)), u - std::floor(u));
    };
    return std::lerp(along(std::floor(v)), along(std::ceil(v)), v - std::floor(v));
  });
}

Image level_of(Stream& stream, const ScaleSpace& space, const kernels::Octave& octave, int level) {
  const Buffer<float> first = space.levels.slice(kernels::place_of(octave, level, 0, 0), 1);
  return to_host(stream,
                 runtime::Access::array(first.bytes(), {octave.width, octave.height, 1, ElementType::f32},
                                        octave.pitch * sizeof(float)));
}

TEST_P(GaussianPyramid, EveryLevelIsTheBlurOfItsOctavesSource) {
  for (const auto& [width, height, doubling] :
       {std::tuple{131, 47, true}, {261, 53, false}, {1101, 185, false}, {11, 12, false}}) {
    const Image grey = random_image({width, height, 1, ElementType::f32}, 1);
    const ScaleSpace space = build_scale_space(stream, upload(stream, grey), doubling);
    ASSERT_FALSE(space.octaves.empty());

    Image base = doubling ? blurred(doubled(grey), std::sqrt(1.6 * 1.6 - 1))
                          : blurred(grey, std::sqrt(1.6 * 1.6 - 0.25));
    for (const kernels::Octave& octave : space.octaves) {
      const auto sigma_added = [](int level) { return 1.6 * std::sqrt(std::exp2(2 * level / 3.0) - 1); };
      for (int level = 0; level < kernels::sift_levels; ++level) {
        const Image actual = level_of(stream, space, octave, level);
        EXPECT_LT(max_difference(actual, level == 0 ? base : blurred(base, sigma_added(level))), 1e-4)
            << width << " wide, octave " << octave.index << ", level " << level;
      }
      const Image twice_blurred = blurred(base, sigma_added(3));
      base = make_image({octave.width / 2, octave.height / 2, 1, ElementType::f32},
                        [&](int x, int y, int) { return element(twice_blurred, 2 * x, 2 * y, 0); });
    }
  }
}

// The bound is tight, since a stitch can turn on one keypoint. Only in the larger image does a workgroup make
// several passes.
TEST_P(GaussianPyramid, EveryLevelIsWhatTheCpuGives) {
  const Shape shape =
      device.info().is_gpu ? Shape{1931, 1093, 1, ElementType::f32} : Shape{283, 197, 1, ElementType::f32};
  const Image grey = random_image(shape, 2);
  Stream cpu(shared_device("cpu"));
  const ScaleSpace expected = build_scale_space(cpu, upload(cpu, grey), true);
  const ScaleSpace actual = build_scale_space(stream, upload(stream, grey), true);
  for (const kernels::Octave& octave : expected.octaves) {
    for (int level = 0; level < kernels::sift_levels; ++level) {
      EXPECT_LT(
          max_difference(level_of(stream, actual, octave, level), level_of(cpu, expected, octave, level)),
          3e-6)
          << "octave " << octave.index << ", level " << level;
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
