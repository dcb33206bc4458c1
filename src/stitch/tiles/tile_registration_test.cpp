#include <random>

#include "pixmoor/output_files.h"
#include "pixmoor/stitch.h"
#include "stitch/tiles/tile_configuration.h"
#include "stitch/tiles/tile_placement.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"
#include "testing/warnings.h"

namespace pixmoor::testing {
namespace {

using ::testing::ElementsAre;

constexpr Size tile_size{160, 120};

/// Tiles of a slide of Gaussian spots, which can be drawn exactly at any fraction of a pixel.
class Scan {
 public:
  Scan(int columns, int rows, double overlap = 0.1, unsigned seed = 1) : random_(seed) {
    for (int i = 0; i < columns * rows; ++i) {
      const int row = i / columns;
      places.push_back({(1 - overlap) * tile_size.width * (i % columns) + uniform(0, 3),
                        (1 - overlap) * tile_size.height * row + uniform(0, 3)});
    }
    const Shift extent = places.back() + Shift{tile_size.width + 3.0, tile_size.height + 3.0};
    for (int i = 0; i < extent.x * extent.y / 60; ++i)
      spots_.push_back({{uniform(0, extent.x), uniform(0, extent.y)}, uniform(1, 2), uniform(500, 2000)});
    for (const Shift place : places) photos.push_back({draw(place), fmt::format("tile {}", photos.size())});
  }

  /// With vignetting, noise, a striped sensor, and the same hot pixels in each.
  Image draw(Shift place) {
    std::vector<double> light(static_cast<std::size_t>(tile_size.width) * tile_size.height, 300);
    for (const auto& [centre, sigma, height] : spots_) {
      const Shift at = centre - place;
      const Rect area = overlap_in(tile_size, {19, 19}, at - Shift{9, 9});
      for (int y = area.y; y < area.y + area.height; ++y) {
        for (int x = area.x; x < area.x + area.width; ++x)
          light[y * tile_size.width + x] +=
              height * std::exp(-std::pow(std::hypot(x - at.x, y - at.y) / sigma, 2) / 2);
      }
    }
    return make_image({tile_size.width, tile_size.height, 1, ElementType::u16}, [&](int x, int y, int) {
      const double falloff = 1 - 0.3 * (std::pow(x - 80, 2) + std::pow(y - 60, 2)) / 1e4;
      const bool is_hot = (x * x * 31 + y * y * 17 + x * y) % 401 == 7;
      return light[y * tile_size.width + x] * falloff + uniform(0, 60) + x * x % 7 * 5 + (is_hot ? 3000 : 0);
    });
  }

  void make_blank(int tile) { photos[tile].image = draw({-1000, -1000}); }

  void reorder(const std::vector<int>& order) {
    const Scan before = *this;
    for (std::size_t i = 0; i < order.size(); ++i) {
      photos[i].image = before.photos[order[i]].image;
      places[i] = before.places[order[i]];
    }
  }

  /// The worst error of a tile, against the first one of the layout.
  double error_in(const Layout& layout) const {
    const auto error_of = [&](const PlacedPhoto& photo) {
      const Vector3 centre = Matrix3{photo.homography} * Vector3{80, 60, 1};
      return Shift{centre.x / centre.z, centre.y / centre.z} - places[photo.index];
    };
    double worst = 0;
    for (const PlacedPhoto& photo : layout.photos)
      worst = std::max(worst, (error_of(photo) - error_of(layout.photos[0])).length());
    return worst;
  }

  std::vector<Shift> places;
  std::vector<Photo> photos;

 private:
  struct Spot {
    Shift centre;
    double sigma;
    double height;
  };

  double uniform(double low, double high) { return low + (high - low) * std::ldexp(random_(), -32); }

