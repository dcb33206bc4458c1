// Video frames as Python holds them, and as arguments of a call.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "base/fail.h"
#include "call.h"
#include "colour/video_format.h"

namespace pixmoor::python {

/// A video frame whose planes stay in the library that made them until a call uses the frame.
struct PythonFrame {
  VideoFormat format;
  nb::tuple planes;
  double time = 0;
  std::vector<double> camera_times{};
  double arrival = 0;
};

int plane_count(const VideoFormat& format);
PythonFrame frame_to_python(const Frame& frame, const Device& device);

/// Returns an array that stays valid after the call, by copying one that another library owns.
inline DeviceArray kept_on(Stream& stream, Operand& array) {
  const DeviceArray& pixels = array.on(stream);
  return array.is_own() || array.is_copy() ? pixels : copy(stream, pixels);
}

class FrameOperand {
 public:
  FrameOperand(Call& call, const PythonFrame& frame, bool is_written = false)
      : format_(frame.format),
        time_(frame.time),
        is_packed_(static_cast<int>(frame.planes.size()) < plane_count(format_)) {
    for (const nb::handle plane : frame.planes)
      call.add(planes_.emplace_back(plane, is_packed_ ? Form::flat : Form::image, "a plane", is_written));
  }

  bool is_on_host() const { return std::ranges::all_of(planes_, &Operand::is_on_host); }
  Frame on(Stream& stream) {
    return assemble<DeviceArray>([&](Operand& plane) { return plane.on(stream); });
  }
  HostFrame on_host() {
    return assemble<Image>([](Operand& plane) { return plane.on_host(); });
  }
  /// As kept_on(), for each plane.
  Frame kept(Stream& stream) {
    return assemble<DeviceArray>([&](Operand& plane) { return kept_on(stream, plane); });
  }

 private:
  template <class Plane, class Take>
  BasicFrame<Plane> assemble(const Take& take) {
    BasicFrame<Plane> frame{format_};
    for (std::size_t i = 0; i < planes_.size(); ++i) frame.planes[i] = take(planes_[i]);
    if (is_packed_) {
      require_format(format_, "the frame");
      const std::size_t bytes = frame.planes[0].shape().row_bytes();
      if (bytes != packed_shape(format_).row_bytes())
        fail<InputError>("the frame has {} bytes; {} takes {}", bytes, describe(format_),
                         packed_shape(format_).row_bytes());
      frame = frame_over(frame.planes[0], format_);
    }
    frame.time = time_;
    return frame;
  }

  VideoFormat format_;
  double time_;
  bool is_packed_;
  std::deque<Operand> planes_;
};

}  // namespace pixmoor::python
