#include <future>
#include <numeric>

#include "medical/volume/stack.h"
#include "testing/images.h"
#include "testing/volumes.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_VOLUME_SUITE(Volumes);

bool holds(const Roi& roi, Vector3 point) {
  const auto along = [&](Vector3 axis) { return std::abs(dot(point - roi.centre, axis)) / dot(axis, axis); };
  const double a = along(roi.a);
  const double b = along(roi.b);
  const double c = along(roi.c);
  return (roi.form == Roi::Form::box        ? std::max({a, b, c})
          : roi.form == Roi::Form::cylinder ? std::max(std::hypot(a, b), c)
                                            : std::hypot(a, b, c)) <= 1;
}

std::vector<double> values_in(const HostVolume& host, const std::optional<Roi>& roi) {
  const VolumeLayout& layout = host.layout;
  std::vector<double> values;
  for (int y = 0; y < host.voxels.height(); ++y) {
    for (int x = 0; x < layout.columns; ++x) {
      const double stored = element(host.voxels, x, y, 0);
      if (layout.padding && stored >= layout.padding->low && stored <= layout.padding->high) continue;
      if (!roi || holds(*roi, layout.position(x, y % layout.rows, y / layout.rows)))
        values.push_back(host.value(x, y % layout.rows, y / layout.rows));
    }
  }
  return values;
}

Roi region(Roi::Form form) { return {form, {1, -2, 0.5}, {6, 6, 0}, {-4, 4, 0}, {0, 0, 5}}; }

TEST_P(Volumes, StatisticsAndHistogramsAreOfTheSourceVoxels) {
  VolumeLayout layout = awkward_layout(71, 23, 9, 0.7, {2, 1});
  layout.slices[4] = {layout.slices[4].origin, 0.5, 64};
  layout.padding = {100, 150};
  using enum Roi::Form;
  for (const ElementType type : {ElementType::u8, ElementType::u16, ElementType::i16, ElementType::f32}) {
    const HostVolume host(layout, type, 1);
    const Volume volume = on_device(host);
    for (const std::optional<Roi>& roi :
         {std::optional<Roi>(), {region(box)}, {region(ellipsoid)}, {region(cylinder)}}) {
      const std::vector<double> values = values_in(host, roi);
      const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
      const auto [low, high] = std::ranges::minmax(values);
      double squares = 0;
      std::vector<std::uint64_t> counts(4096);
      for (const double value : values) {
        squares += (value - mean) * (value - mean);
        ++counts[static_cast<int>((value - low) / 8)];
      }
      const Statistics found = statistics(stream, volume, roi);
      EXPECT_EQ(std::tuple(found.count, found.min, found.max), std::tuple(values.size(), low, high));
      EXPECT_NEAR(found.mean, mean, 1e-6 * std::max(high, -low));
      EXPECT_NEAR(found.deviation, std::sqrt(squares / static_cast<double>(values.size())),
                  1e-5 * (high - low));
      EXPECT_EQ(histogram(stream, volume, {low, low + 8 * 4096}, 4096, roi), counts);
    }
  }
}

TEST_P(Volumes, ARegionsVolumeIsItsCubicMillimetresWhateverTheGaps) {
  const Volume volume =
      on_device(HostVolume(awkward_layout(60, 60, 36, 0.5, {1, 0.3, 0.8}), ElementType::u8, 3));
  const Roi ball{Roi::Form::ellipsoid, {}, {9, 0, 0}, {0, 9, 0}, {0, 0, 9}};
  EXPECT_NEAR(statistics(stream, volume, ball).volume_mm3 / (4 * pi * 9 * 9 * 9 / 3), 1, 0.01);
  const Roi elsewhere{.centre = {500, 0, 0}};
  EXPECT_EQ(statistics(stream, volume, elsewhere).count, 0);
  EXPECT_THAT([&] { extract(stream, volume, elsewhere); }, throws<NoAnswerError>("no voxel"));
  EXPECT_THAT([&] { statistics(stream, volume, Roi{.centre = {}, .c = {}}); }, throws<InputError>("span"));
  EXPECT_THAT([&] { histogram(stream, volume, {1, 1}, 4); }, throws<InputError>("range"));
}

