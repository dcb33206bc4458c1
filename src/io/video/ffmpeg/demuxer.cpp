#include "io/video/ffmpeg/demuxer.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <thread>
#include <utility>

#include "base/median.h"
#include "base/shared_library.h"
#include "platform/messages.h"
#include "platform/paths.h"

namespace pixmoor::ffmpeg {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto connect_timeout = 15s;
constexpr auto packet_timeout = 3s;
constexpr auto poll_interval = 1ms;

// libavdevice brings in many more libraries, so only a camera loads it.
const AVInputFormat* v4l2_format(const std::string& name) try {
  static const AVInputFormat* format = [] {
    void (*register_all)() = nullptr;
    SharedLibrary("avdevice", LIBAVFORMAT_VERSION_MAJOR,
                  platform::advice("install FFmpeg's libavdevice",
                                   "no device is opened on Windows, so give a file, a pipe or an address"))
        .load(register_all, "avdevice_register_all");
    register_all();
    return av_find_input_format("video4linux2");
  }();
  return format;
} catch (const DeviceError& error) {
  fail<InputError>("{}: {}", name, error.what());
}

/// Probes the streams. Probing decodes a few frames, so the limit on their size must already apply here.
int find_stream_info(AVFormatContext& input, const std::string& name) {
  for (const AVStream* stream : std::span(input.streams, input.nb_streams)) {
    const AVCodecParameters& codec = *stream->codecpar;
    if (std::int64_t{codec.width} * codec.height > max_frame_pixels) {
      fail<InputError>("{}: its frames of {}x{} are past the limit of {} pixels", name, codec.width,
                       codec.height, max_frame_pixels);
    }
  }
  std::vector<Dictionary> limits(input.nb_streams);
  std::vector<AVDictionary*> entries;
  for (Dictionary& limit : limits) {
    limit.set("max_pixels", std::to_string(max_frame_pixels));
    entries.push_back(limit.entries);
  }
  const int result = avformat_find_stream_info(&input, entries.empty() ? nullptr : entries.data());
  // FFmpeg has replaced the dictionaries, so the new ones are taken over to be freed.
  for (std::size_t i = 0; i < limits.size(); ++i) limits[i].entries = entries[i];
  return result;
}

}  // namespace

Demuxer::Demuxer(std::string location, std::string name, ReadBytes pipe, const SourceOptions& options)
    : location_(std::move(location)), name_(std::move(name)), pipe_(std::move(pipe)), options_(options) {
  if (!pipe_ && is_character_device(location_)) device_format_ = v4l2_format(name_);
  is_live_ = device_format_ != nullptr || is_url(location_);
}

int Demuxer::is_interrupted(void* self) {
  const Demuxer& demuxer = *static_cast<Demuxer*>(self);
  const bool is_device = demuxer.device_format_ != nullptr;
  // FFmpeg's probe polls a device in a busy loop that calls this each time, so this is the place to sleep.
  if (is_device && demuxer.is_probing_) std::this_thread::sleep_for(poll_interval);
  const bool may_time_out = is_device ? !demuxer.is_device_timeout_off_ : is_url(demuxer.location_);
  return demuxer.options_.should_stop() || (may_time_out && Clock::now() > demuxer.deadline_) ? 1 : 0;
}

int Demuxer::read_pipe(void* self, std::uint8_t* target, int size) try {
  const auto count =
      static_cast<int>(static_cast<Demuxer*>(self)->pipe_({target, static_cast<std::size_t>(size)}));
  return count > 0 ? count : AVERROR_EOF;
} catch (const std::exception&) {
  return AVERROR(EIO);
}

int Demuxer::open(Input& opened) {
  AVFormatContext* input = allocated(avformat_alloc_context());
  input->interrupt_callback = {is_interrupted, this};
  input->pb = io_.get();
  // A read that waits inside a camera's driver cannot be interrupted.
  if (device_format_ != nullptr) input->flags |= AVFMT_FLAG_NONBLOCK;
  Dictionary settings;
  // A playlist names other inputs. FFmpeg keeps those of a file off the network, but not those of a pipe.
  if (pipe_) settings.set("protocol_whitelist", "file,crypto,data");
  if (is_live_) settings.set("analyzeduration", "500000");
  if (is_live_) settings.set("fpsprobesize", "8");
  // Over UDP, a lost packet spoils every frame until the next key frame.
  settings.set("rtsp_flags", "prefer_tcp");
  for (const auto& [key, value] : options_.demuxer_options) settings.set(key, value);
  // The prefix keeps a name with a colon from being taken for a protocol.
  const std::string url = is_live_ ? location_ : "file:" + location_;
  const int result = avformat_open_input(&input, url.c_str(), device_format_, &settings.entries);
  opened.reset(input);
  return result;
}

