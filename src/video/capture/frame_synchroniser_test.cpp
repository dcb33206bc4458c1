#include "video/capture/frame_synchroniser.h"

#include <gmock/gmock.h>

#include <random>

namespace pixmoor::testing {
namespace {

using ::testing::ElementsAre;
using Times = std::vector<double>;
using enum CameraState;

constexpr int none = -1;

VideoInput input(double frame_rate, double offset = 0, bool live = false, double stall_timeout = 0) {
  return {{}, frame_rate, offset, live, stall_timeout};
}

Times steady(int count, double frame_rate) {
  Times times;
  for (int i = 0; i < count; ++i) times.push_back(i / frame_rate);
  return times;
}

bool push(FrameSynchroniser& synchroniser, int camera, double time, double now) {
  const std::optional<int> slot = synchroniser.acquire(camera);
  if (slot) synchroniser.add(camera, {*slot, time, now});
  return slot.has_value();
}

FrameGroup take(FrameSynchroniser& synchroniser, double now) {
  EXPECT_LE(synchroniser.due(now), now);
  FrameGroup group = synchroniser.take(now);
  for (int i = 0; i < std::ssize(group.frames); ++i) {
    if (group.frames[i]) synchroniser.release(i, group.frames[i]->slot);
  }
  return group;
}

/// For each group, the number of each file's new frame. The files are read in a random order.
std::vector<std::vector<int>> play(const std::vector<VideoInput>& inputs, const std::vector<Times>& files,
                                   unsigned seed = 0) {
  FrameSynchroniser synchroniser(inputs, 0, 3);
  std::mt19937 random(seed);
  std::vector<std::size_t> read(files.size());
  std::vector<int> taken(files.size());
  std::vector<std::vector<int>> groups;
  while (!synchroniser.is_finished()) {
    const int camera = static_cast<int>(random() % files.size());
    if (read[camera] == files[camera].size()) {
      synchroniser.end(camera);
    } else if (push(synchroniser, camera, files[camera][read[camera]], 0)) {
      ++read[camera];
    }
    if (random() % 3 != 0 || synchroniser.due(0) > 0) continue;
    std::vector<int>& numbers = groups.emplace_back();
    for (const auto& frame : take(synchroniser, 0).frames)
      numbers.push_back(frame ? taken[numbers.size()]++ : none);
  }
  EXPECT_EQ(synchroniser.dropped(), 0U);
  for (std::size_t i = 0; i < files.size(); ++i) EXPECT_EQ(taken[i], std::ssize(files[i]));
  return groups;
}

TEST(FrameSynchroniser, OffsetsPairTheRightFrames) {
  EXPECT_THAT(play({input(10), input(10, 0.22)}, {steady(4, 10), steady(3, 10)}),
              ElementsAre(ElementsAre(0, none), ElementsAre(1, none), ElementsAre(2, 0), ElementsAre(3, 1),
                          ElementsAre(none, 2)));
}

TEST(FrameSynchroniser, UnevenTimesAndGapsPairTheNearestFrames) {
  EXPECT_THAT(play({input(10), input(10)}, {{0, 0.11, 0.19, 0.42}, {0.03, 0.08, 0.31, 0.39}}),
              ElementsAre(ElementsAre(0, 0), ElementsAre(1, 1), ElementsAre(2, none), ElementsAre(none, 2),
                          ElementsAre(3, 3)));
}

TEST(FrameSynchroniser, TheFastestCameraSetsThePace) {
  const auto groups =
      play({input(25), input(30), input(15, 0.012)}, {steady(50, 25), steady(60, 30), steady(30, 15)});
  ASSERT_EQ(groups.size(), 60U);
  for (int i = 0; i < 60; ++i) {
    EXPECT_EQ(groups[i][1], i);
    EXPECT_LE(groups[i][0] == none ? 0 : std::abs(groups[i][0] / 25.0 - i / 30.0), 0.018);
  }
}

TEST(FrameSynchroniser, JitterMakesNoGroupOfItsOwn) {
  std::vector<Times> files(2, steady(180, 30));
  // It takes a few frames to see the jitter, so those are the same in both.
  for (int i = 0; i < 180; ++i) {
    files[0][i] += 0.012 * std::sin(i * i);
    files[1][i] += 0.012 * std::sin((i < 6 ? 1 : 2) * i * i);
  }
  const auto groups = play({input(30), input(30)}, files);
  ASSERT_EQ(groups.size(), 180U);
  for (int i = 0; i < 180; ++i) EXPECT_THAT(groups[i], ElementsAre(i, i));
}

TEST(FrameSynchroniser, FilesLoseNoFrameAndGroupTheSameHoweverTheyAreRead) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::vector<Times> files(3);
    for (Times& times : files) {
      for (double time = 0; time < 2;)
        times.push_back(time += 0.001 * static_cast<double>(1 + random() % 80));
    }
    const std::vector inputs{input(30), input(24, 0.1), input(30, -0.3)};
    EXPECT_EQ(play(inputs, files, 1), play(inputs, files, 2)) << seed;
  }
}

