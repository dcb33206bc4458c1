#include "io/video/video_clock.h"

#include <gmock/gmock.h>

#include <random>

namespace pixmoor::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using Times = std::vector<double>;

constexpr double interval = 0.04;

Times steady(int count, double step = interval) {
  Times times;
  for (int i = 0; i < count; ++i) times.push_back(100 + i * step);
  return times;
}

Times jittered(Times times, double most, unsigned seed) {
  std::mt19937 random(seed);
  for (double& time : times) time += most * (static_cast<double>(random() % 2001) / 1000 - 1);
  return times;
}

Times corrected(const Times& stamps, double step = interval, bool may_jump = false) {
  FileClock clock(step, may_jump);
  Times times;
  for (std::size_t i = 0; i < stamps.size(); ++i) {
    const std::span ahead = std::span(stamps).subspan(i + 1);
    times.push_back(clock.next(stamps[i], ahead.first(std::min<std::size_t>(ahead.size(), 21))));
  }
  return times;
}

TEST(FileClock, KeepsGapsAndChangesOfRate) {
  Times stamps = steady(60);
  stamps.erase(stamps.begin() + 40, stamps.begin() + 50);
  stamps.erase(stamps.begin() + 1);
  for (const double step : {0.055, 30.0, 0.02})
    for (int i = 0; i < 20; ++i) stamps.push_back(stamps.back() + step);
  EXPECT_EQ(corrected(stamps), stamps);
}

TEST(FileClock, ReplacesAWildTimestampAnywhere) {
  for (int frame = 0; frame < 40; ++frame) {
    for (const double error : {-90.0, -3.0, -0.5, -0.08, 0.08, 0.5, 3.0, 1e5}) {
      // At the ends, a small error cannot be told from a pause.
      if ((frame == 0 && error < 0 && error > -10) || (frame == 39 && error > 0 && error < 1)) continue;
      Times stamps = steady(40);
      stamps[frame] += error;
      EXPECT_THAT(corrected(stamps), Pointwise(DoubleNear(1e-6), steady(40))) << frame << " " << error;
    }
  }
}

TEST(FileClock, JoinsAClockThatStartsAnew) {
  for (const double jump : {-50.0, -0.5, -0.08, 50.0}) {
    Times stamps = steady(60);
    for (int i = 30; i < 60; ++i) stamps[i] += jump;
    EXPECT_THAT(corrected(stamps, interval, true), Pointwise(DoubleNear(1e-6), steady(60))) << jump;
  }
}

TEST(FileClock, TakesOutJitterAndKeepsAGap) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Times truth = steady(180, 1.0 / 30);
    truth.erase(truth.begin() + 90, truth.begin() + 93);
    EXPECT_THAT(corrected(jittered(truth, 0.012, seed), 1.0 / 30), Pointwise(DoubleNear(0.007), truth))
        << seed;
    // Beside a single lost frame the jitter may stay, but no frame moves to another's place.
    truth.erase(truth.begin() + 40);
    EXPECT_THAT(corrected(jittered(truth, 0.012, seed), 1.0 / 30), Pointwise(DoubleNear(0.013), truth))
        << seed;
  }
}

TEST(FileClock, MeasuresTheRateThatJitterHides) {
  const Times stamps = jittered(steady(64, 1.0 / 30), 0.012, 1);
  for (const double guess : {1000.0, 120.0, 30.25}) EXPECT_EQ(measured_rate(stamps, guess), 30);
  EXPECT_FALSE(measured_rate(stamps, 30 / 1.001));
  EXPECT_FALSE(measured_rate(steady(64), 50));
}

TEST(FileClock, MeasuresTheRateDespiteLostFrames) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Times brief = jittered(steady(12, 0.1), 0.015, seed);
    brief.erase(brief.begin() + 5);
    EXPECT_EQ(measured_rate(brief, 1000), 10) << seed;
    Times longer = jittered(steady(64, 1.0 / 30), 0.006, seed);
    for (const int lost : {50, 31, 14}) longer.erase(longer.begin() + lost);
    EXPECT_EQ(measured_rate(longer, 1000), 30) << seed;
  }
}

TEST(LiveClock, AWildTimestampMovesNoOtherFrame) {
  for (const double error : {-100.0, -0.5, 0.5, 100.0}) {
    LiveClock clock(interval);
    for (int i = 0; i < 40; ++i) {
      const double delay = i % 3 * 0.005;
      const double time = clock.next(7 + i * interval + (i == 10 ? error : 0), i * interval + delay);
      EXPECT_NEAR(time, i * interval, i == 10 ? 0.006 : 0.001) << error << " " << i;
    }
  }
}

}  // namespace
}  // namespace pixmoor::testing