int Demuxer::connect() {
  queue_.clear();
  queued_bytes_ = 0;
  stamps_.clear();
  sender_origins_.clear();
  sender_bias_.reset();
  has_ended_ = false;
  input_.reset();
  if (pipe_) io_ = make_io(this, read_pipe, nullptr, nullptr);
  deadline_ = Clock::now() + connect_timeout;
  int result = open(input_);
  is_probing_ = true;
  if (result >= 0) result = find_stream_info(*input_, name_);
  is_probing_ = false;
  if (result < 0) return result == AVERROR_EXIT ? AVERROR(ETIMEDOUT) : result;
  if (location_.starts_with("http") && input_->duration > 0) is_live_ = false;
  video_index_ = av_find_best_stream(input_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
  if (video_index_ >= 0) choose_track();
  audio_index_ = av_find_best_stream(input_.get(), AVMEDIA_TYPE_AUDIO, -1, -1, nullptr, 0);
  const bool is_file = !pipe_ && !is_live_ && !is_url(location_);
  if (is_file && audio_index_ >= 0 && !has_packet(audio_index_)) audio_index_ = -1;
  return std::min(video_index_, 0);
}

// The lenses of a 360-degree camera are tracks of one size. A preview or a cover picture is not among them.
void Demuxer::choose_track() {
  std::vector<int> alike;
  for (const AVStream* stream : std::span(input_->streams, input_->nb_streams)) {
    const AVCodecParameters& codec = *stream->codecpar;
    const AVCodecParameters& best = *video().codecpar;
    if (codec.codec_id == best.codec_id && codec.width == best.width && codec.height == best.height)
      alike.push_back(stream->index);
  }
  tracks_ = static_cast<int>(alike.size());
  if (options_.track < 0 || options_.track >= tracks_)
    fail<InputError>("{}: it has no video track of index {} among {}", name_, options_.track, tracks_);
  video_index_ = alike[options_.track];
}

// Whether a track has any packet, since a header may list an empty one. It opens the file a second time.
bool Demuxer::has_packet(int stream) {
  Input input;
  if (open(input) < 0 || (input->ctx_flags & AVFMTCTX_NOHEADER) != 0) return true;
  for (AVStream* other : std::span(input->streams, input->nb_streams)) {
    if (other->index != stream) other->discard = AVDISCARD_ALL;
  }
  const Owner<AVPacket> packet(allocated(av_packet_alloc()));
  int result = 0;
  for (; (result = av_read_frame(input.get(), packet.get())) >= 0; av_packet_unref(packet.get())) {
    if (packet->stream_index == stream) return true;
  }
  return result != AVERROR_EOF;
}

Owner<AVPacket> Demuxer::read_new() {
  constexpr int most_errors_in_a_row = 100;
  Owner<AVPacket> packet(allocated(av_packet_alloc()));
  for (int errors = 0; errors < most_errors_in_a_row; av_packet_unref(packet.get())) {
    if (device_format_ == nullptr) deadline_ = Clock::now() + packet_timeout;
    const int result = av_read_frame(input_.get(), packet.get());
    if (device_format_ != nullptr && (result == AVERROR(EAGAIN) || (result >= 0 && packet->size == 0))) {
      if (is_interrupted(this) != 0) break;
      std::this_thread::sleep_for(poll_interval);
    } else if (result == AVERROR_EOF || result == AVERROR_EXIT ||
               (is_live_ && result < 0 && result != AVERROR_INVALIDDATA)) {
      break;
    } else if (result < 0) {
      has_met_damage_ = true;
      ++errors;
    } else if (packet->size > 0 &&
               (packet->stream_index == video_index_ || packet->stream_index == audio_index_)) {
      return packet;
    }
  }
  return nullptr;
}

bool Demuxer::fill() {
  Owner<AVPacket> packet = has_ended_ ? nullptr : read_new();
  has_ended_ = !packet;
  if (has_ended_) return false;
  const std::int64_t stamp = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
  if (!is_live_ && packet->stream_index == video_index_ && stamp != AV_NOPTS_VALUE &&
      (packet->flags & AV_PKT_FLAG_DISCARD) == 0) {
    stamps_.push_back(stamp);
    if (stamp < std::exchange(last_stamp_, stamp)) has_reordered_ = true;
  }
  if (is_live_ && packet->stream_index == video_index_) note_sender_time(*packet);
  queued_bytes_ += packet->size;
  queue_.push_back(std::move(packet));
  return true;
}

void Demuxer::note_sender_time(const AVPacket& packet) {
  constexpr std::size_t most = 15;
  const auto* sent = reinterpret_cast<const AVProducerReferenceTime*>(
      av_packet_get_side_data(&packet, AV_PKT_DATA_PRFT, nullptr));
  if (sent == nullptr || packet.pts == AV_NOPTS_VALUE) return;
  sender_origins_.push_back(static_cast<double>(sent->wallclock) / AV_TIME_BASE -
                            static_cast<double>(packet.pts) * av_q2d(video().time_base));
  if (sender_origins_.size() > most) sender_origins_.pop_front();
}

// FFmpeg keeps the first report exactly. Later ones, which follow the drift, come only as times on packets,
// and a parser may put those on the frame before. So only their change since the first is used.
std::optional<double> Demuxer::sender_origin(double interval) {
  constexpr std::size_t fewest = 5;
  if (input_->start_time_realtime == AV_NOPTS_VALUE || input_->start_time_realtime == 0) return std::nullopt;
  const double first = static_cast<double>(input_->start_time_realtime) / AV_TIME_BASE;
  if (sender_origins_.size() < fewest) return first;
  std::vector<double> origins(sender_origins_.begin(), sender_origins_.end());
  const double latest = median_of(origins);
  if (!sender_bias_) sender_bias_ = std::round((latest - first) / interval) * interval;
  return latest - *sender_bias_;
}

bool Demuxer::seek(double time, double now) {
  constexpr double shortest_leap = 2;
  if (pipe_ || is_live_ || (input_->iformat->flags & AVFMT_TS_DISCONT) != 0 || time - now < shortest_leap)
    return false;
  const double tick = av_q2d(video().time_base);
  // Matroska's index is read only by the first seek.
  const bool may_lack_index = std::string_view(input_->iformat->name).starts_with("matroska");
  const auto target = static_cast<std::int64_t>(std::min(time / tick, 1e18));
  const AVIndexEntry* key = avformat_index_get_entry_from_timestamp(&video(), target, AVSEEK_FLAG_BACKWARD);
  const bool is_ahead =
      key != nullptr && static_cast<double>(key->timestamp) * tick > now + shortest_leap / 2;
  if (!is_ahead && !may_lack_index) return false;
  if (av_seek_frame(input_.get(), video_index_, target, AVSEEK_FLAG_BACKWARD) < 0) return false;
  queue_.clear();
  queued_bytes_ = 0;
  stamps_.clear();
  last_stamp_ = AV_NOPTS_VALUE;
  has_ended_ = false;
  return true;
}

Owner<AVPacket> Demuxer::read() {
  if (queue_.empty() && !fill()) return nullptr;
  Owner<AVPacket> packet = std::move(queue_.front());
  queue_.pop_front();
  queued_bytes_ -= packet->size;
  return packet;
}

std::vector<double> Demuxer::look_ahead(std::size_t frames) {
  constexpr std::size_t most_bytes = std::size_t{64} << 20;
  constexpr std::size_t most_packets = 1024;
  const auto has_room = [&] {
    return (queued_bytes_ < most_bytes || queue_.size() < 3) && queue_.size() < most_packets;
  };
  while (stamps_.size() < frames && has_room() && fill()) continue;
  std::vector<double> times;
  for (const std::int64_t stamp : stamps_)
    times.push_back(static_cast<double>(stamp) * av_q2d(video().time_base));
  return times;
}

void Demuxer::mark_decoded(std::int64_t stamp) {
  if (stamps_.empty()) return;
  // A frame that precedes this one in both decoding and presentation order, and has not come out of the
  // decoder, has been lost.
  const auto own = std::ranges::find(stamps_, stamp);
  const auto end = own != stamps_.end() ? own + 1 : stamps_.end();
  stamps_.erase(std::remove_if(stamps_.begin(), end, [&](std::int64_t other) { return other <= stamp; }),
                end);
  // A frame that has been pending for longer than any decoder holds one has been lost too.
  constexpr std::size_t most_in_a_decoder = 64;
  while (stamps_.size() > queue_.size() + most_in_a_decoder) stamps_.pop_front();
}

}  // namespace pixmoor::ffmpeg
