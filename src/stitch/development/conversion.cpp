#include "stitch/development/conversion.h"

#include "base/parallel.h"
#include "imgproc/arguments.h"
#include "stitch/development/conversion.launch.h"
#include "stitch/development/conversion.shared.h"

namespace pixmoor {
namespace {

template <class From, class To>
void convert_on_cpu(const Image& source, const Image& target, const kernels::Conversion conversion,
                    const float* tables) {
  parallel_strips(source.height(), 16, [&](int begin, int end) {
    const int next = conversion.channels / 3;
    for (int y = begin; y < end; ++y) {
      const From* in = source.row<From>(y);
      To* out = target.row<To>(y);
      for (int x = 0; x < conversion.width; ++x, in += conversion.channels) {
        const kernels::float4 colour = kernels::converted_colour(
            conversion, tables,
            {static_cast<float>(in[0]), static_cast<float>(in[next]), static_cast<float>(in[2 * next]), 0});
        for (const float value : {colour.x, colour.y, colour.z}) *out++ = static_cast<To>(value);
      }
    }
  });
}

}  // namespace

DeviceArray convert_space(Stream& stream, const DeviceArray& source, double white, const ColourSpace& from,
                          const ColourSpace& to, ElementType type) {
  DeviceArray target(stream, {source.width(), source.height(), 3, type});
  if (target.shape().empty()) return target;
  require_indexable(target);
  kernels::Conversion conversion{{},
                                 static_cast<float>(1 / white),
                                 white_of(type),
                                 source.width(),
                                 source.height(),
                                 source.channels(),
                                 element_pitch(source)};
  // Grey stays grey in any space, and rounding in a profile must not tint it.
  const Matrix3 matrix =
      source.channels() == 1 || have_like_primaries(from, to) ? Matrix3() : inverse(to.to_xyz) * from.to_xyz;
  for (int i = 0; i < 9; ++i)
    conversion.matrix[i] = static_cast<float>(matrix.values[i] / to.to_light[1].white());
  std::vector<float> tables;
  for (const Curve& curve :
       {from.to_light[0], from.to_light[1], from.to_light[2], to.to_light[1].inverse(kernels::light_root)})
    tables.insert(tables.end(), curve.table.begin(), curve.table.end());
  if (is_cpu(stream)) {
    using kernels::u16, kernels::u8;
    const bool is_wide = source.shape().type == ElementType::u16;
    const auto convert = type == ElementType::u16
                             ? (is_wide ? convert_on_cpu<u16, u16> : convert_on_cpu<u8, u16>)
                             : (is_wide ? convert_on_cpu<u16, u8> : convert_on_cpu<u8, u8>);
    convert(on_cpu(stream, source), on_cpu(stream, target), conversion, tables.data());
    return target;
  }
  launch_over(stream, target.width(), target.height(),
              kernels::ConvertSpace{source.shape().type, type, source, Buffer<float>(stream, tables),
                                    Buffer<kernels::Conversion>(stream, {&conversion, 1}), target});
  return target;
}

}  // namespace pixmoor
