#include "stitch/photo_store.h"

#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>

#include "runtime/shape.h"
#include "synthetic/scene.h"
#include "testing/camera_jpeg.h"
#include "testing/data.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_KERNEL_SUITE(StoredJpegs);

/// Puts EXIF that holds only an orientation before the file's own.
Bytes with_orientation(Bytes file, std::uint8_t orientation) {
  const Bytes segment{0xFF, 0xE1, 0,    34, 'E', 'x', 'i', 'f', 0, 0, 'I',         'I', 42, 0, 8, 0, 0, 0,
                      1,    0,    0x12, 1,  3,   0,   1,   0,   0, 0, orientation, 0,   0,  0, 0, 0, 0, 0};
  file.insert(file.begin() + 2, segment.begin(), segment.end());
  return file;
}

TEST_P(StoredJpegs, AreWhatTheHostDecodesInEveryOrientation) {
  const ScratchFolder folder;
  std::vector<std::filesystem::path> files{folder.path / "0.png"};
  const Image view = render_view(paint_scene(1024), {333, 201, 300});
  write_image(files[0], view);
  write_image(folder.path / "plain.jpg", view);
  for (std::uint8_t orientation = 1; orientation <= 8; ++orientation) {
    files.push_back(folder.path / (std::to_string(orientation) + ".jpg"));
    write_file(files.back(), with_orientation(read_file(folder.path / "plain.jpg"), orientation));
  }
  PhotoStore store(files, std::vector<std::filesystem::path>(files.size()));
  store.set_budget(1 << 20);
  store.decode_jpegs_on_device(true);
  const std::uint64_t before = device.counters().to_device_bytes;
  store.visit(stream, std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8}, [&](int i, const DevicePhoto& photo) {
    const Image expected = read_photo(files[i]).image;
    ASSERT_EQ(photo.pixels.shape(), expected.shape());
    EXPECT_EQ(store.info(i).shape, expected.shape());
    EXPECT_EQ(max_difference(to_host(stream, photo.pixels), expected), 0) << files[i];
  });
  EXPECT_LT(device.counters().to_device_bytes - before, 4 * view.pitch() * view.height());
}

TEST_P(StoredJpegs, GoToTheHostIfTheyAreIrregularOrMemoryIsShort) {
  const ScratchFolder folder;
  const Bytes whole = camera_jpeg(render_view(paint_scene(1024), {333, 201, 300}));
  Bytes padded = whole;
  padded.insert(padded.end() - 2, 7, 0);
  Bytes damaged = whole;
  damaged.erase(damaged.end() - 900, damaged.end() - 2);
  const std::vector files{folder.path / "padded.jpg", folder.path / "damaged.jpg", folder.path / "whole.jpg"};
  write_file(files[0], padded);
  write_file(files[1], damaged);
  write_file(files[2], whole);
  const Image expected = read_photo(files[2]).image;
  for (const int budget : {0, 1 << 24}) {
    const auto visited = [&](const std::set<std::filesystem::path>& optional) {
      PhotoStore store(files, std::vector<std::filesystem::path>(files.size()), optional);
      store.set_budget(budget);
      store.decode_jpegs_on_device(true);
      std::vector<int> photos;
      store.visit(stream, std::vector{0, 1, 2}, [&](int i, const DevicePhoto& photo) {
        photos.push_back(i);
        EXPECT_EQ(max_difference(to_host(stream, photo.pixels), expected), 0) << files[i];
      });
      return photos;
    };
    EXPECT_EQ(visited({files[1]}), (std::vector{0, 2}));
    EXPECT_THAT([&] { visited({}); }, throws<InputError>("damaged.jpg: bad JPEG"));
  }
}

PIXMOOR_DEVICE_SUITE(StoredPhotos);

/// Large photos that count how often they are made.
struct CountedPhotos {
  static constexpr Shape shape{3700, 64, 3};

