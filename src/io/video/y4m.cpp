#include "io/video/y4m.h"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/fail.h"
#include "colour/video_format.h"
#include "io/video/fraction.h"

namespace pixmoor {
namespace {

constexpr std::string_view frame_marker = "FRAME";
constexpr std::size_t max_line = 4096;

struct Sampling {
  std::string_view tag;
  PixelFormat pixels;
  ChromaSiting siting = ChromaSiting::left;
};
constexpr std::array<Sampling, 10> samplings{{{"420jpeg", PixelFormat::i420, ChromaSiting::centre},
                                              {"420", PixelFormat::i420, ChromaSiting::centre},
                                              {"420mpeg2", PixelFormat::i420},
                                              {"420paldv", PixelFormat::i420, ChromaSiting::top_left},
                                              {"422", PixelFormat::i422},
                                              {"444", PixelFormat::i444},
                                              {"mono", PixelFormat::grey},
                                              {"420p10", PixelFormat::i420_10},
                                              {"422p10", PixelFormat::i422_10},
                                              {"444p10", PixelFormat::i444_10}}};

/// 0 unless it is a positive whole number.
int positive(std::string_view text) {
  int value = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  return error == std::errc() && end == last ? std::max(0, value) : 0;
}

/// Parses the interlacing tag of the header or of a frame. In a frame's tag, a second letter 'p' means that
/// both fields were captured at the same time.
Scan scan_of(std::string_view tag) {
  if (tag.empty() || (tag.size() > 1 && tag[1] == 'p')) return Scan::progressive;
  if (tag[0] == 't' || tag[0] == 'T') return Scan::top_field_first;
  return tag[0] == 'b' || tag[0] == 'B' ? Scan::bottom_field_first : Scan::progressive;
}

class Y4mSource final : public VideoSource {
 public:
  Y4mSource(std::shared_ptr<ByteInput> input, std::string name, SourceOptions options,
            std::uintmax_t file_bytes)
      : input_(std::move(input)), name_(std::move(name)), options_(std::move(options)) {
    decoder = "y4m";
    is_pipe = input_->is_pipe();
    format = {0, 0, samplings[0].pixels, ColourMatrix::automatic, ColourRange::limited, samplings[0].siting};
    std::istringstream header(read_line());
    for (std::string tag; header >> tag;) parse_tag(tag[0], std::string_view(tag).substr(1));
    if (format.width == 0 || format.height == 0)
      fail<InputError>("{}: its Y4M header gives no width and height", name_);
    require_format(format, name_);
    pixels_ = Image(packed_shape(format));
    const std::uintmax_t frames = file_bytes / (pixels_.width() + frame_marker.size() + 1);
    duration = static_cast<double>(frames) / rate.value();
    if (input_->peek(1).empty()) fail<InputError>("{}: it has no frames", name_);
  }

  std::optional<DecodedFrame> read() override {
    if (!find_frame()) return std::nullopt;
    const std::span bytes(pixels_.row(0), pixels_.width());
    if (input_->read(bytes) < bytes.size()) {
      if (!options_.should_stop())
        options_.warn(
            {"damaged_video", fmt::format("{}: it ends in the middle of frame {}", name_, count_ + 1)});
      return std::nullopt;
    }
    DecodedFrame frame{.time = static_cast<double>(count_++) / rate.value(), .scan = scan_};
    for (int i = 0; i < 3; ++i) {
      frame.planes[i] = bytes.data() + packed_offset(format, i);
      frame.pitches[i] = format.plane(i).row_bytes();
    }
    return frame;
  }

 private:
  std::string read_line() {
    std::string line;
    for (std::uint8_t byte = 0; line.size() < max_line && input_->read({&byte, 1}) == 1 && byte != '\n';)
      line += static_cast<char>(byte);
    return line;
  }

