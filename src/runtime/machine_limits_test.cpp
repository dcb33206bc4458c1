#include <climits>
#include <mutex>
#include <set>
#include <thread>

#include "base/core_quota.h"
#include "base/parallel.h"
#include "runtime/memory/available_memory.h"
#include "testing/devices.h"
#include "testing/mock_system.h"

namespace pixmoor::testing {
namespace {

using platform::core_quota;
using platform::free_memory;
using platform::total_memory;

class ControlGroups : public ::testing::Test, protected MockSystem {
 protected:
  ControlGroups() { write("proc/meminfo", "MemTotal: 4000 kB\nMemFree: 10 kB\nMemAvailable: 1000 kB\n"); }
  void SetUp() override { PIXMOOR_NEEDS_LINUX(); }
};

TEST_F(ControlGroups, WithoutOneTheMachineIsTheLimit) {
  EXPECT_EQ(free_memory(path), 1024000U);
  EXPECT_EQ(core_quota(path), INT_MAX);
}

TEST_F(ControlGroups, V2FollowsTheTightestOfTheOwnGroupAndItsAncestors) {
  write("proc/self/cgroup", "0::/jobs/mine\n");
  write("proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  write("sys/fs/cgroup/jobs/other/memory.max", "1\n");
  write("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  EXPECT_EQ(free_memory(path), 1024000U);
  EXPECT_EQ(core_quota(path), INT_MAX);

  write("sys/fs/cgroup/jobs/mine/memory.max", "9000\n");
  write("sys/fs/cgroup/jobs/mine/memory.current", "8000\n");
  write("sys/fs/cgroup/jobs/mine/memory.stat",
        "anon 900\nshmem 100\ninactive_file 4000\nactive_file 2500\nslab_reclaimable 500\n");
  write("sys/fs/cgroup/jobs/mine/cpu.max", "250000 100000\n");
  EXPECT_EQ(free_memory(path), 8000U);
  EXPECT_EQ(core_quota(path), 3);

  write("sys/fs/cgroup/jobs/memory.high", "20000\n");
  write("sys/fs/cgroup/jobs/memory.current", "15000\n");
  write("sys/fs/cgroup/jobs/cpu.max", "10000 100000\n");
  EXPECT_EQ(free_memory(path), 5000U);
  EXPECT_EQ(total_memory(path), 9000U);
  EXPECT_EQ(core_quota(path), 1);

  write("sys/fs/cgroup/jobs/memory.current", "25000\n");
  EXPECT_EQ(free_memory(path), 0U);
}

TEST_F(ControlGroups, V1IsFoundBesideV2AndWhereAContainerMountsOnlyItsPart) {
  write("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/one/job\n2:cpu,cpuacct:/docker/one\n0::/\n");
  write("proc/self/mountinfo",
        "39 36 0:35 / /groups/cpuset rw - cgroup cgroup rw,cpuset\n"
        "40 36 0:36 /docker/one /groups/my\\040memory rw - cgroup cgroup rw,memory\n"
        "41 36 0:37 /docker/one /groups/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "46 36 0:42 / /groups/unified rw - cgroup2 cgroup2 rw\n");
  write("groups/my memory/memory.limit_in_bytes", "9223372036854771712\n");
  write("groups/my memory/job/memory.limit_in_bytes", "7000\n");
  write("groups/my memory/job/memory.usage_in_bytes", "5000\n");
  write("groups/my memory/job/memory.stat",
        "inactive_file 1\ntotal_inactive_file 2000\ntotal_active_file 1000\n");
  write("groups/cpu/cpu.cfs_period_us", "50000\n");
  write("groups/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(free_memory(path), 5000U);
  EXPECT_EQ(total_memory(path), 7000U);
  EXPECT_EQ(core_quota(path), INT_MAX);
  write("groups/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(core_quota(path), 4);
}

TEST(CoreQuota, BoundsTheThreadsOfNestedLoops) {
  const int usual = runtime::core_quota().exchange(1);
  std::mutex mutex;
  std::multiset<std::thread::id> threads;
  parallel_for(8, [&](int) {
    parallel_for(4, [&](int) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));  // for other threads to join in
      const std::scoped_lock lock(mutex);
      threads.insert(std::this_thread::get_id());
    });
  });
  EXPECT_EQ(core_count(), 1);
  runtime::core_quota() = usual;
#ifndef __SANITIZE_THREAD__
  EXPECT_EQ(threads.count(std::this_thread::get_id()), 32U);
#endif
}

PIXMOOR_DEVICE_SUITE(SharedMemory);

TEST_P(SharedMemory, CountsWhatTheKernelCanReclaim) {
  PIXMOOR_NEEDS_LINUX();
  const MockSystem system;
  system.write("proc/meminfo", "MemFree: 10 kB\nMemAvailable: 1000 kB\n");
  const runtime::DeviceState& state = runtime::Access::state(device);
  const std::uint64_t bytes = runtime::obtainable_bytes(state, system.path);
  if (state.has_own_memory) {
    EXPECT_TRUE(device.info().is_gpu);
    EXPECT_GT(bytes, 1024000U);
  } else {
    EXPECT_EQ(bytes, 512000U);
  }
}

}  // namespace
}  // namespace pixmoor::testing