TEST_P(Volumes, AnUnscannedStretchHasNoValueUntilItsSlicesArrive) {
  VolumeLayout layout = even_layout(5, 3, 9);
  const std::vector<Slice> late(layout.slices.begin() + 3, layout.slices.begin() + 6);
  layout.slices.erase(layout.slices.begin() + 3, layout.slices.begin() + 6);
  layout.unscanned = {{-1.5, 1.5}};
  const Volume volume = on_device({layout, ElementType::u8, [](Vector3) { return 7; }});
  const auto count_values = [&] {
    const std::vector<Vector3> points{{0, 0, -1.6}, {0, 0, -1}, {0, 0, 0}, {0, 0, 1}};
    return std::ranges::count_if(probe(stream, volume, points),
                                 [](float value) { return !std::isnan(value); });
  };
  for (int arrived = 0; arrived < 3; ++arrived) {
    EXPECT_EQ(count_values(), 1 + arrived);
    volume.append(stream, volume.slice(0), late[(arrived + 1) % 3]);
  }
  EXPECT_THAT(volume.layout().unscanned, ::testing::IsEmpty());
}

TEST_P(Volumes, AnExtractStaysWhereItWas) {
  const HostVolume host(awkward_layout(41, 37, 12, 0.7, {2, 1}), ElementType::i16, 1);
  const Roi roi = region(Roi::Form::ellipsoid);
  const Volume part = extract(stream, on_device(host), roi);
  EXPECT_LT(part.voxels().width() * part.voxels().height(), 41 * 37 * 12 / 3);
  EXPECT_EQ(statistics(stream, part, roi).count, values_in(host, roi).size());
  EXPECT_NEAR(probe(stream, part, {&roi.centre, 1})[0], host.sample(roi.centre), 0.1);
}

TEST_P(Volumes, SlicesAreAppendedInAnyOrderWhileAnotherThreadDraws) {
  const HostVolume host(awkward_layout(9, 5, 12, 1, {1, 2}), ElementType::u16, 1);
  VolumeLayout none = host.layout;
  none.slices.clear();
  const Volume volume(stream, DeviceArray(stream, {9, 0, 1, ElementType::u16}), none);
  const Plane plane = fit_plane(host.layout, coronal, 20, 20);
  const DisplayOptions display{.window = {33000, 4000}};
  EXPECT_EQ(element(to_host(stream, render_plane(stream, volume, plane, display)), 10, 10, 0), 0);
  std::future<void> drawing = std::async(std::launch::async, [&] {
    Stream own(device);
    for (int frame = 0; frame < 2000 && volume.layout().slices.size() < 12; ++frame)
      to_host(own, render_plane(own, volume, plane, display));
  });
  for (const int k : {5, 6, 7, 9, 4, 3, 2, 8, 10, 11, 1, 0})
    volume.append(stream, upload(stream, rows_of(host.voxels, 5 * k, 5)), host.layout.slices[k]);
  drawing.get();
  EXPECT_THAT([&] { volume.append(stream, volume.slice(0), host.layout.slices[3]); },
              throws<InputError>("beyond"));
  EXPECT_EQ(volume.layout().slices, host.layout.slices);
  EXPECT_EQ(max_difference(to_host(stream, volume.voxels()), host.voxels), 0);
  EXPECT_EQ(max_difference(to_host(stream, render_plane(stream, volume, plane, display)),
                           to_host(stream, render_plane(stream, on_device(host), plane, display))),
            0);
}

TEST_P(Volumes, RefusesLayoutsThatDoNotFit) {
  const DeviceArray voxels(stream, {4, 8});
  VolumeLayout layout = even_layout(4, 4, 3);
  EXPECT_THAT([&] { Volume(stream, voxels, layout); }, throws<InputError>("4x12"));
  layout.slices.pop_back();
  std::swap(layout.slices[0], layout.slices[1]);
  EXPECT_THAT([&] { Volume(stream, voxels, layout); }, throws<InputError>("slice 1"));
  layout.row_step = layout.column_step;
  EXPECT_THAT([&] { Volume(stream, voxels, layout); }, throws<InputError>("span a plane"));
  EXPECT_THAT([] { stacked_shape({1024, 1024, 1, ElementType::i16}, 3000); },
              throws<ResourceError>("6000 MiB"));
}

TEST_P(Volumes, TheFarEndOfThreeGibibytesIsReached) {
  if (!device.info().is_gpu || device.available_memory() < (std::uint64_t{16} << 30))
    GTEST_SKIP() << "it needs a large GPU";
  const VolumeLayout layout = even_layout(1024, 1024, 1536);
  const Volume volume(stream, DeviceArray(stream, {1024, 1024 * 1536, 1, ElementType::i16}), layout);
  clear_bytes(stream, bytes_of(volume.voxels()));
  upload(stream, flat_image({1024, 1024, 1, ElementType::i16}, -77), volume.slice(1535));
  const std::array points{layout.position(1000, 1000, 1535), layout.position(1000, 1000, 511)};
  EXPECT_THAT(probe(stream, volume, points), ::testing::ElementsAre(-77, 0));
  EXPECT_NEAR(statistics(stream, volume).mean, -77.0 / 1536, 1e-6);
}

}  // namespace
}  // namespace pixmoor::testing
