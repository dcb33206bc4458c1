#include "backends/vulkan/barrier_planner.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace pixmoor::backend::vulkan {
namespace {

class BarrierPlannerTest : public ::testing::Test {
 protected:
  bool needs_barrier(std::size_t offset, std::size_t bytes, bool writes, int memory = 0) {
    return planner.add_command(std::array{Use{{&memories.at(memory), offset, bytes}, writes}});
  }

  std::array<Memory, 2> memories;
  BarrierPlanner planner;
};

TEST_F(BarrierPlannerTest, SeparatesEveryKindOfHazard) {
  EXPECT_FALSE(needs_barrier(0, 100, true));
  EXPECT_TRUE(needs_barrier(99, 10, false)) << "read after write";
  EXPECT_TRUE(needs_barrier(100, 1, true)) << "write after read";
  EXPECT_TRUE(needs_barrier(0, 200, true)) << "write after write";
}

TEST_F(BarrierPlannerTest, LetsIndependentCommandsOverlap) {
  EXPECT_FALSE(needs_barrier(0, 100, false));
  EXPECT_FALSE(needs_barrier(0, 100, false));
  EXPECT_FALSE(needs_barrier(100, 100, true));
  EXPECT_FALSE(needs_barrier(0, 200, true, 1));
  EXPECT_FALSE(needs_barrier(50, 0, true));
}

TEST_F(BarrierPlannerTest, AgreesWithAByteByByteModel) {
  std::mt19937 random(1);
  std::array<bool, 200> read{};
  std::array<bool, 200> written{};
  for (int step = 0; step < 5000; ++step) {
    const std::size_t offset = random() % 190;
    const std::size_t end = offset + random() % 10;
    const bool writes = random() % 3 == 0;
    bool hazard = false;
    for (std::size_t i = offset; i < end; ++i) hazard |= written[i] || (writes && read[i]);
    ASSERT_EQ(needs_barrier(offset, end - offset, writes), hazard) << "step " << step;
    if (hazard) read = written = {};
    for (std::size_t i = offset; i < end; ++i) (writes ? written : read)[i] = true;
  }
}

}  // namespace
}  // namespace pixmoor::backend::vulkan
