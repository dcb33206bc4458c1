#include <gtest/gtest.h>

#include <random>

#include "video/sync/sound_match.h"
#include "video/sync/timecode.h"

namespace pixmoor {
namespace {

Sound hiss(double seconds, unsigned seed, float level) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> sample(-level, level);
  Sound sound{0, std::vector<float>(static_cast<std::size_t>(seconds * Sound::rate))};
  for (float& value : sound.samples) value = sample(random);
  return sound;
}

/// Adds an event to what a microphone hears.
Sound hearing(Sound own, const Sound& event, Lag lag) {
  for (std::size_t i = 0; i < own.samples.size(); ++i) {
    const double place = lag.offset * Sound::rate + (1 + lag.drift) * static_cast<double>(i);
    const auto whole = static_cast<std::ptrdiff_t>(std::floor(place));
    if (whole < 0 || whole + 1 >= std::ssize(event.samples)) continue;
    own.samples[i] += std::lerp(event.samples[whole], event.samples[whole + 1], place - std::floor(place));
  }
  return own;
}

TEST(SoundMatch, FollowsDriftAcrossALongOffset) {
  const Sound event = hiss(500, 1, 0.1F);
  const Soundprint first(hearing(hiss(400, 2, 0.1F), event, {}), 0);
  const Soundprint second(hearing(hiss(340, 3, 0.1F), event, {150.25, 80e-6}), 0);
  const std::optional<Lag> lag = match_sounds(first, second);
  ASSERT_TRUE(lag);
  EXPECT_NEAR(lag->offset, 150.25, 0.001);
  EXPECT_NEAR(lag->drift, 80e-6, 3e-6);
  EXPECT_NEAR(match_sounds(second, first).value_or(Lag()).offset, -150.238, 0.001);
}

TEST(SoundMatch, OneClapIsEnoughButTwoOtherBumpsAreNot) {
  const Soundprint first(hearing(hiss(20, 2, 0.01F), hiss(0.05, 1, 0.5F), {-12}), 0);
  const auto second = [](unsigned clap) {
    return Soundprint(hearing(hiss(20, 3, 0.01F), hiss(0.05, clap, 0.2F), {-5}), 0);
  };
  EXPECT_NEAR(match_sounds(first, second(1)).value_or(Lag()).offset, 7, 0.001);
  for (unsigned other = 4; other < 12; ++other) EXPECT_FALSE(match_sounds(first, second(other)));
}

TEST(SoundMatch, ALoopOrNoSoundGivesNoLag) {
  Sound loop = hiss(12, 1, 0.1F);
  for (std::size_t i = Sound::rate; i < loop.samples.size(); ++i)
    loop.samples[i] = loop.samples[i - Sound::rate];
  const Soundprint looped(loop, 0);
  const Soundprint empty({}, 0);
  EXPECT_FALSE(match_sounds(looped, looped));
  EXPECT_FALSE(match_sounds(looped, empty));
  EXPECT_FALSE(match_sounds(empty, looped));
}

TEST(Timecode, CountsDroppedNumbersAndMidnight) {
  constexpr double ntsc = 30000.0 / 1001;
  EXPECT_NEAR(*timecode_gap("00:00:59;29", ntsc, "00:01:00;02", ntsc), 1 / ntsc, 1e-9);
  EXPECT_NEAR(*timecode_gap("00:09:59;29", ntsc, "00:10:00;00", ntsc), 1 / ntsc, 1e-9);
  EXPECT_NEAR(*timecode_gap("00:00:00;00", ntsc, "23:59:59;29", ntsc), -1 / ntsc, 1e-9);
  EXPECT_NEAR(*timecode_seconds("01:00:00:00", ntsc), 3603.6, 1e-9);
  EXPECT_NEAR(*timecode_gap("10:00:00:05", 25, "10:00:01:25", 50), 1.3, 1e-9);
  for (const char* text : {"", "10:00:00", "10:61:00:00", "10:00:00:25", "10:00:00:00x", "-1:00:00:00"})
    EXPECT_FALSE(timecode_seconds(text, 25)) << text;
}

TEST(Timeline, ChainsLagsThroughOtherRecordings) {
  Timeline timeline(4);
  timeline.join(0, 1, {10, 1e-4}, "audio");
  timeline.join(2, 3, {5, 0}, "audio");
  EXPECT_EQ(timeline.first_stray(), 2);
  timeline.join(1, 3, {100, -1e-4}, "timecode");
  EXPECT_EQ(timeline.first_stray(), -1);
  EXPECT_NEAR(timeline.lag(0, 2).offset, 105.01, 1e-6);
  EXPECT_NEAR(timeline.lag(2, 1).drift, 1e-4, 1e-7);
  EXPECT_EQ(timeline.methods(), (std::vector<std::string>{"audio", "timecode"}));
}

}  // namespace
}  // namespace pixmoor
