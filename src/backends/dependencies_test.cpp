#include "backends/dependencies.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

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

TEST(Dependencies, EveryConflictIsOrderedByAPathOfEdges) {
  const Memory memory;
  std::minstd_rand random(1);
  const auto any_use = [&] { return Use{{&memory, random() % 400, 1 + random() % 10}, random() % 2 == 0}; };
  Dependencies graph;
  std::vector<std::pair<Use, std::size_t>> earlier_uses;
  std::vector<std::set<std::size_t>> ancestors(200);
  for (std::size_t command = 0; command < ancestors.size(); ++command) {
    const std::array uses{any_use(), any_use()};
    for (const std::size_t parent : graph.add(uses)) {
      ancestors[command].insert(parent);
      ancestors[command].insert(ancestors[parent].begin(), ancestors[parent].end());
    }
    for (const auto& [earlier, by] : earlier_uses) {
      for (const auto& [range, writes] : uses) {
        const bool overlaps =
            std::max(range.offset, earlier.range.offset) <
            std::min(range.offset + range.bytes, earlier.range.offset + earlier.range.bytes);
        EXPECT_TRUE(!overlaps || !(writes || earlier.writes) || ancestors[command].contains(by)) << command;
      }
    }
    for (const Use& use : uses) earlier_uses.emplace_back(use, command);
  }
}

}  // namespace
}  // namespace pixmoor::backend
