#include "window/picture_route.h"

#include "pixmoor/error.h"
#include "pixmoor/interop.h"

namespace pixmoor::window {
namespace {

bool can_share(const Device& vulkan, const Device& other) try {
  allocate_shared(vulkan, other, {1, 1});
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

PictureRoute::PictureRoute(const Stream& compute_stream, const Stream& display_stream)
    : compute_stream_(compute_stream),
      display_stream_(display_stream),
      goes_through_host_(!is_direct() && !can_share(display_stream.device(), compute_stream.device())) {}

std::string PictureRoute::name() const {
  return is_direct() ? "direct" : goes_through_host_ ? "through the host" : "shared memory";
}

void PictureRoute::fit(SharedPicture& picture, int width, int height) {
  const Shape shape{width, height, 4};
  if (picture.drawn.shape() == shape) return;
  if (is_direct() || goes_through_host_) {
    picture.drawn = DeviceArray(compute_stream_, shape);
    picture.shown = goes_through_host_ ? DeviceArray::mapped(display_stream_.device(), shape) : picture.drawn;
  } else {
    const SharedArray both = allocate_shared(display_stream_.device(), compute_stream_.device(), shape);
    picture = {both.cuda, both.vulkan};
  }
}

void PictureRoute::deliver(const SharedPicture& picture) {
  if (!goes_through_host_) return;
  download(compute_stream_, picture.drawn, picture.shown.host_view());
  compute_stream_.synchronize();
}

}  // namespace pixmoor::window
