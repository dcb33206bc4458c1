#include "imgproc/arguments.h"

namespace pixmoor {

void require_image(const DeviceArray& array, std::string_view name) {
  const Shape& shape = array.shape();
  if (shape.channels > 4 || !(is_picture_type(shape.type) || shape.type == ElementType::i16)) {
    fail<InputError>("{} is {}; expected 1 to 4 channels of u8, u16, i16 or f32", name, describe(shape));
  }
}

void require_within(double value, double low, double high, std::string_view name) {
  if (!(value >= low && value <= high))
    fail<InputError>("{} is {}; expected {} to {}", name, value, low, high);
}

void require_size(Size size, int least, int most, std::string_view name) {
  if (std::min(size.width, size.height) < least || std::max(size.width, size.height) > most) {
    fail<InputError>("{} is {}x{}; expected sides of {} to {}", name, size.width, size.height, least, most);
  }
}

DeviceArray make_target(Stream& stream, const DeviceArray& target, const Shape& shape,
                        std::initializer_list<DeviceArray> inputs) {
  if (!is_absent(target)) require_target(target, shape, "target");
  for (const DeviceArray& input : inputs) {
    require_indexable(input);
    if (overlap(input, target)) fail<InputError>("target overlaps an input");
  }
  DeviceArray result = is_absent(target) ? DeviceArray(stream, shape) : target;
  require_indexable(result);
  return result;
}

kernels::Limits limits_of(ElementType type) {
  // In the order of ElementType. The float below 2^31 stands for the largest i32.
  constexpr std::array<kernels::Limits, 6> limits{
      {{0, 255}, {0, 65535}, {-0x1p31F, 0x1p31F - 128}, {-3.4e38F, 3.4e38F}, {-32768, 32767}, {0, 0}}};
  return limits.at(static_cast<std::size_t>(type));
}

}  // namespace pixmoor
