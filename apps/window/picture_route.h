#pragma once

#include <string>

#include "pixmoor/device_array.h"

namespace pixmoor::window {

/// One RGBA picture, as the compute device writes it and as the window's device reads it.
struct SharedPicture {
  DeviceArray drawn;
  DeviceArray shown;
};

/// How pictures get from the device that computes them to the one that draws the window.
class PictureRoute {
 public:
  PictureRoute(const Stream& compute_stream, const Stream& display_stream);

  std::string name() const;
  /// Allocates the picture anew unless it has that size.
  void fit(SharedPicture& picture, int width, int height);
  /// Call it once the work that draws the picture is enqueued.
  void deliver(const SharedPicture& picture);

 private:
  bool is_direct() const { return compute_stream_.device() == display_stream_.device(); }

  Stream compute_stream_;
  Stream display_stream_;
  bool goes_through_host_ = false;
};

}  // namespace pixmoor::window
