#include "video/compose/prepared_frames.h"

#include "base/fail.h"
#include "base/warn.h"
#include "colour/colour_codes.h"
#include "colour/encoding.h"
#include "video/calibration/rig.h"
#include "video/compose/prepared_frames.launch.h"

namespace pixmoor {
namespace {

/// Whether a sample of a component is wholly clear of the mask's zeros.
bool is_kept(const Image& mask, const kernels::Component& part, int x, int y) {
  const auto span_of = [](std::int64_t sample, int samples, int pixels) {
    return std::pair(static_cast<int>(sample * pixels / samples),
                     static_cast<int>(((sample + 1) * pixels + samples - 1) / samples));
  };
  const auto [left, right] = span_of(x, part.width, mask.width());
  const auto [top, bottom] = span_of(y, part.height, mask.height());
  for (int row = top; row < bottom; ++row) {
    if (std::count(mask.row(row) + left, mask.row(row) + right, 0) > 0) return false;
  }
  return true;
}

// Each masked sample takes the nearest kept one, found by a breadth-first search. So what a mask hides cannot
// show through a filter or the blend's coarse bands, and leaves no dark halo there. Returns false if no
// sample is kept.
bool append_fills(const Image& mask, bool is_mirrored, const kernels::Component& part,
                  std::vector<int>& fills) {
  std::vector<int> sources(static_cast<std::size_t>(part.width) * part.height, -1);
  std::vector<int> queue;
  for (int i = 0; i < std::ssize(sources); ++i) {
    const int x = i % part.width;
    if (is_kept(mask, part, is_mirrored ? part.width - 1 - x : x, i / part.width))
      queue.push_back(sources[i] = i);
  }
  const auto offset_of = [&](int i) {
    return part.offset + i / part.width * part.pitch + i % part.width * part.stride;
  };
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const int from = queue[next];
    for (const auto& [dx, dy] : {std::pair(1, 0), {-1, 0}, {0, 1}, {0, -1}}) {
      const int x = from % part.width + dx;
      const int y = from / part.width + dy;
      const int at = y * part.width + x;
      if (x < 0 || y < 0 || x >= part.width || y >= part.height || sources[at] >= 0) continue;
      sources[at] = sources[from];
      queue.push_back(at);
      for (int byte = 0; byte <= part.is_wide; ++byte)
        fills.insert(fills.end(), {offset_of(at) + byte, offset_of(sources[at]) + byte});
    }
  }
  return !queue.empty();
}

std::vector<int> plan_fills(const FrameSet& frames, std::span<const VideoInput> inputs) {
  std::vector<int> fills;
  for (int i = 0; i < frames.size(); ++i) {
    const VideoInput& input = inputs[i];
    if (input.mask.shape().empty()) continue;
    const kernels::FrameView view = frames.view(i, {});
    for (const kernels::Component& part :
         std::span(view.components).first(input.format.pixels == PixelFormat::grey ? 1 : 3)) {
      if (!append_fills(input.mask, input.format.mirrored, part, fills))
        fail<InputError>("the mask of {} hides all of it", camera_name(i, input.name));
    }
  }
  return fills;
}

}  // namespace

ColourEncoding common_encoding(std::span<const VideoFormat> formats, bool holds_hdr) {
  const auto hdr_count = std::ranges::count_if(
      formats, [](const VideoFormat& format) { return is_hdr(format.encoding.transfer); });
  if (hdr_count > 0 && (hdr_count < std::ssize(formats) || !holds_hdr)) return standard_video_encoding;
  ColourEncoding common;
  for (const VideoFormat& format : formats) merge_encoding(common, format.encoding);
  if (hdr_count > 0) merge_encoding(common, {.primaries = ColourPrimaries::bt2020});
  return common;
}

// PQ and HLG are no powers. These have about their slope against the logarithm of light, from deep shadows up
// to the reference white, which is what a change of exposure needs.
ResponseCurve video_response(TransferCurve transfer) {
  if (transfer == TransferCurve::pq) return {7.8, 0.3};
  return transfer == TransferCurve::hlg ? ResponseCurve{4, 0.3} : response_of(transfer);
}

PreparedFrames::PreparedFrames(Stream& stream, const FrameSet& given, std::span<const VideoInput> inputs,
                               const VideoOptions& options)
    : given_(given),
      frames_(given),
      encoding_(common_encoding(given.formats(), bit_depth(options.pixels) > 8)),
      fills_(stream, plan_fills(given, inputs)),
      graph_([this](Stream& on, Arrays) { enqueue(on); }) {
  std::vector<VideoInput> recoded(inputs.begin(), inputs.end());
  for (int i = 0; i < given.size(); ++i) {
    VideoFormat& format = recoded[i].format;
    if (ColourEncoding merged = encoding_; merge_encoding(merged, format.encoding)) continue;
    if (is_hdr(format.encoding.transfer) && !is_hdr(encoding_.transfer)) {
      warn("hdr_video", "{} is HDR, which is tone-mapped since {}", camera_name(i, inputs[i].name),
           is_hdr(common_encoding(given.formats(), true).transfer) ? "the output has 8 bits"
                                                                   : "another camera is not");
    }
    format.encoding = encoding_;
    format.pixels = bit_depth(options.pixels) > 8 ? PixelFormat::i420_10 : PixelFormat::i420;
    format.range = ColourRange::limited;
    recoders_.resize(given.size());
    recoders_[i].emplace(stream, inputs[i].format, format);
  }
  if (!recoders_.empty()) frames_ = FrameSet(stream, recoded);
}

void PreparedFrames::update(Stream& stream) const {
  if (fills_.size() > 0 || !recoders_.empty()) graph_.run(stream, {});
}

void PreparedFrames::enqueue(Stream& stream) const {
  const int count = static_cast<int>(fills_.size() / 2);
  const Buffer<std::uint8_t> bytes(given_.bytes());
  if (count > 0 && is_cpu(stream)) {
    const int* fill = fills_.on_cpu(stream).data();
    std::uint8_t* frames = bytes.on_cpu(stream).data();
    for (int i = 0; i < count; ++i, fill += 2) frames[fill[0]] = frames[fill[1]];
  } else if (count > 0) {
    constexpr int pitch = 1 << 14;
    launch_over(stream, pitch, divide_up(count, pitch), kernels::FillMasked{fills_, bytes, count, pitch});
  }
  for (int i = 0; i < std::ssize(recoders_); ++i) {
    if (const std::optional<FrameRecoder>& recoder = recoders_[i]) {
      recoder->run(stream, given_.frame(i), frames_.frame(i));
    } else {
      copy(stream, given_.bytes_of(i), frames_.bytes_of(i));
    }
  }
}

}  // namespace pixmoor
