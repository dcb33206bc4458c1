#include "video/network/tensor_maker.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "colour/colour_codes.h"
#include "colour/video_format.h"
#include "imgproc/arguments.h"

namespace pixmoor {
namespace {

bool counts_channels(std::int64_t length) { return length == 1 || length == 3; }

// Channels come first in PyTorch's models, and last in TensorFlow's.
bool has_planes(std::span<const std::int64_t> shape) {
  const bool is_picture = shape.size() == 3 || (shape.size() == 4 && shape[0] <= 1);
  if (is_picture && counts_channels(shape[shape.size() - 3])) return true;
  if (is_picture && counts_channels(shape.back())) return false;
  fail<InputError>("its input has the shape [{}]; expected one picture of 1 or 3 channels, as NCHW or NHWC",
                   fmt::join(shape, ", "));
}

Size size_of(std::int64_t width, std::int64_t height, Size given) {
  constexpr int longest = 16384;
  const bool is_given = given.width != 0 || given.height != 0;
  if (!is_given && (width < 0 || height < 0))
    fail<InputError>("it leaves its input's size open; give `input_size`");
  if (is_given && ((width >= 0 && width != given.width) || (height >= 0 && height != given.height)))
    fail<InputError>("its input is {}x{}, but `input_size` is {}x{}", width < 0 ? given.width : width,
                     height < 0 ? given.height : height, given.width, given.height);
  if (is_given) std::tie(width, height) = std::pair(given.width, given.height);
  if (std::min(width, height) < 1 || std::max(width, height) > longest)
    fail<InputError>("its input would be {}x{}; each side must be from 1 to {}", width, height, longest);
  return {static_cast<int>(width), static_cast<int>(height)};
}

Normalisation normalisation_of(ElementType type, const NetworkOptions& options) {
  for (int i = 0; i < 3; ++i) {
    require_within(options.input_mean[i], -1e9, 1e9, "`input_mean`");
    require_within(options.input_deviation[i], 1e-8, 1e9, "`input_deviation`");
  }
  if (type != ElementType::u8) return {options.input_mean, options.input_deviation};
  const Normalisation none;
  if (options.input_mean != none.mean || options.input_deviation != none.deviation)
    fail<InputError>("it takes bytes, so `input_mean` and `input_deviation` do not apply");
  constexpr float step = 1.0F / 255;
  return {.deviation = {step, step, step}};
}

Image table_of(const Normalisation& normalisation, int channels) {
  Image table({256, 1, channels, ElementType::f32});
  for (int level = 0; level < 256; ++level) {
    for (int i = 0; i < channels; ++i)
      table.row<float>(0)[level * channels + i] =
          (static_cast<float>(level) / 255 - normalisation.mean[i]) / normalisation.deviation[i];
  }
  return table;
}

VideoFormat tone_mapped(const VideoFormat& format) {
  return {.width = format.width,
          .height = format.height,
          .pixels = PixelFormat::rgb,
          .encoding = standard_video_encoding};
}

Letterbox fit(const VideoFormat& format, Size size) {
  const double shown_width = display_width(format);
  const double scale = std::min(size.width / shown_width, 1.0 * size.height / format.height);
  const int width = std::clamp(static_cast<int>(std::lround(shown_width * scale)), 1, size.width);
  const int height = std::clamp(static_cast<int>(std::lround(format.height * scale)), 1, size.height);
  return {.x = (size.width - width) / 2,
          .y = (size.height - height) / 2,
          .width = width,
          .height = height,
          .scale_x = 1.0 * format.width / width,
          .scale_y = 1.0 * format.height / height};
}

}  // namespace

TensorMaker::TensorMaker(Stream& stream, const ModelInput& input, const NetworkOptions& options)
    : is_planar_(has_planes(input.shape)),
      shape_(input.shape),
      normalisation_(normalisation_of(input.type, options)),
      padding_(options.padding) {
  const std::span<std::int64_t> picture = std::span(shape_).last(3);
  std::int64_t& height = picture[is_planar_ ? 1 : 0];
  std::int64_t& width = picture[is_planar_ ? 2 : 1];
  channels_ = static_cast<int>(picture[is_planar_ ? 0 : 2]);
  size_ = size_of(width, height, options.input_size);
  width = size_.width;
  height = size_.height;
  if (shape_.size() == 4) shape_[0] = 1;

  canvas_ = DeviceArray(stream, {size_.width, size_.height, 3});
  if (channels_ == 1 || options.bgr)
    recoloured_ = DeviceArray(stream, {size_.width, size_.height, channels_});
  if (!is_planar_) table_ = upload(stream, table_of(normalisation_, channels_));
  Shape stored{size_.width, size_.height * (is_planar_ ? channels_ : 1), is_planar_ ? 1 : channels_,
               ElementType::f32};
  floats_ = DeviceArray(stream, stored);
  stored.type = input.type;
  tensor_ = input.type == ElementType::f32 ? floats_ : DeviceArray(stream, stored);
  clear_canvas(stream);
  normalise(stream);
}

void TensorMaker::prepare(Stream& stream, const VideoFormat& format) {
  rgb_ = DeviceArray(stream, {format.width, format.height, 3});
  tone_mapper_.reset();
  if (is_hdr(format.encoding.transfer)) tone_mapper_.emplace(stream, format, tone_mapped(format));
  letterbox_ = fit(format, size_);
  clear_canvas(stream);
}

void TensorMaker::make(Stream& stream, const Frame& frame) {
  if (tone_mapper_) {
    tone_mapper_->run(stream, frame, {tone_mapped(frame.format), {rgb_}});
  } else {
    to_rgb(stream, frame, rgb_);
  }
  // A panorama shrinks many times over, and linear sampling would miss what is small in it.
  const bool shrinks = letterbox_.scale_x >= 1 && letterbox_.scale_y >= 1;
  resize(stream, rgb_, {letterbox_.width, letterbox_.height},
         shrinks ? Interpolation::area : Interpolation::linear,
         canvas_.region(letterbox_.x, letterbox_.y, letterbox_.width, letterbox_.height));
  normalise(stream);
}

void TensorMaker::clear_canvas(Stream& stream) {
  const Image blank(canvas_.shape());
  std::fill_n(blank.row(0), blank.pitch() * blank.height(), padding_);
  upload(stream, blank, canvas_);
}

void TensorMaker::normalise(Stream& stream) {
  const DeviceArray picture =
      recoloured_.shape().empty()
          ? canvas_
          : convert_colours(stream, canvas_, Colours::rgb, channels_ == 1 ? Colours::grey : Colours::bgr,
                            recoloured_);
  if (is_planar_) {
    to_tensor(stream, picture, size_, normalisation_, floats_);
  } else {
    look_up(stream, picture, table_, floats_);
  }
  if (tensor_.shape().type != ElementType::f32) convert(stream, floats_, tensor_.shape().type, 1, 0, tensor_);
}

}  // namespace pixmoor
