#include "stitch/clip/frame_choice.h"

#include <gmock/gmock.h>

#include <functional>

namespace pixmoor::testing {
namespace {

/// Appends a move along x, at a hundredth of a frame each time. `sharpness` is a function of the position.
void pan(std::vector<FrameRecord>& frames, int from, int to, const std::function<double(int)>& sharpness) {
  for (int x = from; x != to; x += from < to ? 1 : -1)
    frames.push_back({{0, {x / 100.0, 0.03 * std::sin(x / 5.0)}}, sharpness(x) * (1 + 0.05 * std::sin(x))});
}

double sharp(int /*x*/) { return 0.4; }
double blurred(int /*x*/) { return 0.1; }

/// Expects the chosen frames to reach both ends, with no gap above `max_gap`, and returns their positions.
std::vector<double> expect_covered(const std::vector<FrameRecord>& frames, double end, double max_gap) {
  std::vector<double> places;
  for (const int frame : choose_frames(frames)) places.push_back(frames[frame].position.at.x);
  std::ranges::sort(places);
  EXPECT_LT(places.at(0), 0.05);
  EXPECT_GT(places.back(), end - 0.06);
  for (std::size_t i = 1; i < places.size(); ++i) EXPECT_LT(places[i] - places[i - 1], max_gap);
  return places;
}

TEST(FrameChoice, TakesEachPlaceOnceFromItsSharpestPass) {
  std::vector<FrameRecord> frames;
  pan(frames, 0, 300, blurred);
  pan(frames, 300, 0, sharp);
  frames.insert(frames.end(), 500, {{0, {0.01, 0}}, 0.2});
  pan(frames, 0, 300, blurred);
  EXPECT_LE(expect_covered(frames, 3, 0.46).size(), 15);
  EXPECT_THAT(choose_frames(frames),
              ::testing::Each(::testing::AllOf(::testing::Ge(300), ::testing::Lt(600))));
}

TEST(FrameChoice, BridgesBlurOnlyWhereSharpFramesOverlap) {
  for (const int length : {40, 70, 120}) {
    const auto is_blurred = [=](double x) { return x > 100 && x < 100 + length; };
    std::vector<FrameRecord> frames;
    pan(frames, 0, 300, [&](int x) { return is_blurred(x) ? blurred(x) : sharp(x); });
    const std::vector<double> places = expect_covered(frames, 3, 0.78);
    EXPECT_EQ(std::ranges::any_of(places, [&](double x) { return is_blurred(std::round(100 * x)); }),
              length > 78)
        << length;
  }
}

TEST(FrameChoice, TakesFramesOfEveryShotButNoBlankOnes) {
  const std::vector<FrameRecord> frames{
      {{0, {}}, 0.3}, {{0, {}}, 0.4}, {{PanPosition::blank, {}}, 0.9}, {{1, {}}, 0.3}};
  EXPECT_THAT(choose_frames(frames), ::testing::ElementsAre(1, 3));
}

}  // namespace
}  // namespace pixmoor::testing
