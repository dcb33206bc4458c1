#pragma once

#include "colour/recoding.h"
#include "video/network/model_session.h"

namespace pixmoor {

/// Letterboxes and normalises frames into a model's input, on the device.
class TensorMaker {
 public:
  /// Throws InputError if the input is not a picture, or disagrees with the options. The tensor starts blank.
  TensorMaker(Stream& stream, const ModelInput& input, const NetworkOptions& options);

  /// Allocates for frames of this format.
  void prepare(Stream& stream, const VideoFormat& format);
  /// Enqueues the work on a frame of the prepared format.
  void make(Stream& stream, const Frame& frame);

  const DeviceArray& tensor() const { return tensor_; }
  std::span<const std::int64_t> shape() const { return shape_; }
  Size size() const { return size_; }
  const Letterbox& letterbox() const { return letterbox_; }

 private:
  void clear_canvas(Stream& stream);
  void normalise(Stream& stream);

  bool is_planar_;
  int channels_;
  Size size_;
  std::vector<std::int64_t> shape_;
  Normalisation normalisation_;
  std::uint8_t padding_;
  Letterbox letterbox_;
  std::optional<FrameRecoder> tone_mapper_;  // for HDR, on which few models were trained
  DeviceArray rgb_;                          // the whole frame
  DeviceArray canvas_;                       // the frame between its bars, at the model's size
  DeviceArray recoloured_;                   // only for grey and BGR
  DeviceArray table_;                        // only for interleaved channels
  DeviceArray floats_;                       // the same as the tensor, if that is of f32
  DeviceArray tensor_;
};

}  // namespace pixmoor
