#include "stitch/clip/clip_reader.h"

#include "base/parallel.h"
#include "colour/colour_codes.h"
#include "colour/recoding.h"
#include "colour/video_format.h"
#include "io/image/pixel_forms.h"
#include "io/video/video_file.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

/// Sums the plane's luma, or its green, over the squares that make one row of `target`.
template <class Sample>
void sum_squares(const Image& plane, int channel, int factor, float scale, int y, Raster<float>& target) {
  const int channels = plane.channels();
  std::vector<int> columns(static_cast<std::size_t>(target.width) * factor * channels);
  for (int row = y * factor; row < (y + 1) * factor; ++row)
    std::transform(columns.begin(), columns.end(), plane.row<Sample>(row), columns.begin(), std::plus());
  const int* column = columns.data() + channel;
  for (int x = 0; x < target.width; ++x) {
    int sum = 0;
    for (int i = 0; i < factor; ++i, column += channels) sum += *column;
    target.at(x, y) = static_cast<float>(sum) * scale;
  }
}

}  // namespace

// An absolute path cannot be taken for an address or for standard input.
ClipReader::ClipReader(const std::filesystem::path& clip, const WarningHandler& warn)
    : source_(open_video(absolute_path(clip).string(), {.warn = warn, .name = clip.string()})) {}

bool ClipReader::advance() {
  std::optional<DecodedFrame> frame = source_->read();
  if (!frame) return false;
  if (frame->scan != Scan::progressive) {
    if (!deinterlacer_) deinterlacer_.emplace(format());
    frame = deinterlacer_->run(*frame);
  }
  for (int i = 0; i < 3 && !format().plane(i).empty(); ++i)
    planes_[i] = Image::wrap(frame->planes[i], format().plane(i), frame->pitches[i]);
  return true;
}

Raster<float> ClipReader::luma(int factor) const {
  const Image& plane = planes_[0];
  const bool is_deep = plane.shape().type == ElementType::u16;
  const int per_level = !is_deep ? 1 : format().pixels == PixelFormat::p010 ? 256 : 4;
  const float scale = 1.0F / static_cast<float>(per_level * factor * factor);
  Raster<float> luma{plane.width() / factor, plane.height() / factor};
  luma.cells.resize(static_cast<std::size_t>(luma.width) * luma.height);
  const int channel = is_rgb(format().pixels) || format().pixels == PixelFormat::uyvy ? 1 : 0;
  const auto sum_row = is_deep ? sum_squares<std::uint16_t> : sum_squares<std::uint8_t>;
  parallel_strips(luma.height, 64, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) sum_row(plane, channel, factor, scale, y, luma);
  });
  return luma;
}

Image ClipReader::picture(Stream& cpu) const {
  Frame frame{format()};
  for (int i = 0; i < 3 && !format().plane(i).empty(); ++i) frame.planes[i] = upload(cpu, planes_[i]);
  const bool is_mapped = is_hdr(format().encoding.transfer);
  const DeviceArray rgb(
      cpu, {format().width, format().height, 3, is_mapped ? ElementType::u16 : planes_[0].shape().type});
  to_rgb(cpu, frame, rgb);
  if (is_mapped) ColourRecoder(cpu, format().encoding, encoding()).run(cpu, rgb);
  constexpr std::array exif_orientations{1, 6, 3, 8};
  const Image shown = to_host(cpu, as_displayed(cpu, rgb, format(), display_width(format())));
  return make_upright(shown, exif_orientations[source_->quarter_turns & 3]);
}

ColourEncoding ClipReader::encoding() const {
  return is_hdr(format().encoding.transfer) ? ColourEncoding{ColourPrimaries::bt709, TransferCurve::srgb}
                                            : format().encoding;
}

}  // namespace pixmoor