  std::mt19937 random_;
  std::vector<Spot> spots_;
};

/// Options under which features find nothing, so that correlation must.
StitchOptions without_features() {
  StitchOptions options;
  options.matching.detector.contrast_threshold = options.matching.rescue_detector.contrast_threshold = 1;
  return options;
}

Project align(const Scan& scan, const StitchOptions& options = without_features(),
              const std::string& device = "cpu") {
  Stream stream(shared_device(device));
  return Stitcher(stream, scan.photos, options).align();
}

void expect_placed(const Scan& scan, const Project& project, double tolerance) {
  ASSERT_EQ(project.layouts[0].photos.size(), scan.photos.size());
  EXPECT_EQ(project.layouts[0].model, Model::flat);
  EXPECT_LT(scan.error_in(project.layouts[0]), tolerance);
}

PIXMOOR_DEVICE_SUITE(TilesOnDevice);

TEST_P(TilesOnDevice, ThinOverlapsLandWithinAFractionOfAPixel) {
  const Scan scan(2, 2);
  const Project project = align(scan, without_features(), GetParam());
  expect_placed(scan, project, 0.15);
  EXPECT_EQ(project, align(scan, without_features(), GetParam()));
}

TEST(Tiles, ShiftsThatFeaturesFoundAreRefinedToo) {
  const Scan scan(3, 2, 0.4);
  Stream stream(shared_device("cpu"));
  const MatchGraph graph = Stitcher(stream, scan.photos).match();
  EXPECT_TRUE(graph.is_tiled);
  expect_placed(scan, optimise(graph), 0.1);
}

TEST(Tiles, EveryOrderOfScanIsFoundAndPlacesABlankTile) {
  for (int kind = 0; kind < 16; ++kind) {
    SCOPED_TRACE(kind);
    const int length = (kind & 1) != 0 ? 3 : 4;
    std::vector<int> order;
    for (int i = 0; i < 12; ++i) {
      int line = i / length;
      int place = (kind & 2) != 0 && line % 2 == 1 ? length - 1 - i % length : i % length;
      if (length == 3) std::swap(line, place);
      order.push_back(4 * ((kind & 4) != 0 ? 2 - line : line) + ((kind & 8) != 0 ? 3 - place : place));
    }
    Scan scan(4, 3);
    scan.make_blank(5);
    scan.reorder(order);
    StitchOptions options = without_features();
    if (kind % 3 == 0) options.grid = {4, 3};
    const CaughtWarnings warnings;
    expect_placed(scan, align(scan, options), 3);
    ASSERT_THAT(warnings.codes, ElementsAre("placed_by_pattern"));
    EXPECT_THAT(warnings.messages[0],
                ::testing::StartsWith(fmt::format("tile {}:", std::ranges::find(order, 5) - order.begin())));
  }
}

TEST(Tiles, ARepeatingPatternIsJoinedByItsFlaws) {
  Scan scan(3, 2, 0.3);
  for (std::size_t i = 0; i < scan.photos.size(); ++i) {
    const Image flaws = scan.photos[i].image;
    scan.photos[i].image = make_image(flaws.shape(), [&](int x, int y, int) {
      const Shift at = (scan.places[i] + Shift{1.0 * x, 1.0 * y}) * 0.35;
      return element(flaws, x, y, 0) + 1500 * (1 + std::sin(at.x) * std::sin(at.y));
    });
  }
  expect_placed(scan, align(scan, {}), 0.15);
}

TEST(Tiles, AFewMayComeInAnyOrder) {
  Scan scan(3, 3);
  scan.reorder({4, 0, 8, 1, 6, 2, 3, 5, 7});
  expect_placed(scan, align(scan), 0.15);
}

TEST(Tiles, PhotosThatDoNotOverlapAreNotJoined) {
  for (unsigned seed = 1; seed < 5; ++seed) {
    StitchOptions options = without_features();
    if (seed % 2 == 0) options.grid = {3, 3};
    const CaughtWarnings warnings;
    EXPECT_THAT([&] { align(Scan(3, 3, -0.05, seed), options); }, throws<NoAnswerError>("do not overlap"));
  }
}

TEST(Tiles, AStrayPhotoIsLeftOutWhereverItLies) {
  for (const int stray : {4, 9}) {
    Scan scan(3, 3);
    scan.photos.resize(std::max(9, stray + 1));
    scan.photos[stray] = {Scan(1, 1, 0, 2).photos[0].image, "stray"};
    const CaughtWarnings warnings;
    const Project project = align(scan);
    ASSERT_EQ(project.left_out.size(), 1);
    EXPECT_EQ(project.left_out[0].name, "stray");
    EXPECT_LT(scan.error_in(project.layouts[0]), 0.15);
  }
}

TEST(Tiles, AWrongGridDoesNoHarm) {
  const Scan scan(4, 3);
  for (const std::array<int, 2> grid : {std::array{12, 1}, {6, 2}}) {
    StitchOptions options = without_features();
    options.grid = grid;
    const CaughtWarnings warnings;
    const Project project = align(scan, options);
    ASSERT_EQ(project.layouts[0].photos.size(), 12U);
    EXPECT_LT(scan.error_in(project.layouts[0]), 0.15);
    EXPECT_THAT(warnings.codes, ::testing::Each("unused_grid"));
  }
}

TEST(Tiles, AGridMustHaveAsManyTilesAsThereArePhotos) {
  EXPECT_THAT([] { align(Scan(2, 2), {.grid = {3, 2}}); }, throws<InputError>("6 tiles, but there are 4"));
  EXPECT_THAT([] { align(Scan(2, 2), {.grid = {4, 0}}); }, throws<InputError>("at least one column"));
}

class Positions : public ::testing::Test {
 protected:
  StitchOptions options_for(const Scan& scan, Shift factors) const {
    std::string text = "# Define the number of dimensions we are working on\ndim = 2\n\n";
    for (std::size_t i = 0; i < scan.photos.size(); ++i)
      text += fmt::format("{}.tif; ; ({:.0f}, {:.0f})\n", scan.photos[i].name, scan.places[i].x * factors.x,
                          scan.places[i].y * factors.y);
    write_file(file, text);
    StitchOptions options = without_features();
    options.positions = file;
    return options;
  }

