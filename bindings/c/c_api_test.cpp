#include "pixmoor/c_api.h"

#include <thread>

#include "fixture_test.h"
#include "pixmoor/pixmoor.h"
#include "testing/cameras.h"
#include "testing/panoramas.h"

namespace pixmoor::testing {
namespace {

using ::testing::HasSubstr;

INSTANTIATE_TEST_SUITE_P(On, FromC, ::testing::ValuesIn(device_ids()), test_name);

TEST_P(FromC, BadHandlesAndArgumentsAreStatuses) {
  pixmoor_stream gone = nullptr;
  ASSERT_EQ(pixmoor_stream_create(own_device, &gone), PIXMOOR_OK);
  EXPECT_EQ(pixmoor_release(gone), PIXMOOR_OK);
  EXPECT_EQ(pixmoor_release(gone), PIXMOOR_INVALID_HANDLE);
  EXPECT_EQ(pixmoor_release(nullptr), PIXMOOR_OK);
  pixmoor_array array = sent(flat_image({9, 9}, 1));
  for (void* handle : std::initializer_list<void*>{gone, nullptr, array, static_cast<void*>(&gone)}) {
    auto* features = reinterpret_cast<pixmoor_features>(array);
    EXPECT_EQ(pixmoor_sift(static_cast<pixmoor_stream>(handle), array, nullptr, &features),
              PIXMOOR_INVALID_HANDLE);
    EXPECT_THAT(pixmoor_last_error(), HasSubstr("stream"));
    EXPECT_EQ(features, nullptr);
  }
  std::thread([] { EXPECT_STREQ(pixmoor_last_error(), ""); }).join();

  pixmoor_array result = nullptr;
  EXPECT_EQ(pixmoor_sift(own_stream, array, nullptr, nullptr), PIXMOOR_BAD_INPUT);
  EXPECT_EQ(pixmoor_resize(own_stream, array, 3, 3, 99, &result), PIXMOOR_BAD_INPUT);
  EXPECT_EQ(pixmoor_read_image(own_stream, nullptr, &result), PIXMOOR_BAD_INPUT);
  EXPECT_EQ(pixmoor_read_image(own_stream, "absent.jpg", &result), PIXMOOR_BAD_INPUT);
  EXPECT_THAT(pixmoor_last_error(), HasSubstr("absent.jpg"));
  const pixmoor_pixels huge{nullptr, 1 << 30, 1 << 30, 4, PIXMOOR_F32, 0};
  EXPECT_EQ(pixmoor_array_create(own_stream, &huge, &result), PIXMOOR_NO_RESOURCES);
  pixmoor_device absent = nullptr;
  EXPECT_EQ(pixmoor_device_open("cpu:7", &absent), PIXMOOR_DEVICE_FAILED);
}

TEST_P(FromC, AnOlderStructKeepsTheDefaultsOfWhatItLacks) {
  const Image page = random_image({61, 40}, 1);
  pixmoor_sauvola_options options{offsetof(pixmoor_sauvola_options, k), 4, -99, -99, -99, -99};
  pixmoor_array result = nullptr;
  ASSERT_EQ(pixmoor_sauvola(own_stream, sent(page), &options, &result), PIXMOOR_OK);
  EXPECT_EQ(max_difference(fetched(kept(result)),
                           to_host(stream, sauvola(stream, upload(stream, page), {.radius = 4}))),
            0);
  for (const std::uint32_t size : {0U, 999U}) {
    options.size = size;
    EXPECT_EQ(pixmoor_sauvola(own_stream, sent(page), &options, &result), PIXMOOR_BAD_INPUT);
  }
  pixmoor_device_info info{offsetof(pixmoor_device_info, name), 0, nullptr, "untouched", 0, 0, 0};
  ASSERT_EQ(pixmoor_device_describe(own_device, &info), PIXMOOR_OK);
  EXPECT_EQ(std::string(info.id) + info.name, device.info().id + "untouched");
}

// Programs that were built against the first release pass structs of these sizes.
static_assert(offsetof(pixmoor_stitch_options, user) == 56 && offsetof(pixmoor_stitch_options, lens) == 64);
static_assert(offsetof(pixmoor_sauvola_options, data_range) == 32);

TEST_P(FromC, AViewIsWrittenByTheTimeItIsReleased) {
  const Image source = random_image({31, 7, 3}, 1);
  const Image whole = flat_image({40, 7, 3}, 9);
  pixmoor_pixels part = pixels_of(whole);
  part.width = 31;
  pixmoor_array view = nullptr;
  ASSERT_EQ(pixmoor_array_view_host(own_device, &part, &view), PIXMOOR_OK);
  ASSERT_EQ(pixmoor_convert_colours(own_stream, sent(source), PIXMOOR_RGB, PIXMOOR_BGR, &view), PIXMOOR_OK);
  ASSERT_EQ(pixmoor_release(view), PIXMOOR_OK);
  const auto expected = [&](int x, int y, int channel) {
    return x < 31 ? element(source, x, y, 2 - channel) : 9;
  };
  EXPECT_EQ(max_difference(whole, make_image(whole.shape(), expected)), 0);

  const pixmoor_pixels bottom_up{whole.row(6), 31, 7, 3, PIXMOOR_U8, -120};
  ASSERT_EQ(pixmoor_array_download(own_stream, sent(source), &bottom_up), PIXMOOR_OK);
  EXPECT_EQ(element(whole, 30, 0, 1), element(source, 30, 6, 1));
  EXPECT_TRUE(fetched(sent(Image({0, 5}))).shape().empty());
}

TEST_P(FromC, FeaturesAndPanoramasAreThoseOfTheLibrary) {
  const std::vector<Photo> photos = render_views(paint_scene(1536, 1), sweep({241, 181, 240}, 2, 25));
  const std::array arrays{sent(photos[0].image), sent(photos[1].image)};
  pixmoor_features features = nullptr;
  ASSERT_EQ(pixmoor_sift(own_stream, arrays[0], nullptr, &features), PIXMOOR_OK);
  const std::vector<Keypoint> expected = sift(stream, upload(stream, photos[0].image)).keypoints(stream);
  std::array<pixmoor_keypoint, 3> few{};
  int count = 0;
  ASSERT_EQ(pixmoor_features_read(own_stream, kept(features), few.data(), 2, &count), PIXMOOR_OK);
  EXPECT_EQ(std::tuple(count, few[1].angle, few[2].size),
            std::tuple(std::ssize(expected), expected[1].angle, 0.0F));

  pixmoor_panoramas panoramas = nullptr;
  ASSERT_EQ(pixmoor_stitch_arrays(own_stream, arrays.data(), 2, nullptr, &panoramas), PIXMOOR_OK);
  pixmoor_array image = nullptr;
  EXPECT_EQ(pixmoor_panorama_image(panoramas, 1, &image), PIXMOOR_BAD_INPUT);
  ASSERT_EQ(pixmoor_panorama_image(kept(panoramas), 0, &image), PIXMOOR_OK);
  EXPECT_EQ(max_difference(fetched(kept(image)), to_host(stream, stitch(stream, photos).panoramas[0].image)),
            0);

  pixmoor_stitch_options options = PIXMOOR_STITCH_DEFAULTS;
  options.progress = [](const char*, double, void*) { return 1; };
  EXPECT_EQ(pixmoor_stitch_arrays(own_stream, arrays.data(), 2, &options, &panoramas), PIXMOOR_CANCELLED);
  options.progress = [](const char*, double, void*) -> int { throw 1; };
  EXPECT_EQ(pixmoor_stitch_arrays(own_stream, arrays.data(), 2, &options, &panoramas),
            PIXMOOR_INTERNAL_ERROR);
  const std::array apart{arrays[0], sent(random_image({99, 99}, 1))};
  EXPECT_EQ(pixmoor_stitch_arrays(own_stream, apart.data(), 2, nullptr, &panoramas), PIXMOOR_NO_ANSWER);
}

}  // namespace
}  // namespace pixmoor::testing
