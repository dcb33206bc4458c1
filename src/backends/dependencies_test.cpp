#include "backends/dependencies.h"

#include <gmock/gmock.h>

namespace pixmoor::backend {
namespace {

using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

TEST(Dependencies, BranchAndJoinWithNoEdgeThatIsImplied) {
  Memory memory;
  Memory alias;
  memory.address = 1000;
  alias.address = 1010;
  const auto reads = [&](std::size_t at) { return Use{{&memory, at, 10}, false}; };
  const auto writes = [&](std::size_t at) { return Use{{&memory, at, 10}, true}; };
  Dependencies graph;
  EXPECT_THAT(graph.add(std::array{writes(0), Use{}}), IsEmpty());
  EXPECT_THAT(graph.add(std::array{reads(0), writes(10)}), UnorderedElementsAre(0));
  EXPECT_THAT(graph.add(std::array{reads(0), writes(20)}), UnorderedElementsAre(0));
  EXPECT_THAT(graph.add(std::array{writes(30)}), IsEmpty());
  EXPECT_THAT(graph.add(std::array{writes(0)}), UnorderedElementsAre(1, 2));
  EXPECT_THAT(graph.add(std::array{Use{{&alias, 9, 1}, false}}), UnorderedElementsAre(1));
  EXPECT_THAT(graph.add(std::array{writes(5), reads(35)}), UnorderedElementsAre(3, 4));
}

}  // namespace
}  // namespace pixmoor::backend
