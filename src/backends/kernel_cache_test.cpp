#include "backends/kernel_cache.h"

#include "imgproc/to_grey.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

namespace fs = std::filesystem;
using backend::KernelCache;

const Bytes binary{1, '\n', 0, 255};

fs::path only_file_in(const fs::path& folder) {
  const std::vector<fs::directory_entry> files(fs::directory_iterator(folder), {});
  EXPECT_EQ(files.size(), 1U);
  return files.at(0);
}

TEST(KernelCache, GivesBackOnlyWhatTheSameDriverMadeFromTheSameSource) {
  const ScratchFolder folder;
  const KernelCache cache(folder.path / "new", "card", "1.0");
  EXPECT_TRUE(cache.load("blur", "text").empty());
  cache.store("blur", "text", binary);
  EXPECT_EQ(cache.load("blur", "text"), binary);
  EXPECT_TRUE(cache.load("blur", "edited").empty());
  EXPECT_TRUE(KernelCache(folder.path / "new", "other card", "1.0").load("blur", "text").empty());

  const KernelCache updated(folder.path / "new", "card", "1.1");
  EXPECT_TRUE(updated.load("blur", "text").empty());
  updated.store("blur", "text", binary);
  only_file_in(folder.path / "new");
}

TEST(KernelCache, RefusesEveryTruncationAndFlippedByte) {
  const ScratchFolder folder;
  const KernelCache cache(folder.path, "card", "1.0");
  cache.store("blur", "text", binary);
  const fs::path path = only_file_in(folder.path);
  const Bytes whole = read_file(path);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    Bytes flipped = whole;
    flipped[i] ^= 1;
    for (const Bytes& damaged : {flipped, Bytes(whole.data(), &whole[i])}) {
      write_file(path, damaged);
      EXPECT_TRUE(cache.load("blur", "text").empty()) << i;
    }
  }
}

TEST(KernelCache, DoesWithoutAFolder) {
  for (const char* folder : {"", "/dev/null/cache"}) {
    const KernelCache cache(folder, "card", "1.0");
    cache.store("blur", "text", binary);
    EXPECT_TRUE(cache.load("blur", "text").empty());
  }
}

PIXMOOR_KERNEL_SUITE(CachedKernels);

TEST_P(CachedKernels, AreReusedAndRebuiltWhenDamaged) {
  if (device.info().api == Api::cuda) GTEST_SKIP() << "CUDA's kernels are compiled by the build";
  const ScratchFolder folder;
  const auto run_on_a_new_device = [&] {
    platform::set_variable("PIXMOOR_CACHE_DIR", folder.path.string());
    Stream fresh(Device::open(GetParam()));
    platform::set_variable("PIXMOOR_CACHE_DIR", {});
    EXPECT_EQ(element(to_host(fresh, to_grey(fresh, upload(fresh, flat_image({3, 3}, 9)))), 2, 2, 0), 9);
  };
  run_on_a_new_device();
  const auto is_ours = [](const fs::path& file) {
    return file.filename().string().starts_with("to_grey_u8");
  };
  const auto entry = std::find_if(fs::directory_iterator(folder.path), {}, is_ours);
  ASSERT_NE(entry, fs::directory_iterator());
  const fs::path path = *entry;
  const auto long_ago = fs::last_write_time(path) - std::chrono::hours(1);
  fs::last_write_time(path, long_ago);
  run_on_a_new_device();
  EXPECT_EQ(fs::last_write_time(path), long_ago);

  const std::size_t cut = fs::file_size(path) - 10;
  fs::resize_file(path, cut);
  run_on_a_new_device();
  EXPECT_GT(fs::file_size(path), cut);
}

}  // namespace
}  // namespace pixmoor::testing
