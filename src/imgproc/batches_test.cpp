// Each picture of a batch must get what it gets alone. Other tests hold that to OpenCV's.
#include <array>
#include <functional>
#include <vector>

#include "pixmoor/batch.h"
#include "pixmoor/graph.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(ImageBatches);

constexpr int count = 3;

DeviceArray part(const DeviceArray& batch, int index) {
  return batch.region(0, index * batch.height() / count, batch.width(), batch.height() / count);
}

void expect_each(Stream& stream, const DeviceArray& batch, const std::function<DeviceArray(int)>& alone) {
  for (int i = 0; i < count; ++i)
    EXPECT_EQ(max_difference(to_host(stream, part(batch, i)), to_host(stream, alone(i))), 0)
        << "picture " << i;
}

TEST_P(ImageBatches, Resize) {
  const DeviceArray source = upload_padded(random_image({37, count * 23, 3}, 1));
  for (const Interpolation how :
       {Interpolation::nearest, Interpolation::linear, Interpolation::cubic, Interpolation::area}) {
    for (const Size size : {Size{11, 7}, Size{45, 33}}) {
      const DeviceArray target = padded_array({size.width, count * size.height, 3});
      resize_batch(stream, source, count, size, how, target);
      expect_each(stream, target, [&](int i) { return resize(stream, part(source, i), size, how); });
    }
  }
}

TEST_P(ImageBatches, ResizeByAreasThatTakeTwoPasses) {
  const DeviceArray source = upload_padded(random_image({401, count * 403, 1, ElementType::f32}, 1));
  expect_each(stream, resize_batch(stream, source, count, {2, 2}, Interpolation::area),
              [&](int i) { return resize(stream, part(source, i), {2, 2}, Interpolation::area); });
}

TEST_P(ImageBatches, WarpsTakeOneMatrixOrOneEach) {
  const DeviceArray source = upload_padded(random_image({37, count * 23, 3}, 2));
  const std::vector<std::array<double, 6>> affine{
      {1, 0, 2.5, 0, 1, -7}, {0.9, 0.3, -4, -0.3, 0.9, 11}, {0.4, 0, 9, 0, 0.4, 8}};
  const std::vector<std::array<double, 9>> homographies{
      {1, 0.1, 2, 0, 1, 5, 0.004, 0, 1}, {1, 0, 0, 0, 1, 0, 0, 0, 1}, {0.7, 0, 3, 0.2, 1, -6, 0, -0.01, 1}};
  const Size size{41, 29};
  // No picture may show its neighbour, whatever its border.
  for (const Border border : {Border::constant, Border::replicate, Border::reflect_101, Border::wrap}) {
    const Sampling sampling{Interpolation::cubic, border, {9, 8, 7}};
    for (const std::size_t given : {1, count}) {
      expect_each(
          stream, warp_affine_batch(stream, source, count, {affine.data(), given}, size, sampling),
          [&](int i) { return warp_affine(stream, part(source, i), affine[i % given], size, sampling); });
      expect_each(stream,
                  warp_perspective_batch(stream, source, count, {homographies.data(), given}, size, sampling),
                  [&](int i) {
                    return warp_perspective(stream, part(source, i), homographies[i % given], size, sampling);
                  });
    }
  }
}

TEST_P(ImageBatches, RemapTakesOneMapOrOneEach) {
  const DeviceArray source = upload_padded(random_image({37, count * 23, 1, ElementType::f32}, 3));
  const DeviceArray maps =
      upload_padded(make_image({19, count * 13, 2, ElementType::f32},
                               [](int x, int y, int c) { return (x * 7 + y * (3 + c)) % 45 - 3.25; }));
  expect_each(stream, remap_batch(stream, source, count, maps, count),
              [&](int i) { return remap(stream, part(source, i), part(maps, i)); });
  expect_each(stream, remap_batch(stream, source, count, part(maps, 1), 1),
              [&](int i) { return remap(stream, part(source, i), part(maps, 1)); });
}

TEST_P(ImageBatches, TensorsAreOnePicturesPlanesAfterAnothers) {
  for (const int channels : {1, 4}) {
    const DeviceArray source = upload_padded(random_image({37, count * 23, channels}, 4));
    const Normalisation how{{0.4F, 0.5F, 0.6F}, {0.2F, 0.3F, 0.4F}, true};
    const Graph<DeviceArray> graph(
        [&](Stream& on, Arrays arrays) { return to_tensor_batch(on, arrays[0], count, {15, 31}, how); });
    expect_each(stream, graph.run(stream, {source}),
                [&](int i) { return to_tensor(stream, part(source, i), {15, 31}, how); });
  }
}

TEST_P(ImageBatches, TakesNoPicturesAndNamesWhatDoesNotFit) {
  const DeviceArray none(stream, {5, 0, 3});
  EXPECT_EQ(resize_batch(stream, none, 0, {4, 4}).shape(), (Shape{4, 0, 3}));
  EXPECT_EQ(warp_affine_batch(stream, none, 0, {}, {4, 4}).shape(), (Shape{4, 0, 3}));
  EXPECT_EQ(to_tensor_batch(stream, none, 0, {4, 4}).shape(), (Shape{4, 0, 1, ElementType::f32}));
  const DeviceArray source(stream, {5, 9});
  const std::vector<std::array<double, 6>> matrices{{1, 0, 0, 0, 1, 0}, {1, 0, 0, 0, 1, 0}, {}};
  EXPECT_THAT([&] { resize_batch(stream, source, 2, {4, 4}); },
              throws<InputError>("9 rows, which are not 2"));
  EXPECT_THAT([&] { to_tensor_batch(stream, source, -1, {4, 4}); }, throws<InputError>("-1 pictures"));
  EXPECT_THAT([&] { warp_affine_batch(stream, source, 9, matrices, {4, 4}); },
              throws<InputError>("3 matrices for 9 pictures"));
  EXPECT_THAT([&] { warp_affine_batch(stream, source, 3, matrices, {4, 4}); },
              throws<InputError>("matrix 2 has no inverse"));
}

}  // namespace
}  // namespace pixmoor::testing
