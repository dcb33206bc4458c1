#include "io/microscopy/stack.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "io/image/image_writer.h"
#include "pixmoor/stitch.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

TEST(Stacks, DescriptionsAreReadAsTheyAreWritten) {
  PlaneAxes axes{2, 3, 4, 1.5};
  const Shape page{9, 7, 1, ElementType::u16};
  const PlaneAxes imagej = read_stack_description(imagej_description(axes, page)).axes;
  EXPECT_THAT((std::array{imagej.channels, imagej.slices, imagej.frames}), ElementsAre(2, 3, 4));
  EXPECT_DOUBLE_EQ(imagej.slice_spacing_um, 1.5);
  axes.channel_names = {"a<b & \"c\"", "Size='9' &#946;"};
  const StackDescription ome = read_stack_description(ome_description(axes, page, {0.25, 0.5}));
  EXPECT_EQ(ome.axes, axes);
  EXPECT_THAT(ome.pixel_size_um, ElementsAre(0.25, 0.5));
}

TEST(Stacks, OmeMayHavePrefixesAndUnitsAndSenselessValuesAreIgnored) {
  const StackDescription ome = read_stack_description(
      "<ome:OME><ome:Pixels\nPhysicalSizeXUnit='&#181;m' PhysicalSizeX='2e-1' PhysicalSizeY='3' "
      "PhysicalSizeYUnit='mm' "
      "SizeC='-2' SizeZ='nan' SizeT='5' DimensionOrder='XYZZT' PhysicalSizeZ='1' PhysicalSizeZUnit='pixel'>");
  EXPECT_THAT(ome.pixel_size_um, ElementsAre(0.2, 3000));
  EXPECT_EQ(ome.axes, (PlaneAxes{1, 1, 5}));
  EXPECT_EQ(ome.order, "CZT");
  EXPECT_EQ(read_stack_description("SOME Pixels SizeC=\"3\"").axes, PlaneAxes());
}

TEST(Stacks, PagesArePutInOrderAndCountedAnewIfTheDescriptionDoesNotFit) {
  const std::vector<std::uint64_t> pages{0, 1, 2, 3, 4, 5, 6, 7};
  std::vector<std::uint64_t> order;
  for (const PlaneAddress& plane : arrange_planes(pages, 0, 1, {{2, 2, 2}, "TZC"}).planes)
    order.push_back(plane.directory);
  EXPECT_THAT(order, ElementsAre(0, 4, 2, 6, 1, 5, 3, 7));
  EXPECT_EQ(arrange_planes(pages, 0, 3, {{6, 4, 1}}).axes, (PlaneAxes{2, 4, 1}));
  EXPECT_EQ(arrange_planes(pages, 2, 1, {{2, 1, 8}}).axes, (PlaneAxes{2, 1, 8}));
  EXPECT_EQ(arrange_planes(pages, 0, 1, {{3, 5, 1}}).axes, (PlaneAxes{1, 8, 1}));
  EXPECT_EQ(arrange_planes(std::span(pages).first(3), 0, 1, {}).axes, (PlaneAxes{3, 1, 1}));
}

TEST(Stacks, ThePixelSizeSurvivesTiffAndPng) {
  const ScratchFolder folder;
  for (const char* name : {"a.tif", "a.ome.tif", "a.png"}) {
    write_image(folder.path / name, flat_image({5, 3}, 9), 92, {.pixel_size_um = {0.325, 0.65}});
    EXPECT_THAT(read_photo(folder.path / name).metadata.pixel_size_um,
                ElementsAre(DoubleNear(0.325, 1e-6), DoubleNear(0.65, 1e-6)));
  }
}

PIXMOOR_DEVICE_SUITE(StackedTiles);

TEST_P(StackedTiles, RenderAndSaveGiveWhatWriteGives) {
  const ScratchFolder folder;
  const auto value = [](int x, int y, int plane) {
    return 1000 * (plane + 1) + (x * x + 7 * y * y + x * y) % 500;
  };
  Layout layout{Model::flat, 0, {}, {}};
  std::vector<std::filesystem::path> files;
  for (const int left : {0, 50}) {
    const Shape shape{70, 66, 1, ElementType::u16};
    PageWriter writer(files.emplace_back(folder.path / fmt::format("{}.tif", left)), shape, 92, {}, {3});
    for (int plane = 0; plane < 3; ++plane)
      writer.write(make_image(shape, [&](int x, int y, int) { return value(x + left, y, plane); }));
    layout.photos.push_back({.name = "tile",
                             .index = left / 50,
                             .width = 70,
                             .height = 66,
                             .homography = {1, 0, 1.0 * left, 0, 1, 0, 0, 0, 1}});
  }
  Stitcher stitcher = Stitcher::from_files(stream, files);
  const Panorama panorama = stitcher.render(layout);
  EXPECT_EQ(panorama.image.channels(), 3);
  ASSERT_EQ(panorama.planes.size(), 3);
  for (int plane = 0; plane < 3; ++plane) {
    const Image expected =
        make_image({120, 66, 1, ElementType::u16}, [&](int x, int y, int) { return value(x, y, plane); });
    EXPECT_LT(max_difference(to_host(stream, panorama.planes[plane]), expected), 30);
  }
  panorama.save(folder.path / "saved.tif");
  stitcher.write(layout, folder.path / "written.tif");
  EXPECT_EQ(read_file(folder.path / "saved.tif"), read_file(folder.path / "written.tif"));
}

}  // namespace
}  // namespace pixmoor::testing
