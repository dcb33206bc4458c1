// Moves pixels of 1 to 4 interleaved channels to and from one vector of floats for each channel. Highway
// includes this once for each instruction set.
#if defined(PIXMOOR_PIXEL_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXMOOR_PIXEL_VECTORS
#undef PIXMOOR_PIXEL_VECTORS
#else
#define PIXMOOR_PIXEL_VECTORS
#endif

#include <hwy/highway.h>

#include <array>

HWY_BEFORE_NAMESPACE();
namespace pixmoor::HWY_NAMESPACE::pixel_vectors {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));
using Floats = decltype(hn::Zero(floats));

struct Channels {
  Floats x;
  Floats y;
  Floats z;
  Floats w;
};

HWY_INLINE Floats all(float value) { return hn::Set(floats, value); }

/// The channels that the pixels lack keep their values.
HWY_INLINE void load_channels(const float* pixels, int channels, Channels& c) {
  if (channels == 1) c.x = hn::LoadU(floats, pixels);
  if (channels == 2) hn::LoadInterleaved2(floats, pixels, c.x, c.y);
  if (channels == 3) hn::LoadInterleaved3(floats, pixels, c.x, c.y, c.z);
  if (channels == 4) hn::LoadInterleaved4(floats, pixels, c.x, c.y, c.z, c.w);
}

HWY_INLINE void store_channels(const Channels& c, int channels, float* pixels) {
  if (channels == 1) hn::StoreU(c.x, floats, pixels);
  if (channels == 2) hn::StoreInterleaved2(c.x, c.y, floats, pixels);
  if (channels == 3) hn::StoreInterleaved3(c.x, c.y, c.z, floats, pixels);
  if (channels == 4) hn::StoreInterleaved4(c.x, c.y, c.z, c.w, floats, pixels);
}

}  // namespace pixmoor::HWY_NAMESPACE::pixel_vectors
HWY_AFTER_NAMESPACE();

#endif