TEST(FrameSynchroniser, LiveCamerasDropTheirOldestFrames) {
  const std::vector inputs{input(10, 0, true), input(10, 0, true)};
  FrameSynchroniser synchroniser(inputs, 0, 3);
  for (const double time : steady(10, 10)) EXPECT_TRUE(push(synchroniser, 0, time, time));
  for (const double time : steady(9, 10)) EXPECT_TRUE(push(synchroniser, 1, time, time));
  EXPECT_EQ(synchroniser.dropped(), 13U);
  const FrameGroup group = take(synchroniser, 1);
  EXPECT_EQ(group.frames[0]->time, 0.7);
  EXPECT_EQ(group.frames[1]->time, 0.7);
  EXPECT_EQ(synchroniser.dropped(), 14U);
}

TEST(FrameSynchroniser, ASilentLiveCameraHoldsUpOneGroupThenStallsAndReturns) {
  const std::vector inputs{input(10, 0, true, 1), input(10, 0, true, 1)};
  FrameSynchroniser synchroniser(inputs, 0, 3);
  for (const int camera : {0, 1}) push(synchroniser, camera, 0, 0);
  take(synchroniser, 0);
  push(synchroniser, 0, 0.1, 0.1);
  EXPECT_NEAR(synchroniser.due(0.1), 0.25, 1e-9);
  EXPECT_THAT(take(synchroniser, 0.26).states, ElementsAre(running, running));
  for (int i = 3; i < 15; ++i) {
    push(synchroniser, 0, i / 10.0, i / 10.0);
    EXPECT_EQ(take(synchroniser, i / 10.0).states[1], i < 10 ? running : stalled);
  }
  for (const int camera : {1, 0}) push(synchroniser, camera, 1.5, 1.5);
  const FrameGroup group = take(synchroniser, 1.5);
  EXPECT_THAT(group.states, ElementsAre(running, running));
  EXPECT_EQ(group.frames[1]->time, 1.5);
}

TEST(FrameSynchroniser, APipeThatFellBehindCatchesUpWithoutHoldingTheRest) {
  const std::vector inputs{input(10), input(10, 0, false, 3)};
  FrameSynchroniser synchroniser(inputs, 0, 3);
  push(synchroniser, 0, 0, 0);
  EXPECT_EQ(synchroniser.due(0), 3);
  for (int i = 1; i <= 5; ++i) {
    EXPECT_EQ(take(synchroniser, 3).states[1], stalled);
    push(synchroniser, 0, i / 10.0, 3);
  }
  for (const double time : steady(6, 10)) EXPECT_TRUE(push(synchroniser, 1, time, 3));
  EXPECT_EQ(take(synchroniser, 3).frames[1]->time, 0.5);
  EXPECT_EQ(synchroniser.dropped(), 5U);
  synchroniser.end(0);
  EXPECT_FALSE(synchroniser.is_finished());
  synchroniser.due(7);
  EXPECT_TRUE(synchroniser.is_finished());
}

}  // namespace
}  // namespace pixmoor::testing
