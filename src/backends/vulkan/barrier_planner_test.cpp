#include "backends/vulkan/barrier_planner.h"

#include <gmock/gmock.h>

#include <array>
#include <random>

namespace pixmoor::backend::vulkan {
namespace {

class BarrierPlannerTest : public ::testing::Test {
 protected:
  VkBuffer buffer(int number) { return reinterpret_cast<VkBuffer>(&handles.at(number)); }

  bool needs_barrier(std::size_t offset, std::size_t bytes, bool writes, int number = 0) {
    const std::array access{BufferAccess{buffer(number), offset, offset + bytes, writes}};
    const bool conflicts = planner.conflicts(access);
    if (conflicts) covered = planner.take_writes();
    planner.add(access);
    return conflicts;
  }

  std::array<int, 3> handles{};
  BarrierPlanner planner;
  std::vector<BufferAccess> covered;
};

TEST_F(BarrierPlannerTest, SeparatesEveryKindOfHazard) {
  EXPECT_FALSE(needs_barrier(0, 100, true));
  EXPECT_TRUE(needs_barrier(99, 10, false)) << "read after write";
  EXPECT_TRUE(needs_barrier(100, 1, true)) << "write after read";
  EXPECT_TRUE(covered.empty()) << "which needs no memory to be made visible";
  EXPECT_TRUE(needs_barrier(0, 200, true)) << "write after write";
}

TEST_F(BarrierPlannerTest, LetsIndependentCommandsOverlapAndCoversOnlyWhatTheyWrote) {
  EXPECT_FALSE(needs_barrier(0, 100, false));
  EXPECT_FALSE(needs_barrier(0, 100, false));
  EXPECT_FALSE(needs_barrier(100, 100, true));
  EXPECT_FALSE(needs_barrier(200, 50, true));
  EXPECT_FALSE(needs_barrier(0, 200, true, 1));
  EXPECT_FALSE(needs_barrier(0, 200, false, 2));
  EXPECT_FALSE(needs_barrier(50, 0, true));
  EXPECT_TRUE(needs_barrier(150, 1, false));
  EXPECT_THAT(covered, ::testing::ElementsAre(BufferAccess{buffer(0), 100, 250, true},
                                              BufferAccess{buffer(1), 0, 200, true}));
}

TEST_F(BarrierPlannerTest, AgreesWithAByteByByteModel) {
  using Bytes = std::array<bool, 200>;
  std::mt19937 random(1);
  Bytes read{};
  Bytes written{};
  for (int step = 0; step < 5000; ++step) {
    const std::size_t offset = random() % 190;
    const std::size_t end = offset + random() % 10;
    const bool writes = random() % 3 == 0;
    bool hazard = false;
    for (std::size_t i = offset; i < end; ++i) hazard |= written[i] || (writes && read[i]);
    ASSERT_EQ(needs_barrier(offset, end - offset, writes), hazard) << "step " << step;
    if (hazard) {
      Bytes in_barrier{};
      for (const BufferAccess& range : covered)
        std::fill_n(&in_barrier[range.begin], range.end - range.begin, true);
      ASSERT_EQ(in_barrier, written) << "step " << step;
      read = written = {};
    }
    for (std::size_t i = offset; i < end; ++i) (writes ? written : read)[i] = true;
  }
}

}  // namespace
}  // namespace pixmoor::backend::vulkan