  explicit CountedPhotos(int count) : all(count), store(PhotoStore::deferred(recipes(count))) {
    std::iota(all.begin(), all.end(), 0);
  }

  std::vector<DeferredPhoto> recipes(int count) {
    std::vector<DeferredPhoto> photos;
    for (int i = 0; i < count; ++i) {
      photos.push_back({"photo", {}, {}, [this, i] {
                          ++made;
                          return Photo{flat_image(shape, 10 + i)};
                        }});
    }
    return photos;
  }

  std::atomic<int> made = 0;
  std::vector<int> all;
  PhotoStore store;
};

TEST_P(StoredPhotos, KeepTheirReducedCopiesLongest) {
  CountedPhotos photos(8);
  const Shape reduced{1800, 31, 3};
  const auto visit_reduced = [&] {
    std::vector<int> seen;
    photos.store.visit_reduced(stream, photos.all, [&](int i, const DevicePhoto& photo) {
      seen.push_back(i);
      EXPECT_EQ(max_difference(to_host(stream, photo.pixels), flat_image(reduced, 10 + i)), 0);
    });
    EXPECT_THAT(seen, ::testing::UnorderedElementsAreArray(photos.all));
  };
  photos.store.set_budget(16 * packed_bytes(reduced));
  photos.store.visit(stream, photos.all, [](int, const DevicePhoto&) {});
  visit_reduced();
  EXPECT_EQ(photos.made, 8);
  photos.store.set_budget(5 * packed_bytes(reduced));
  visit_reduced();
  EXPECT_EQ(photos.made, 11);
}

TEST_P(StoredPhotos, GiveHalfOfTheBudgetToReducedCopies) {
  CountedPhotos photos(8);
  photos.store.set_budget(6 * packed_bytes(reduced_shape(CountedPhotos::shape)));
  photos.store.visit(stream, photos.all, [](int, const DevicePhoto&) {});
  photos.store.visit_reduced(stream, photos.all, [](int, const DevicePhoto&) {});
  EXPECT_EQ(photos.made, 8 + 5);
}

TEST(PhotoStore, ReadsAPhotoOnceThoughItIsListedTwice) {
  std::atomic<int> made = 0;
  const auto make_slowly = [&] {
    ++made;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return Photo{flat_image({8, 8, 3}, 1)};
  };
  PhotoStore::deferred({{"photo", {}, {}, make_slowly}}).read_ahead(std::vector{0, 0});
  EXPECT_EQ(made, 1);
}

TEST(PhotoStore, EvictsNoPhotoOnTheCpuThatItIsAboutToVisit) {
  Stream stream(Device::open("cpu"));
  CountedPhotos photos(4);
  photos.store.visit(stream, photos.all, [](int, const DevicePhoto&) {});
  photos.store.set_budget(3 * packed_bytes(CountedPhotos::shape));
  photos.store.visit(stream, std::vector{0, 1, 2}, [](int, const DevicePhoto&) {});
  photos.made = 0;
  photos.store.visit(stream, std::vector{3, 0}, [](int, const DevicePhoto&) {});
  EXPECT_EQ(photos.made, 1);
}

TEST(PhotoStore, ReadsOnTheCpuNoFurtherAheadThanTheBudgetAllows) {
  Stream stream(Device::open("cpu"));
  CountedPhotos photos(12);
  photos.store.visit(stream, photos.all, [](int, const DevicePhoto&) {});
  photos.made = 0;
  photos.store.set_budget(3 * packed_bytes(CountedPhotos::shape));
  photos.store.visit(stream, photos.all, [&](int i, const DevicePhoto&) {
    const auto is_cached = [&](int photo) { return photos.store.is_cached(photo); };
    const int waiting = photos.made - (i + 1);
    EXPECT_LE(waiting + std::ranges::count_if(photos.all, is_cached), 3) << i;
  });
  EXPECT_EQ(photos.made, 12);
}

}  // namespace
}  // namespace pixmoor::testing
