// Motion-adaptive deinterlacing, in the manner of FFmpeg's yadif but with no edge-directed interpolation and
// no look-ahead. Each pixel of the second field becomes
//   clamp(spatial, temporal - change, temporal + change)
// where `spatial` is the mean of the lines above and below, `temporal` is the pixel's mean over this frame
// and the previous one, and `change` is how much the pixel or those lines differ between the two frames.
#include "io/video/deinterlacer.h"

#include <algorithm>
#include <cstring>

#include "base/parallel.h"
#include "colour/video_format.h"
#include "runtime/memory/packed_arrays.h"

namespace pixmoor {
namespace {

/// A line of the second field, with the lines of the first field above and below it.
template <class Sample>
struct Lines {
  const Sample* above;
  const Sample* own;
  const Sample* below;

  // At an edge, the one neighbour counts twice.
  Lines(const Image& plane, int y)
      : above(reinterpret_cast<const Sample*>(plane.row(y > 0 ? y - 1 : y + 1))),
        own(reinterpret_cast<const Sample*>(plane.row(y))),
        below(reinterpret_cast<const Sample*>(plane.row(y + 1 < plane.height() ? y + 1 : y - 1))) {}
};

// Interpolates one line of the second field. In time, the kept field lies between the second fields of the
// previous frame and of this one, so their mean is the temporal prediction. With no previous frame, the
// spatial prediction is used alone.
template <class Sample>
void interpolate_line(const Image& plane, const Image* previous, int y, const Image& result) {
  const Lines<Sample> now(plane, y);
  const Lines<Sample> before(previous != nullptr ? *previous : plane, y);
  const int least_change = previous != nullptr ? 0 : std::numeric_limits<Sample>::max();
  auto* __restrict out = reinterpret_cast<Sample*>(result.row(y));
  const int count = plane.width() * plane.channels();
  for (int x = 0; x < count; ++x) {
    const int spatial = (now.above[x] + now.below[x] + 1) / 2;
    const int temporal = (now.own[x] + before.own[x] + 1) / 2;
    const int beside =
        (std::abs(now.above[x] - before.above[x]) + std::abs(now.below[x] - before.below[x])) / 2;
    const int change = std::max({std::abs(now.own[x] - before.own[x]), beside, least_change});
    out[x] = static_cast<Sample>(std::clamp(spatial, temporal - change, temporal + change));
  }
}

}  // namespace

Deinterlacer::Deinterlacer(const VideoFormat& format)
    : previous_(frame_over(Image(packed_shape(format)), format)),
      result_(frame_over(Image(packed_shape(format)), format)) {}

DecodedFrame Deinterlacer::run(const DecodedFrame& frame) {
  constexpr int rows_per_task = 64;
  const int kept = frame.scan == Scan::top_field_first ? 0 : 1;
  DecodedFrame progressive{.time = frame.time};
  for (int i = 0; i < 3 && !result_.format.plane(i).empty(); ++i) {
    const Image& result = result_.planes[i];
    const Image plane = Image::wrap(frame.planes[i], result.shape(), frame.pitches[i]);
    const Image* previous = has_previous_ ? &previous_.planes[i] : nullptr;
    const auto make = plane.shape().type == ElementType::u8 ? interpolate_line<std::uint8_t>
                                                            : interpolate_line<std::uint16_t>;
    parallel_strips(plane.height(), rows_per_task, [&](int begin, int end) {
      for (int y = begin; y < end; ++y) {
        if (y % 2 == kept || plane.height() == 1) {
          std::memcpy(result.row(y), plane.row(y), plane.shape().row_bytes());
        } else {
          make(plane, previous, y, result);
        }
      }
    });
    copy_pixels(plane, previous_.planes[i]);
    progressive.planes[i] = result.row(0);
    progressive.pitches[i] = result.pitch();
  }
  has_previous_ = true;
  return progressive;
}

}  // namespace pixmoor
