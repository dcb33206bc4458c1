// Conversion between grey, RGB, BGR (both with or without alpha), YCrCb and HSV, always by way of RGB. Grey
// and YCrCb use the full-range luma of ITU-R BT.601. As in OpenCV, hue runs to 180 in 8 bits, and else to
// 360.
#include "imgproc/colour_spaces.h"

#include "imgproc/arguments.h"
#include "imgproc/colour_spaces.launch.h"

namespace pixmoor {
namespace {

int channels_of(Colours colours) {
  return colours == Colours::grey ? 1 : colours == Colours::rgba || colours == Colours::bgra ? 4 : 3;
}

}  // namespace

DeviceArray convert_colours(Stream& stream, const DeviceArray& source, Colours from, Colours to,
                            const DeviceArray& target) {
  const auto [width, height, channels, type] = source.shape();
  require_picture(source.shape(), "source");
  require_shape(source.shape(), {width, height, channels_of(from), type}, "source");
  DeviceArray result = make_target(stream, target, {width, height, channels_of(to), type}, {source});
  const float white = white_of(type);
  const kernels::ColourChange change{static_cast<int>(from),
                                     static_cast<int>(to),
                                     channels,
                                     result.channels(),
                                     white,
                                     white > 1 ? (white + 1) / 2 : 0.5F,
                                     type == ElementType::u8 ? 180.0F : 360.0F};
  if (from == to) {
    copy(stream, source, result);
  } else if (is_cpu(stream)) {
    change_colours_cpu(on_cpu(stream, source), change, on_cpu(stream, result));
  } else {
    launch_over(stream, width, height,
                kernels::ChangeColours{type, source, result, pixels_of(result), element_pitch(source),
                                       limits_of(type), change});
  }
  return result;
}

}  // namespace pixmoor
