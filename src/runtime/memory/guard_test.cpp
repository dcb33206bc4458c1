#include "runtime/memory/guard.h"

#include "pixmoor/memory.h"
#include "runtime/memory/guard_registry.h"
#include "runtime/state.h"
#include "testing/devices.h"
#include "testing/faulty_device.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

using runtime::Access;

/// A device of its own with guards on, whatever the environment says.
class GuardedTest : public ::testing::TestWithParam<std::string> {
 protected:
  ~GuardedTest() override { set_memory_guards(were_on_); }

  /// Writes one byte at `offset` from the start of `bytes`, with no check.
  void poke(const backend::Range& bytes, std::ptrdiff_t offset) {
    const backend::Rows target{bytes.memory, bytes.offset + offset, 1};
    runtime::StreamState& state = Access::state(stream);
    std::byte value{7};
    if (is_cpu(stream)) {
      *runtime::host_rows(target).data = value;
    } else {
      state.staging.upload({&value, 1}, target, 1, 1);
    }
  }
  backend::Range range_of(const DeviceArray& array) {
    return Access::state(stream).use(bytes_of(array), true);
  }

  auto reports(const std::string& fault, int line) const {
    return throws<MemoryError>(fault + " of " + device.info().id + " memory allocated at " + __FILE__ + ":" +
                               std::to_string(line));
  }

 private:
  bool were_on_ = runtime::guards_are_on();

 protected:
  Device device = (set_memory_guards(true), Device::open(GetParam()));
  Stream stream{device};
};
INSTANTIATE_TEST_SUITE_P(On, GuardedTest, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(GuardedTest, AWriteOneByteOutsideIsReportedOnceWhenTheBlockIsFreed) {
  for (const int size : {1, 1001, 4096}) {
    for (const auto& [offset, fault] : {std::pair(-1, "underrun"), {size, "overrun"}}) {
      poke(range_of(DeviceArray(stream, {size, 1})), offset);
      EXPECT_THAT([&] { stream.synchronize(); }, reports(fault, __LINE__ - 1));
      EXPECT_NO_THROW(check_memory(stream));
    }
  }
}

TEST_P(GuardedTest, BlocksInUseAreCheckedOnRequest) {
  const int line = __LINE__ + 1;
  const DeviceArray array = upload(stream, flat_image({10, 10}, 1));
  poke(range_of(array), 0);
  poke(range_of(array), 99);
  EXPECT_NO_THROW(check_memory(stream));
  poke(range_of(array), 300);
  EXPECT_THAT([&] { check_memory(stream); }, reports("overrun", line));
  EXPECT_EQ(device.counters().guarded_blocks, 1U);
}

TEST_P(GuardedTest, AWriteAfterFreeIsReportedWhenTheBlockIsLetGo) {
  for (const int offset : {0, 70000, 100002}) {
    const int line = __LINE__ + 1;
    const backend::Range stale = range_of(DeviceArray(stream, {100003, 1}));
    poke(stale, offset);
    stream.synchronize();
    {
      const DeviceArray freed_after_it(stream, {runtime::GuardedResource::quarantine_bytes, 1});
    }
    EXPECT_THAT([&] { stream.synchronize(); }, reports("write after free", line));
  }
}

TEST_P(GuardedTest, ALaunchThatFailsAtAReleaseIsNoWriteAfterFree) {
  const FaultyDevice faulty(GetParam());
  Stream own(faulty.device);
  DeviceArray array(own, {100, 1});
  faulty.faults->arm(Fault::launch, 0);
  array = {};
  EXPECT_NO_THROW(check_memory(own));
}

TEST_P(GuardedTest, DoubleAndForeignFreesAreReported) {
  runtime::MemoryResource& memory = *Access::state(device).memory.resource;
  const std::source_location here = std::source_location::current();
  const runtime::Allocation block = memory.allocate(64, {Access::state(stream).timeline, here});
  memory.release(block);
  memory.release(block);
  EXPECT_THAT([&] { stream.synchronize(); }, reports("double free", here.line()));

  const backend::Memory foreign;
  memory.release({{&foreign, 0, 48}, {}});
  EXPECT_THAT([&] { stream.synchronize(); }, throws<MemoryError>("free of 48 bytes that are not"));
}

TEST_P(GuardedTest, ABlockThatOutlivesItsStreamIsStillChecked) {
  const int line = __LINE__ + 1;
  DeviceArray array(stream, {50, 1});
  poke(range_of(array), 50);
  stream = Stream(device);
  array = {};
  EXPECT_THAT([&] { check_memory(stream); }, reports("overrun", line));
}

TEST_P(GuardedTest, HostImagesAreGuardedToo) {
  const std::string site =
      std::string(" of host memory allocated at ") + __FILE__ + ":" + std::to_string(__LINE__ + 1);
  const auto make = [] { return Image({5, 3}); };
  make().row(2)[5] = 1;
  EXPECT_THAT([&] { stream.synchronize(); }, throws<MemoryError>("overrun" + site));
  std::uint8_t* stale = make().row(1);
  EXPECT_EQ(*stale, 0xFE);
  *stale = 1;
  EXPECT_THAT([&] { check_memory(stream); }, throws<MemoryError>("write after free" + site));
}

TEST_P(GuardedTest, MappedArraysAreGuardedToo) {
  DeviceArray::mapped(device, {5, 3}).host_view().row(2)[5] = 1;
  const std::string site = std::string(__FILE__) + ":" + std::to_string(__LINE__ - 1);
  EXPECT_THAT([&] { stream.synchronize(); },
              throws<MemoryError>("overrun of " + device.info().id + " mapped memory allocated at " + site));
}

TEST_P(GuardedTest, LeaksAreListedAtExit) {
  ::testing::GTEST_FLAG(death_test_style) = "threadsafe";  // drivers do not survive a fork
  const std::string line = std::to_string(__LINE__ + 2);
  const auto leak_and_exit = [&] {
    static const auto* const leaked = new DeviceArray(stream, {12, 10});
    static const DeviceArray freed_at_exit(stream, {5, 5});
    std::exit(leaked->width());
  };
  const auto lists_only_the_leak = [&](const std::string& printed) {
    return printed.starts_with("pixmoor: leak of 120 bytes in 1 blocks of " + device.info().id +
                               " memory allocated at ") &&
           printed.ends_with("guard_test.cpp:" + line + "\n") && std::ranges::count(printed, '\n') == 1;
  };
  EXPECT_EXIT(leak_and_exit(), ::testing::ExitedWithCode(12), ::testing::Truly(lists_only_the_leak));
}

}  // namespace
}  // namespace pixmoor::testing
