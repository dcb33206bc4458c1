#include "stitch/development/tone_map.h"

#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "stitch/development/tone_map.launch.h"

namespace pixmoor {
namespace {

template <class T>
void map_on_cpu(const Image& source, const Image& target, const kernels::ToneMap map, const float* numbers) {
  parallel_strips(map.height, 16, [&](int begin, int end) {
    const int next = map.channels / 3;
    for (int y = begin; y < end; ++y) {
      const std::uint16_t* in = source.row<std::uint16_t>(y);
      T* out = target.row<T>(y);
      for (int x = 0; x < map.width; ++x, in += map.channels) {
        const kernels::float4 colour = kernels::mapped_colour(
            map, numbers, static_cast<float>(x), static_cast<float>(y),
            {static_cast<float>(in[0]), static_cast<float>(in[next]), static_cast<float>(in[2 * next]), 0});
        for (const float value : {colour.x, colour.y, colour.z}) *out++ = static_cast<T>(value);
      }
    }
  });
}

}  // namespace

DeviceArray map_tones(Stream& stream, const DeviceArray& source, const PhotoToneMap& map, ElementType type) {
  kernels::ToneMap parameters = map.parameters;
  require_shape(source.shape(), {parameters.width, parameters.height, source.channels(), ElementType::u16},
                "the coded light");
  DeviceArray target(stream, {source.width(), source.height(), 3, type});
  if (target.shape().empty()) return target;
  require_indexable(target);
  parameters.channels = source.channels();
  parameters.pitch = element_pitch(source);
  parameters.white = white_of(type);
  if (is_cpu(stream)) {
    (type == ElementType::u8 ? map_on_cpu<std::uint8_t>
                             : map_on_cpu<std::uint16_t>)(on_cpu(stream, source), on_cpu(stream, target),
                                                          parameters, map.numbers.data());
    return target;
  }
  launch_over(stream, target.width(), target.height(),
              kernels::MapTones{type, source, Buffer<float>(stream, map.numbers),
                                Buffer<kernels::ToneMap>(stream, {&parameters, 1}), target});
  return target;
}

}  // namespace pixmoor
