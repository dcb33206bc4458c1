#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <source_location>

#include "pixmoor/export.h"

namespace pixmoor {

/// f16 is IEEE half precision, for networks.
enum class ElementType : std::uint8_t { u8, u16, i32, f32, i16, f16 };

constexpr std::size_t element_bytes(ElementType type) {
  return type == ElementType::u8 ? 1 : type == ElementType::i32 || type == ElementType::f32 ? 4 : 2;
}

/// The size and pixel form of an image. Channels are interleaved: grey, RGB or RGBA.
struct Shape {
  int width = 0;
  int height = 0;
  int channels = 1;
  ElementType type = ElementType::u8;

  bool empty() const { return width == 0 || height == 0; }
  std::size_t pixel_bytes() const { return static_cast<std::size_t>(channels) * element_bytes(type); }
  std::size_t row_bytes() const { return static_cast<std::size_t>(width) * pixel_bytes(); }
  bool operator==(const Shape&) const = default;
};

/// Pixels in host memory. Copies of an Image share them.
class PIXMOOR_API Image {
 public:
  Image() = default;
  /// Allocates packed rows, uninitialised. Guarded memory names `where` in its reports.
  explicit Image(const Shape& shape, std::source_location where = std::source_location::current());
  /// Views the caller's memory, which must outlive every use unless `owner` keeps it alive. A pitch of 0
  /// means packed rows.
  static Image wrap(void* pixels, const Shape& shape, std::size_t pitch = 0,
                    const std::shared_ptr<const void>& owner = {});

  const Shape& shape() const { return shape_; }
  int width() const { return shape_.width; }
  int height() const { return shape_.height; }
  int channels() const { return shape_.channels; }
  /// Bytes from one row to the next.
  std::size_t pitch() const { return pitch_; }
  /// False for wrapped memory that has no owner.
  bool keeps_pixels_alive() const { return pixels_.use_count() > 0; }

  template <class T = std::uint8_t>
  T* row(int y) const {
    return reinterpret_cast<T*>(pixels_.get() + static_cast<std::size_t>(y) * pitch_);
  }

 private:
  std::shared_ptr<std::byte> pixels_;
  Shape shape_;
  std::size_t pitch_ = 0;
};

}  // namespace pixmoor
