// Converts host images of u8, u16, f16 or f32 to the orientation, channels and depth that the rest of pixmoor
// takes.
#pragma once

#include "pixmoor/image_file.h"
#include "runtime/host_prelude.h"

namespace pixmoor {

constexpr bool is_float(ElementType type) { return type == ElementType::f16 || type == ElementType::f32; }

/// An element of f16, which converts to and from float.
class HalfSample {
 public:
  HalfSample(float value = 0) : bits_(kernels::to_half(value)) {}
  operator float() const { return kernels::from_half(bits_); }

 private:
  std::uint16_t bits_;
};

/// Calls `visit` with a zero of a picture's element type.
template <class Visit>
void with_sample_type(ElementType type, const Visit& visit) {
  if (type == ElementType::f32) return visit(0.0F);
  if (type == ElementType::f16) return visit(HalfSample());
  return type == ElementType::u16 ? visit(std::uint16_t{}) : visit(std::uint8_t{});
}

/// Undoes an EXIF orientation by addressing: pixel (x, y) of the upright image is at byte corner + x * step_x
/// + y * step_y of the stored one.
struct UprightWalk {
  Shape shape;
  std::ptrdiff_t corner;
  std::ptrdiff_t step_x;
  std::ptrdiff_t step_y;
};
UprightWalk walk_upright(const Shape& stored, std::size_t pitch, int orientation);

/// Turns and mirrors pixels as an EXIF orientation asks.
Image make_upright(const Image& stored, int orientation);

/// The first `channels` of each pixel, as `type`. The image itself if it is that already. White is 1 in
/// floats, and no curve is applied.
Image converted(const Image& image, int channels, ElementType type);

/// Converts CMYK, in which 0 means no ink, to RGB without a colour profile. JPEG files from Adobe's programs
/// store the inks `inverted`.
Image subtract_inks(const Image& inks, bool inverted);

/// 255 where any of the channels from `first` to before `end` is not 0, else 0.
Image mask_from(const Image& image, int first, int end);

/// Removes the photo's alpha channel and merges it into the mask. A mask that hides nothing is dropped.
void move_alpha_to_mask(Photo& photo);

/// Replaces infinities in a photo of floats by the largest finite magnitude, and masks the pixels that are
/// not a number, so that neither spreads through filters. It changes the pixels in place.
void replace_non_finite(Photo& photo);

/// A view of some rows.
inline Image rows_of(const Image& image, int first, int count) {
  return Image::wrap(image.row(first), {image.width(), count, image.channels(), image.shape().type},
                     image.pitch());
}

}  // namespace pixmoor