  void parse_tag(char letter, std::string_view value) {
    if (letter == 'W') format.width = positive(value);
    if (letter == 'H') format.height = positive(value);
    if (letter == 'X' && value == "COLORRANGE=FULL") format.range = ColourRange::full;
    if (letter == 'I') scan_ = scan_of(value);
    if (const std::size_t colon = value.find(':'); colon != std::string_view::npos) {
      const int above = positive(value.substr(0, colon));
      const int below = positive(value.substr(colon + 1));
      if (letter == 'F' && above > 0 && below > 0) rate = {above, below};
      if (letter == 'A' && above > 0 && below > 0) format.pixel_aspect = 1.0 * above / below;
    }
    if (letter != 'C') return;
    const auto found = std::ranges::find(samplings, value, &Sampling::tag);
    if (found == samplings.end())
      fail<InputError>(
          "{}: Y4M of the form C{} is not supported; use 420, 422 or 444 of 8 or 10 bits, or mono", name_,
          value.substr(0, 20));
    format.pixels = found->pixels;
    format.siting = found->siting;
  }

  // Consumes the next FRAME line. After damage it searches for one, and estimates how many frames it skipped
  // so that later times stay right.
  bool find_frame() {
    constexpr std::size_t window = 1 << 16;
    const auto is_marker = [](std::string_view text) { return text == "FRAME\n" || text == "FRAME "; };
    std::uint64_t skipped = 0;
    for (std::string next; !is_marker(next = input_->peek(frame_marker.size() + 1));) {
      if (next.size() <= frame_marker.size()) return false;
      if (skipped == 0)
        options_.warn({"damaged_video", fmt::format("{}: frame {} is damaged", name_, count_ + 1)});
      next = input_->peek(window);
      std::vector<std::uint8_t> passed(
          std::min(next.find(frame_marker, 1), next.size() - frame_marker.size()));
      skipped += input_->read(passed);
    }
    const std::uint64_t frame_bytes = pixels_.width() + frame_marker.size() + 1;
    count_ += (skipped + frame_bytes * 3 / 4) / frame_bytes;
    const std::string line = read_line();
    if (const std::size_t tag = line.find(" I"); tag != std::string::npos)
      scan_ = scan_of(line.substr(tag + 2));
    return true;
  }

  std::shared_ptr<ByteInput> input_;
  std::string name_;
  SourceOptions options_;
  Image pixels_;
  Scan scan_ = Scan::progressive;
  std::uint64_t count_ = 0;
};

/// Only the forms of eight bits tell where chroma lies.
std::string_view sampling_tag(const VideoFormat& format) {
  return std::ranges::find_if(
             samplings,
             [&](const Sampling& sampling) {
               return sampling.pixels == format.pixels &&
                      (sampling.siting == format.siting || format.pixels != PixelFormat::i420);
             })
      ->tag;
}

class Y4mSink final : public VideoSink {
 public:
  Y4mSink(ByteSink& bytes, const SinkOptions& options) : bytes_(bytes) {
    encoder = "y4m";
    pixels = options.format.pixels;
    // FFmpeg reads a header of at most 96 bytes.
    const VideoFormat& format = options.format;
    const auto [across, down] = nearest_fraction(format.pixel_aspect, 99);
    write_text(fmt::format("{} W{} H{} F{}:{} Ip A{}:{} C{} XCOLORRANGE=LIMITED X{}\n", y4m_signature,
                           format.width, format.height, options.rate.frames, options.rate.seconds, across,
                           down, sampling_tag(format), video_mark));
  }

  void write(std::span<const std::uint8_t> planes, double /*time*/) override {
    write_text("FRAME\n");
    bytes_.write(planes);
    bytes_.mark_playable();
  }
  void finish() override {}

 private:
  void write_text(std::string_view text) {
    bytes_.write({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  }

  ByteSink& bytes_;
};

}  // namespace

std::unique_ptr<VideoSource> open_y4m(std::shared_ptr<ByteInput> input, const std::string& name,
                                      const SourceOptions& options, std::uintmax_t file_bytes) {
  return std::make_unique<Y4mSource>(std::move(input), name, options, file_bytes);
}

std::unique_ptr<VideoSink> create_y4m(ByteSink& bytes, const SinkOptions& options) {
  return std::make_unique<Y4mSink>(bytes, options);
}

}  // namespace pixmoor
