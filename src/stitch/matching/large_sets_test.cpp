// What keeps the work on a large set in proportion to its photos.
#include <numeric>
#include <random>
#include <set>

#include "estimators/match_graph.h"
#include "stitch/brackets/recognition.h"
#include "stitch/matching/image_retrieval.h"
#include "stitch/photometry/smooth_field.h"
#include "stitch/project/layout.h"
#include "stitch/registration/predicted_pairs.h"
#include "stitch/warp/canvas.h"
#include "synthetic/scene.h"
#include "testing/cameras.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

TEST(LargeSets, RetrievalFindsEveryNeighbourInARing) {
  constexpr int count = 200;
  constexpr int shared = 24;  // with each neighbour, of 128 features
  for (const int bytes : {128, 32}) {
    const Image scene = random_image({bytes, count * (128 - shared)}, 1);
    std::vector<Image> descriptors;
    for (int photo = 0; photo < count; ++photo) {
      const Image noise = random_image({bytes, 128}, 2 + photo);
      descriptors.push_back(make_image({bytes, 128}, [&](int x, int y, int) {
        return noise.row(y)[x] < 12 ? 20 * noise.row(y)[x]
                                    : scene.row((photo * (128 - shared) + y) % scene.height())[x];
      }));
    }
    descriptors.emplace_back();
    std::vector<int> groups(descriptors.size());
    std::iota(groups.begin(), groups.end(), 0);
    groups[1] = groups[0];
    std::set<std::pair<int, int>> found;
    for (const auto [a, b] : retrieve_pairs(descriptors, groups, 6)) EXPECT_TRUE(found.emplace(a, b).second);
    EXPECT_LE(found.size(), 6U * count);
    for (int photo = 0; photo < count; ++photo)
      EXPECT_EQ(found.contains(std::minmax(photo, (photo + 1) % count)), photo > 0) << photo;
  }
}

TEST(LargeSets, ADenseSweepHasOverlapsInProportionAndStaysJoined) {
  const auto overlaps_for_each = [](int count) {
    std::vector<std::vector<int>> neighbours(count);
    const std::vector<WeightedEdge> pairs =
        overlapping_pairs(sweep({320, 240, 280}, count, 360.0 / count), 0);
    for (const WeightedEdge& pair : pairs) {
      neighbours[pair.a].push_back(pair.b);
      neighbours[pair.b].push_back(pair.a);
    }
    EXPECT_EQ(connected_groups(neighbours).size(), 1U);
    EXPECT_GT(std::ranges::min(neighbours, {}, &std::vector<int>::size).size(), 4U);
    return static_cast<double>(pairs.size()) / count;
  };
  EXPECT_LT(overlaps_for_each(2000), 1.3 * overlaps_for_each(200));
}

TEST(LargeSets, MergedSitesGiveTheSameSmoothField) {
  const std::vector<Camera> cameras = sweep({320, 240, 280}, 600, 0.2);
  std::vector<Sites> sites;
  for (const Camera& camera : cameras)
    sites.push_back({{camera.centre()}, {static_cast<float>(sites.size())}});
  // A symmetric kernel keeps a ramp.
  const SmoothField field(cameras, sites, 1, 0.1);
  for (int photo = 200; photo < 400; photo += 7)
    EXPECT_NEAR(field.at(photo, cameras[photo].centre())[0], photo, 0.5);
}

TEST(LargeSets, BracketsAreFoundWhateverTheirNames) {
  constexpr int views = 70;
  const Image blocks = random_image({16, 12 * views}, 1);
  std::vector<ImageInfo> photos(std::size_t{2} * views);
  std::vector<const ImageInfo*> listed;
  for (int i = 0; i < 2 * views; ++i) {
    photos[i].name = std::to_string(i);
    photos[i].fingerprint = i;
    photos[i].shape = {128, 96, 3};
    photos[i].thumbnail = make_image(photos[i].shape, [&](int x, int y, int) {
      const int level = blocks.row(12 * (i % views) + y / 8)[x / 8];
      return (20 + level / 3.0) * (i < views ? 1 : 2);
    });
    listed.push_back(&photos[i]);
  }
  const std::vector<std::vector<int>> stacks = recognise_stacks(listed, [](int, int) { return true; });
  ASSERT_EQ(std::ssize(stacks), views);
  for (int view = 0; view < views; ++view) EXPECT_EQ(stacks[view], (std::vector{view, view + views}));
}

PIXMOOR_DEVICE_SUITE(LargeSet);

// Each burst has more photos than a photo has retrieved partners.
TEST_P(LargeSet, ShuffledBurstsJoinAndCloseTheirCircle) {
  if (is_too_slow()) GTEST_SKIP() << "slow in software";
  std::vector<Camera> truth;
  for (const Camera& heading : sweep({160, 120, 100}, 9, 40)) {
    const int frames = truth.size() % 2 == 0 ? 33 : 1;
    for (int i = 0; i < frames; ++i)
      truth.emplace_back(heading).pose =
          heading.pose * rotation_from(3 * std::sin(i), 3 * std::cos(1.7 * i), 0);
  }
  std::ranges::shuffle(truth, std::mt19937(1));
  const Project project = Stitcher(stream, render_views(paint_scene(1024), truth)).align();
  ASSERT_EQ(project.layouts[0].photos.size(), truth.size());
  const std::vector<Camera> found = cameras_of(project.layouts[0]);
  EXPECT_TRUE(is_full_circle(found));
  EXPECT_LT(worst_rotation_error(found, truth), 0.3);
}

}  // namespace
}  // namespace pixmoor::testing
