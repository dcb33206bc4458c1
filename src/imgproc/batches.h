// What operators share for a batch, whose `count` pictures lie one below another in one array.
#pragma once

#include <string_view>

#include "base/fail.h"
#include "base/integer_math.h"
#include "base/parallel.h"
#include "imgproc/pixels.shared.h"
#include "io/image/pixel_forms.h"
#include "pixmoor/device_array.h"
#include "runtime/backend.h"

namespace pixmoor {

/// Returns the height of one picture. Throws InputError, naming the array, if it cannot hold that many.
inline int picture_height(const DeviceArray& batch, int count, std::string_view name) {
  if (count < 0 || count > backend::max_groups)
    fail<InputError>("{} has {} pictures; expected 0 to {}", name, count, backend::max_groups);
  const int height = count > 0 ? batch.height() / count : 0;
  if (height * count != batch.height())
    fail<InputError>("{} has {} rows, which are not {} pictures of one height", name, batch.height(), count);
  return height;
}

inline int batch_height(int height, int count) {
  return checked_count(std::int64_t{height} * count, "the result");
}

/// Describes one picture to a kernel. Its workgroups find their own by GROUP_Z.
inline kernels::Pixels one_of(kernels::Pixels batch, int count) {
  return {batch.width, batch.height / count, batch.pitch};
}

inline Image picture_in(const Image& batch, int index, int count) {
  const int height = batch.height() / count;
  return rows_of(batch, index * height, height);
}

/// Calls `work(index, picture, result)` for each picture of a batch on the host, on all cores.
template <class Work>
void for_each_picture(const Image& source, const Image& target, int count, const Work& work) {
  parallel_for(count, [&](int i) { work(i, picture_in(source, i, count), picture_in(target, i, count)); });
}

}  // namespace pixmoor
