#include "stitch/hints/compass.h"

#include <gtest/gtest.h>

#include "stitch/hints/gimbal.h"

namespace pixmoor::testing {
namespace {

// In this frame, the z axis points 70 degrees east of north.
Matrix3 pose_at(double heading, double pitch) { return gimbal_pose({heading - 70, pitch, 0}); }

TEST(Compass, AGimbalGivesNorthEvenLookingDownAndOverrulesTheCompass) {
  const Location wrong{1, 1, {}, 200};
  const std::array<CompassReading, 3> readings{{{pose_at(350, -90), wrong, std::array{-11.0, -90.0, 0.0}},
                                                {pose_at(20, -30), wrong, std::array{21.0, -30.0, 0.0}},
                                                {pose_at(50, 0), wrong, std::array{170.0, 0.0, 0.0}}}};
  const Compass compass = find_north(readings).value();
  EXPECT_NEAR(compass.heading_of({0, 0, 1}).value(), 70, 1e-6);
  EXPECT_NEAR(compass.heading_of({-1, 0.3, 0}).value(), 340, 1e-6);
  EXPECT_FALSE(compass.heading_of({0, 1, 0}));
}

TEST(Compass, HeadingsThatDisagreeGiveNone) {
  std::vector<CompassReading> readings;
  for (const double heading : {0, 60, 120, 180})
    readings.push_back({pose_at(heading, 0), Location{1, 1, {}, 0, true}, {}});  // the compass is stuck
  EXPECT_FALSE(find_north(readings));
  readings.resize(1);
  EXPECT_TRUE(find_north(readings).value().is_magnetic);
}

}  // namespace
}  // namespace pixmoor::testing
