// What the tests of the C API share.
#pragma once

#include <string_view>
#include <vector>

#include "pixmoor/c_api.h"
#include "testing/devices.h"
#include "testing/images.h"

#define EXPECT_C_OK(call) EXPECT_EQ(call, PIXMOOR_OK) << pixmoor_last_error()

namespace pixmoor::testing {

/// Whether a call was refused as bad input, with that text in its message.
inline ::testing::AssertionResult refused(pixmoor_status status, std::string_view text) {
  const std::string_view message = pixmoor_last_error();
  return ::testing::AssertionResult(status == PIXMOOR_BAD_INPUT &&
                                    message.find(text) != std::string_view::npos)
         << status << ": " << message;
}

template <class Info>
Info sized() {
  Info info{};
  info.size = sizeof info;
  return info;
}

inline pixmoor_pixels pixels_of(const Image& image) {
  return {image.row(0),
          image.width(),
          image.height(),
          image.channels(),
          static_cast<int>(image.shape().type),
          static_cast<std::int64_t>(image.pitch())};
}

/// A fixture that releases the handles which a test has created.
class FromC : public DeviceTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(pixmoor_device_open(GetParam().c_str(), &own_device), PIXMOOR_OK);
    ASSERT_EQ(pixmoor_stream_create(kept(own_device), &own_stream), PIXMOOR_OK);
    kept(own_stream);
  }
  void TearDown() override {
    for (void* handle : handles_) EXPECT_EQ(pixmoor_release(handle), PIXMOOR_OK);
  }

  template <class Handle>
  Handle kept(Handle handle) {
    handles_.push_back(handle);
    return handle;
  }
  pixmoor_array sent(const Image& image) {
    const pixmoor_pixels pixels = pixels_of(image);
    pixmoor_array array = nullptr;
    EXPECT_EQ(pixmoor_array_upload(own_stream, &pixels, &array), PIXMOOR_OK) << pixmoor_last_error();
    return kept(array);
  }
  Image fetched(pixmoor_array array) {
    pixmoor_pixels pixels{};
    EXPECT_EQ(pixmoor_array_describe(array, &pixels), PIXMOOR_OK);
    Image image({pixels.width, pixels.height, pixels.channels, static_cast<ElementType>(pixels.type)});
    pixels = pixels_of(image);
    EXPECT_EQ(pixmoor_array_download(own_stream, array, &pixels), PIXMOOR_OK);
    return image;
  }
  /// The picture that an operator makes, given all its arguments but the stream and the result.
  template <class Operator, class... Arguments>
  Image result_of(Operator run, Arguments... arguments) {
    pixmoor_array result = nullptr;
    EXPECT_C_OK(run(own_stream, arguments..., &result));
    return fetched(kept(result));
  }
  /// The handle that a function makes, given all its other arguments.
  template <class Handle, class Function, class... Arguments>
  Handle made(Function make, Arguments... arguments) {
    Handle handle = nullptr;
    EXPECT_C_OK(make(arguments..., &handle));
    return kept(handle);
  }
  /// The list that a function reads, given the arguments before it.
  template <class Item, class Function, class... Arguments>
  std::vector<Item> listed(Function read, Arguments... arguments) {
    int count = 0;
    EXPECT_C_OK(read(arguments..., nullptr, 0, &count));
    std::vector<Item> list(count);
    EXPECT_C_OK(read(arguments..., list.data(), count, &count));
    return list;
  }
  ::testing::AssertionResult same(const Image& found, const DeviceArray& expected) {
    const double difference = max_difference(found, to_host(stream, expected));
    return ::testing::AssertionResult(difference == 0) << "they differ by " << difference;
  }

  pixmoor_device own_device = nullptr;
  pixmoor_stream own_stream = nullptr;

 private:
  std::vector<void*> handles_;
};

}  // namespace pixmoor::testing
