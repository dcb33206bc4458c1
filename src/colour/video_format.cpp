// The memory layout of each pixel format, and the Y'CbCr matrices of ITU-R BT.601, BT.709 and BT.2020:
//   Y' = Kr R' + (1 - Kr - Kb) G' + Kb B',  Cb = (B' - Y') / (2 (1 - Kb)),  Cr = (R' - Y') / (2 (1 - Kr))
// At 8 bits, limited range stores 16 + 219 Y' and 128 + 224 C, as in ITU-T H.273.
#include "colour/video_format.h"

#include "base/fail.h"
#include "base/integer_math.h"
#include "pixmoor/imgproc.h"
#include "runtime/memory/packed_arrays.h"
#include "runtime/shape.h"

namespace pixmoor {
namespace {

/// Where one component's samples lie in a row of its plane. The offset and the stride count samples.
struct Place {
  int plane;
  int offset;
  int stride;
};

struct Traits {
  std::string_view name;
  std::array<Place, 3> places;
  int chroma_across = 1;  ///< The chroma subsampling factors, across and down.
  int chroma_down = 1;
  int bits = 8;
  int quantum = 1;
};

constexpr std::array<Place, 3> planar{{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}};
constexpr std::array<Place, 3> semi_planar{{{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}};

const Traits& traits_of(const VideoFormat& format) {
  static constexpr std::array<Traits, 13> all{{
      {"rgb", {{{0, 0, 3}, {0, 1, 3}, {0, 2, 3}}}},
      {"grey", {{{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}}},
      {"nv12", semi_planar, 2, 2},
      {"p010", semi_planar, 2, 2, 10, 64},
      {"i420", planar, 2, 2},
      {"i420_10", planar, 2, 2, 10},
      {"i422", planar, 2, 1},
      {"i422_10", planar, 2, 1, 10},
      {"i444", planar},
      {"i444_10", planar, 1, 1, 10},
      {"yuyv", {{{0, 0, 2}, {0, 1, 4}, {0, 3, 4}}}, 2, 1},
      {"bgr", {{{0, 2, 3}, {0, 1, 3}, {0, 0, 3}}}},
      {"uyvy", {{{0, 1, 2}, {0, 0, 4}, {0, 2, 4}}}, 2, 1},
  }};
  const auto index = static_cast<std::size_t>(format.pixels);
  if (index >= all.size()) fail<InputError>("{} is no pixel format", index);
  return all[index];
}

int largest_of(const Traits& traits) { return ((1 << traits.bits) - 1) * traits.quantum; }

kernels::Component component_of(const VideoFormat& format, int index, std::size_t start, std::size_t pitch) {
  const Traits& traits = traits_of(format);
  const int bytes = traits.bits > 8 ? 2 : 1;
  const int across = index > 0 ? traits.chroma_across : 1;
  const int down = index > 0 ? traits.chroma_down : 1;
  return {static_cast<int>(start) + traits.places[index].offset * bytes,
          traits.places[index].stride * bytes,
          checked_count(static_cast<std::int64_t>(pitch * format.height), "the frame") /
              std::max(1, format.height),
          bytes - 1,
          divide_up(format.width, across),
          divide_up(format.height, down),
          1 / static_cast<float>(across),
          1 / static_cast<float>(down),
          across > 1 && format.siting == ChromaSiting::centre ? -0.25F : 0,
          down > 1 && format.siting != ChromaSiting::top_left ? -0.25F : 0};
}

template <class Locate>
kernels::FrameView make_view(const VideoFormat& format, const Affine& colour, const Locate& start_and_pitch) {
  const Traits& traits = traits_of(format);
  kernels::FrameView view{{}, {}, is_rgb(format.pixels) ? 1 : 0, traits.quantum, largest_of(traits)};
  for (int i = 0; i < 3; ++i) {
    const auto [start, pitch] = start_and_pitch(traits.places[i].plane);
    view.components[i] = component_of(format, i, start, pitch);
    for (int k = 0; k < 3; ++k) view.colour[4 * i + k] = static_cast<float>(colour.matrix.values[3 * i + k]);
    view.colour[4 * i + 3] =
        static_cast<float>(std::array{colour.shift.x, colour.shift.y, colour.shift.z}[i]);
  }
  return view;
}

}  // namespace

Shape VideoFormat::plane(int index) const {
  const Traits& traits = traits_of(*this);
  const auto first = std::ranges::find(traits.places, index, &Place::plane);
  if (first == traits.places.end()) return {};
  return {index > 0 ? divide_up(width, traits.chroma_across) : width,
          index > 0 ? divide_up(height, traits.chroma_down) : height, first->stride,
          traits.bits > 8 ? ElementType::u16 : ElementType::u8};
}

std::string describe(const VideoFormat& format) {
  return fmt::format("{}x{} {}", format.width, format.height, traits_of(format).name);
}

void require_format(const VideoFormat& format, std::string_view what) {
  constexpr std::int64_t max_pixels = 1 << 28;
  if (format.width < 0 || format.height < 0 || std::int64_t{format.width} * format.height > max_pixels)
    fail<InputError>("{} is {}; a frame has up to {} megapixels", what, describe(format),
                     max_pixels / 1000000);
  if (is_packed_422(format.pixels) && format.width % 2 != 0)
    fail<InputError>("{} is {}, but that format has an even width", what, describe(format));
  if (!(format.pixel_aspect >= 1.0 / 16 && format.pixel_aspect <= 16))
    fail<InputError>("{} has a pixel aspect ratio of {:g}; expected 1/16 to 16", what, format.pixel_aspect);
}

template <class Plane>
void require_frame(const BasicFrame<Plane>& frame, std::string_view what) {
  require_format(frame.format, what);
  for (int i = 0; i < 3; ++i) {
    const Shape expected = frame.format.plane(i);
    if (!expected.empty() && frame.planes[i].shape() != expected)
      require_shape(frame.planes[i].shape(), expected, fmt::format("plane {} of {}", i, what));
  }
}
template void require_frame(const Frame&, std::string_view);
template void require_frame(const HostFrame&, std::string_view);

int display_width(const VideoFormat& format) {
  constexpr double widest = 1 << 30;
  const double width = std::fmin(std::round(format.width * format.pixel_aspect), widest);
  return static_cast<int>(std::fmax(width, std::min(format.width, 1)));
}

DeviceArray as_displayed(Stream& stream, const DeviceArray& picture, const VideoFormat& format, int width) {
  const Size size{width, format.height};
  DeviceArray scaled = picture;
  if (width != format.width)
    scaled = resize(stream, picture, size, width < format.width ? Interpolation::area : Interpolation::cubic);
  if (!format.mirrored) return scaled;
  return warp_affine(stream, scaled, {-1, 0, width - 1.0, 0, 1, 0}, size, {Interpolation::nearest});
}

std::size_t packed_offset(const VideoFormat& format, int plane) {
  std::size_t offset = 0;
  for (int i = 0; i < plane; ++i) offset += packed_bytes(format.plane(i));
  return offset;
}

Frame frame_over(const DeviceArray& bytes, const VideoFormat& format) {
  Frame frame{format};
  for (int i = 0; i < 3; ++i)
    frame.planes[i] = array_within(bytes, packed_offset(format, i), format.plane(i));
  return frame;
}

HostFrame frame_over(const Image& bytes, const VideoFormat& format) {
  HostFrame frame{format};
  const auto owner = std::make_shared<Image>(bytes);
  for (int i = 0; i < 3; ++i)
    frame.planes[i] = Image::wrap(bytes.row(0) + packed_offset(format, i), format.plane(i), 0, owner);
  return frame;
}

void copy_frame(Stream& stream, const Frame& source, const Frame& target) {
  // Returns the whole frame as one array, or an empty one unless its planes follow each other in one
  // allocation.
  const auto packed = [](const Frame& frame) {
    const DeviceBytes first = bytes_of(frame.planes[0]);
    for (int i = 0; i < 3 && !frame.planes[i].shape().empty(); ++i) {
      const DeviceBytes plane = bytes_of(frame.planes[i]);
      if (plane.block != first.block || plane.offset != first.offset + packed_offset(frame.format, i) ||
          frame.planes[i].pitch() != frame.planes[i].shape().row_bytes())
        return DeviceArray();
    }
    return array_within(frame.planes[0], 0, packed_shape(frame.format));
  };
  const DeviceArray from = packed(source);
  const DeviceArray to = packed(target);
  if (!from.shape().empty() && !to.shape().empty()) {
    copy(stream, from, to);
    return;
  }
  for (int i = 0; i < 3 && !target.planes[i].shape().empty(); ++i)
    copy(stream, source.planes[i], target.planes[i]);
}

Frame allocate_frame(Stream& stream, const VideoFormat& format, std::source_location where) {
  require_format(format, "the frame");
  return frame_over(DeviceArray(stream, packed_shape(format), 0, where), format);
}

Affine Affine::inverse() const {
  const double factor = 1 / matrix.determinant();
  const Matrix3 inverted = scaling(factor, factor, factor).matrix * matrix.adjugate();
  return {inverted, inverted * shift * -1};
}

Affine rgb_to_samples(const VideoFormat& format) {
  const Traits& traits = traits_of(format);
  const double white = largest_of(traits);
  if (is_rgb(format.pixels)) return scaling(white, white, white);
  const ColourMatrix matrix = format.chosen_matrix();
  const double red = matrix == ColourMatrix::bt601 ? 0.299 : matrix == ColourMatrix::bt709 ? 0.2126 : 0.2627;
  const double blue = matrix == ColourMatrix::bt601 ? 0.114 : matrix == ColourMatrix::bt709 ? 0.0722 : 0.0593;
  const Vector3 luma{red, 1 - red - blue, blue};
  const double level = (1 << (traits.bits - 8)) * traits.quantum;
  const bool is_full = format.range == ColourRange::full;
  const double chroma = is_full ? white : 224 * level;
  return {Matrix3::from_rows(luma * (is_full ? white : 219 * level),
                             (Vector3{0, 0, 1} + luma * -1) * (chroma / 2 / (1 - blue)),
                             (Vector3{1, 0, 0} + luma * -1) * (chroma / 2 / (1 - red))),
          {is_full ? 0 : 16 * level, 128 * level, 128 * level}};
}

Affine samples_to_rgb(const VideoFormat& format) {
  const Affine to_rgb = rgb_to_samples(format).inverse();
  return format.pixels == PixelFormat::grey ? to_rgb.after({scaling(1, 0, 0).matrix, {0, 128, 128}}) : to_rgb;
}

int bit_depth(PixelFormat pixels) { return traits_of({.pixels = pixels}).bits; }

bool have_same_samples(const VideoFormat& one, const VideoFormat& other) {
  const auto samples = [](const VideoFormat& format) {
    const Traits& traits = traits_of(format);
    return std::tuple(is_rgb(format.pixels), format.pixels == PixelFormat::grey, format.chosen_matrix(),
                      traits.chroma_across, traits.chroma_down, format.siting);
  };
  return samples(one) == samples(other);
}

int plane_of(const VideoFormat& format, int component) { return traits_of(format).places[component].plane; }

kernels::FrameView view_of(const Frame& frame, const Affine& colour) {
  return make_view(frame.format, colour,
                   [&](int plane) { return std::pair(std::size_t{0}, frame.planes[plane].pitch()); });
}

kernels::FrameView packed_view(const VideoFormat& format, int start, const Affine& colour) {
  return make_view(format, colour, [&](int plane) {
    return std::pair(start + packed_offset(format, plane), format.plane(plane).row_bytes());
  });
}

}  // namespace pixmoor
