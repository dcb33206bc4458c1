#include "io/video/video_file.h"

#include <map>

#include "base/fail.h"
#include "base/file.h"
#include "base/module.h"
#include "io/overwrite_rule.h"
#include "io/video/y4m.h"
#include "pixmoor/installation.h"
#include "platform/files.h"
#include "platform/messages.h"
#include "platform/paths.h"

namespace pixmoor {
namespace {

namespace fs = std::filesystem;

// Each major version of FFmpeg has its own ABI, so the portable packages have a module for each.
const void* load_ffmpeg_module() {
  constexpr int oldest = 5;
  constexpr int beyond_newest = 30;
  std::vector<int> versions;
  for (int version = beyond_newest; version >= oldest; --version) {
    const std::string name = fmt::format("ffmpeg{}", version);
    if (!has_module(name)) continue;
    try {
      return load_module(name);
    } catch (const InputError&) {
      versions.push_back(version);
    }
  }
  if (!versions.empty())
    fail<InputError>("no FFmpeg from {} to {} was found; install its shared libraries", versions.back(),
                     versions[0]);
  try {
    return load_module("ffmpeg");
  } catch (const InputError& error) {
    fail<InputError>(
        "{}; {}", error.what(),
        platform::advice(
            "install libavformat-dev, libavcodec-dev, libswresample-dev and libswscale-dev, then build or "
            "install pixmoor again"));
  }
}

const VideoModule& ffmpeg_for(const std::string& name) try {
  static const auto* module = static_cast<const VideoModule*>(load_ffmpeg_module());
  return *module;
} catch (const InputError& error) {
  fail<InputError>("{}: video other than Y4M needs pixmoor's FFmpeg module: {}; or use .y4m", name,
                   error.what());
}

/// FFmpeg's name for the container, or null for Y4M.
const char* container_of(const std::string& location) {
  static const std::map<std::string, const char*> containers{
      {".y4m", nullptr}, {".mp4", "mp4"},   {".m4v", "mp4"},  {".mov", "mov"},  {".mkv", "matroska"},
      {".ts", "mpegts"}, {".webm", "webm"}, {".avi", "avi"},  {"rtsp", "rtsp"}, {"rtmp", "flv"},
      {"srt", "mpegts"}, {"tcp", "mpegts"}, {"udp", "mpegts"}};
  const auto found = containers.find(is_url(location) ? location.substr(0, location.find(':'))
                                                      : lowercase_extension(location));
  if (found != containers.end()) return found->second;
  if (location == "-" || is_special(location)) return nullptr;
  fail<InputError>(
      "{}: cannot write this kind of video; use .mp4, .mov, .mkv, .ts, .webm, .avi or .y4m, or an rtsp, "
      "rtmp, srt, tcp or udp address",
      public_name(location));
}

/// Unbuffered, so that it knows how much has reached the disk.
class FileBytes final : public ByteSink {
 public:
  explicit FileBytes(const std::string& location) {
    if (location == "-") return;
    file_.emplace(location, OutputFile::Remains::partial_file);
  }

  void write(std::span<const std::uint8_t> bytes) override {
    if (!platform::write_unbuffered(file_ ? file_->handle() : stdout, bytes)) fail_to_write(errno);
  }
  std::int64_t seek(std::int64_t offset, int whence) override {
    return file_ ? platform::seek_unbuffered(file_->handle(), offset, whence) : -1;
  }
  void mark_playable() override { playable_ = std::max(playable_, seek(0, SEEK_CUR)); }

  void commit() {
    if (file_) file_->commit();
  }
  fs::path salvage() { return file_ ? file_->salvage(playable_) : fs::path(); }

 private:
  [[noreturn]] void fail_to_write(int error) const {
    if (file_) file_->fail(error);
    fail<ResourceError>("standard output: cannot write it: {}", std::generic_category().message(error));
  }

