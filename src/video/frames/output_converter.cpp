#include "video/frames/output_converter.h"

#include "colour/colour_codes.h"
#include "colour/encoding.h"
#include "colour/video_format.h"
#include "io/video/video_file.h"

namespace pixmoor {
namespace {

/// An output that began without tags is shown as ordinary video, so HDR that comes later is tone-mapped.
ColourEncoding as_shown(ColourEncoding output, const ColourEncoding& source) {
  if (is_hdr(source.transfer)) merge_encoding(output, standard_video_encoding);
  return output;
}

}  // namespace

VideoFormat output_format_for(const VideoFormat& frames, const std::string& location, int bit_depth) {
  const bool has_hdr = is_hdr(frames.encoding.transfer);
  const bool keeps_hdr = has_hdr && bit_depth != 8 && holds_hdr(location);
  VideoFormat format = frames;
  format.pixels = keeps_hdr || bit_depth == 10 ? PixelFormat::i420_10 : PixelFormat::i420;
  format.range = ColourRange::limited;
  if (keeps_hdr) {
    merge_encoding(format.encoding, {.primaries = ColourPrimaries::bt2020});
  } else if (has_hdr) {
    format.encoding = standard_video_encoding;
    format.matrix = ColourMatrix::bt709;
  }
  if (is_rgb(frames.pixels) || frames.pixels == PixelFormat::grey) {
    const bool is_wide = format.encoding.primaries == ColourPrimaries::bt2020;
    format.matrix = is_wide ? ColourMatrix::bt2020 : ColourMatrix::automatic;
  }
  // What Y4M cannot state must be as its readers assume.
  if (writes_y4m(location)) {
    format.matrix = ColourMatrix::automatic;
    if (format.pixels == PixelFormat::i420_10) format.siting = ChromaSiting::left;
  }
  format.matrix = format.chosen_matrix();
  return format;
}

void OutputConverter::run(Stream& stream, const Frame& source, const Frame& target) {
  if (!recoder_ || source.format != recoded_format_) {
    VideoFormat shown = target.format;
    shown.encoding = as_shown(shown.encoding, source.format.encoding);
    recoder_.emplace(stream, source.format, shown);
    recoded_format_ = source.format;
  }
  recoder_->run(stream, source, target);
}

void OutputConverter::run(Stream& stream, const DeviceArray& rgb, const ColourEncoding& encoding,
                          const Frame& target) {
  if (ColourEncoding common = as_shown(target.format.encoding, encoding); merge_encoding(common, encoding)) {
    from_rgb(stream, rgb, target);
    return;
  }
  // Colours are converted between frames, so the array first becomes one that keeps ten bits of each channel.
  if (!from_rgb_) {
    from_rgb_ = allocate_frame(stream, {target.format.width, target.format.height, PixelFormat::i444_10,
                                        ColourMatrix::bt2020, ColourRange::full});
  }
  from_rgb_->format.encoding = encoding;
  from_rgb(stream, rgb, *from_rgb_);
  run(stream, *from_rgb_, target);
}

}  // namespace pixmoor