  std::vector<std::optional<Shift>> read(const std::string& text) const {
    write_file(file, text);
    return read_tile_configuration(
        file, std::array<std::filesystem::path, 3>{"in/a/t 1.tif", "in/b/t 1.tif", "in/T(2).png"});
  }

  ScratchFolder scratch;
  std::filesystem::path file = scratch.path / "TileConfiguration.txt";
  CaughtWarnings warnings;
};

TEST_F(Positions, GuideTilesInAnyOrderAndPlaceBlankOnes) {
  Scan scan(3, 2);
  scan.make_blank(1);
  scan.make_blank(4);
  scan.reorder({2, 4, 0, 5, 1, 3});
  expect_placed(scan, align(scan, options_for(scan, {1, 1})), 1.5);
  EXPECT_THAT(warnings.codes, ElementsAre("placed_by_pattern"));
}

TEST_F(Positions, ThatTheTilesContradictAreSetAside) {
  const Scan scan(3, 2);
  for (const Shift factors : {Shift{-1, 1}, Shift{1, -1}, Shift{0.3, 0.3}, Shift{4, 4}})
    expect_placed(scan, align(scan, options_for(scan, factors)), 0.15);
  EXPECT_THAT(warnings.codes, ::testing::AllOf(::testing::SizeIs(4), ::testing::Each("unused_positions")));
}

TEST_F(Positions, AreReadAsPeopleSaveThem) {
  const auto positions = read(
      "\xEF\xBB\xBF# x; y\r\ndim=3;;\r\nmultiseries = false\r\n;;\r\nC:\\scan\\b\\t 1.tif;;(1.5E2,-3,0)\r\n"
      "\"t(2).TIF\" ; 0 ; \"( +.5 , 7. , 1 )\"");
  EXPECT_FALSE(positions[0]);
  EXPECT_EQ((positions[1].value() - Shift{150, -3}).length(), 0);
  EXPECT_EQ((positions[2].value() - Shift{0.5, 7}).length(), 0);
}

TEST_F(Positions, ErrorsNameTheFileTheLineAndTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"dim = 2\nT(2).png; ; (1,5, 2,5)", "TileConfiguration.txt: line 2: the position is (1,5, 2,5)"},
           {"T(2).png; ; (nan, 2)", "line 1: the position"},
           {"T(2).png; ; (1, 2", "line 1: the position"},
           {"name,x,y", "line 1: expected a tile"},
           {"t 1.tif; ; (0, 0)", "could be in/a/t 1.tif or in/b/t 1.tif"},
           {"T(2).png; 0; (0, 0)\nT(2).png; 1; (9, 0)", "line 2: T(2).png has a second position"},
           {"other.tif; ; (0, 0)", "such as other.tif"}}) {
    const std::string& given = text;
    EXPECT_THAT([&] { read(given); }, throws<InputError>(cause));
  }
}

TEST(TilePlacement, AFalseLinkIsRemovedFromItsLoop) {
  std::vector<TileLink> links{{0, 1, {100, 0}, 1, 0.9},
                              {2, 3, {100, 30}, 0.01, 0.5},
                              {0, 2, {0, 80}, 1, 0.9},
                              {1, 3, {0, 80}, 1, 0.9}};
  remove_inconsistent(5, links, 1);
  const Placement placement = place_tiles(5, links);
  EXPECT_LT((placement.between(0, 3) - Shift{100, 80}).length(), 1e-9);
  EXPECT_THAT(placement.groups, ElementsAre(0, 0, 0, 0, 4));
}

}  // namespace
}  // namespace pixmoor::testing