  std::optional<OutputFile> file_;
  std::int64_t playable_ = 0;
};

class FileSink final : public VideoSink {
 public:
  FileSink(const std::string& location, const char* container, const SinkOptions& options)
      : bytes_(location),
        sink_(container == nullptr
                  ? create_y4m(bytes_, options)
                  : ffmpeg_for(location).open_sink(location, location, container, &bytes_, options)) {
    encoder = sink_->encoder;
    pixels = sink_->pixels;
    lends_surfaces = sink_->lends_surfaces;
    if (container == nullptr && is_turned(options)) options.warn(lost_orientation(location));
  }
  // If an error elsewhere ends the run, the playable part is kept too, since a recording cannot be repeated.
  ~FileSink() override { bytes_.salvage(); }

  void write(std::span<const std::uint8_t> planes, double time) override {
    salvaging([&] { sink_->write(planes, time); });
  }
  void write_in_place(const FillSurface& fill, double time) override {
    salvaging([&] { sink_->write_in_place(fill, time); });
  }
  void break_off() override {
    salvaging([&] { sink_->finish(); });
    bytes_.seek(0, SEEK_END);
    bytes_.mark_playable();
  }
  void finish() override {
    salvaging([&] {
      sink_->finish();
      bytes_.commit();
    });
  }

 private:
  void salvaging(const std::function<void()>& action) try { action(); } catch (const ResourceError& error) {
    const fs::path kept = bytes_.salvage();
    if (kept.empty()) throw;
    fail<ResourceError>("{}; what was written so far is in {}, and can be played", error.what(),
                        kept.string());
  }

  FileBytes bytes_;
  std::unique_ptr<VideoSink> sink_;
};

}  // namespace

std::unique_ptr<VideoSource> open_video(const std::string& location, const SourceOptions& options) {
  const std::string name = options.name.empty() ? public_name(location) : options.name;
  if (is_url(location) || is_character_device(location))
    return ffmpeg_for(name).open_source(location, name, {}, options);
  if (public_name(location) != location)
    fail<InputError>("{}: there is no such file, and an address starts in lower case as rtsp:// does", name);
  const auto input = std::make_shared<ByteInput>(location, options.should_stop);
  const std::string start = input->peek(y4m_signature.size());
  if (start.empty()) fail<InputError>("{}: it is empty", name);
  if (start == y4m_signature) return open_y4m(input, name, options, size_of_file(location));
  const ReadBytes pipe = [input](std::span<std::uint8_t> target) { return input->read_some(target); };
  return ffmpeg_for(name).open_source(location, name, input->is_pipe() ? pipe : ReadBytes(), options);
}

Sound read_sound(const std::string& path, const SourceOptions& options) {
  return ffmpeg_for(path).read_sound(path, options);
}

bool writes_y4m(const std::string& location) { return container_of(location) == nullptr; }

// AVI and FLV have no colour tags of their own, and what plays them expects eight bits.
bool holds_hdr(const std::string& location) {
  const char* container = container_of(location);
  return container != nullptr && container != std::string_view("avi") &&
         container != std::string_view("flv") &&
         ffmpeg_for(public_name(location)).can_encode_ten_bits(container);
}

void require_writable_video(const std::string& location) {
  if (container_of(location) != nullptr) ffmpeg_for(public_name(location));
}

void require_video_output(const std::string& location, bool force) {
  require_writable_video(location);
  if (is_url(location) || location == "-") return;
  // Messages about a file give its whole path, which for a mistyped address would show the password.
  if (public_name(location) != location)
    fail<InputError>("{}: an address starts in lower case, as rtsp:// does", public_name(location));
  require_replaceable(location, named_or_forced(force));
}

std::unique_ptr<VideoSink> create_video(const std::string& location, const SinkOptions& options) {
  require_video_output(location, options.force);
  if (options.format.pixels != PixelFormat::i420 && options.format.pixels != PixelFormat::i420_10)
    fail<InputError>("{}: video is written from i420 or i420_10", public_name(location));
  const char* container = container_of(location);
  if (!is_url(location)) return std::make_unique<FileSink>(location, container, options);
  return ffmpeg_for(public_name(location))
      .open_sink(location, public_name(location), container, nullptr, options);
}

}  // namespace pixmoor
