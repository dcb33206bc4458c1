#include "video/sync/file_sync.h"

#include "base/fail.h"
#include "platform/paths.h"
#include "video/calibration/rig.h"
#include "video/sync/motion_match.h"
#include "video/sync/sound_match.h"
#include "video/sync/timecode.h"

namespace pixmoor {

FileSync::FileSync(const VideoJob& job)
    : options_(job.feeds), timeline_(static_cast<int>(job.feeds.locations.size())) {
  const Sync sync = options_.sync;
  require_input_count(options_.locations.size());
  if (!options_.offsets.empty() || sync == Sync::none || sync == Sync::clock) return;
  const auto other = std::ranges::find_if_not(options_.locations, is_file);
  if (other != options_.locations.end()) {
    if (sync == Sync::automatic) return;
    fail<InputError>("`sync` {} reads each input twice, but {} is not a file", name_of(sync),
                     name(static_cast<int>(other - options_.locations.begin())));
  }
  // The run that follows gives the files' warnings.
  sources_ = open_files(options_, [](const Warning&) {});
  for (int i = static_cast<int>(sources_.size()) - 1; i >= 0; --i) {
    if (sources_[i]->audio && job.audio_camera.value_or(i) == i) reference_ = i;
  }
  if (sync != Sync::timecode) try_sound();
  if (sync != Sync::audio) try_timecode();
  if (sync != Sync::automatic) require_all_joined();
}

std::string FileSync::name(int camera) const { return camera_name(camera, options_.locations[camera]); }

void FileSync::join_by(const std::string& method, const Match& match) {
  for (int first = 0; first < std::ssize(sources_); ++first) {
    for (int second = first + 1; second < std::ssize(sources_); ++second) {
      if (timeline_.are_joined(first, second) || options_.should_stop()) continue;
      if (const std::optional<Lag> lag = match(first, second)) timeline_.join(first, second, *lag, method);
    }
  }
}

void FileSync::try_sound() {
  std::vector<std::optional<Soundprint>> prints(sources_.size());
  const auto print_of = [&](int camera) -> const Soundprint& {
    if (!prints[camera]) {
      prints[camera].emplace(read_sound(options_.locations[camera], file_options(options_, options_.warn)),
                             sources_[camera]->start_time);
    }
    return *prints[camera];
  };
  join_by("audio", [&](int first, int second) -> std::optional<Lag> {
    if (!sources_[first]->audio || !sources_[second]->audio) return std::nullopt;
    return match_sounds(print_of(first), print_of(second));
  });
}

void FileSync::try_timecode() {
  join_by("timecode", [&](int first, int second) -> std::optional<Lag> {
    const VideoSource& a = *sources_[first];
    const VideoSource& b = *sources_[second];
    const std::optional<double> gap = timecode_gap(a.timecode, a.rate.value(), b.timecode, b.rate.value());
    if (!gap || (a.duration > 0 && *gap >= a.duration) || (b.duration > 0 && -*gap >= b.duration))
      return std::nullopt;
    // A camera whose timecode was never set starts each file on the hour.
    const auto is_unset = [](const std::string& code) {
      return code.find_first_not_of("0:;.", 2) == std::string::npos;
    };
    if (options_.sync == Sync::automatic && is_unset(a.timecode) && is_unset(b.timecode)) return std::nullopt;
    return Lag{*gap};
  });
}

void FileSync::require_all_joined() const {
  if (!is_pending()) return;
  const bool by_sound = options_.sync == Sync::audio;
  for (int i = 0; i < std::ssize(sources_); ++i) {
    const VideoSource& source = *sources_[i];
    if (by_sound ? !source.audio : !timecode_seconds(source.timecode, source.rate.value()))
      fail<InputError>("`sync` {0}: {1} has no {0}", name_of(options_.sync), name(i));
  }
  const std::string stray = name(timeline_.first_stray());
  if (!by_sound)
    fail<NoAnswerError>("by their timecodes, {} and {} share no time; give `offsets`", stray, name(0));
  fail<NoAnswerError>(
      "the sound of {} does not match that of {} at any one time: it is silent, steady or different; give "
      "`offsets`",
      stray, name(0));
}

bool FileSync::try_motion(const Rig& rig) {
  if (!is_pending() || rig.photos.size() != sources_.size()) return false;
  const std::vector<Camera> cameras = cameras_of(rig);
  std::vector<Motion> motions;
  for (const auto& source : sources_) motions.push_back(watch_motion(*source));
  const Timeline before = timeline_;
  join_by("motion", [&](int first, int second) {
    return match_motion(motions[first], cameras[first], motions[second], cameras[second]);
  });
  if (is_pending()) return false;
  // Motion is coarser than timestamps, so those stay if it only confirms them.
  const InputTiming stamped = time_inputs(sources_, options_, {});
  const auto start_of = [&](int i) { return stamped.time_of(i, sources_[i]->start_time); };
  for (int i = 0; i < std::ssize(sources_); ++i) {
    const double change = timeline_.lag(0, i).offset - (start_of(i) - start_of(0));
    if (std::abs(change) > 0.5 / sources_[i]->rate.value()) return true;
  }
  if (before.methods().empty()) timeline_ = before;
  return false;
}

void FileSync::warn_of_doubts() const {
  if (is_pending() && !timeline_.methods().empty()) {
    options_.warn(
        {"not_synced", fmt::format("nothing shows how {} lies in time against {}, so all inputs go by "
                                   "their timestamps; give `offsets`",
                                   name(timeline_.first_stray()), name(0))});
  }
  const std::vector<Lag> found = lags();
  if (found.empty()) return;
  double end = std::numeric_limits<double>::infinity();
  double longest = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (sources_[i]->duration > 0) end = std::min(end, found[i].offset + sources_[i]->duration);
    longest = std::max(longest, sources_[i]->duration);
  }
  const double shared = end - std::ranges::max(found, {}, &Lag::offset).offset;
  if (shared <= 0) fail<NoAnswerError>("{} and the other files never all record at one time", name(0));
  if (shared < longest / 2) {
    options_.warn(
        {"trimmed", fmt::format("the files share only {:.1f} s, and the rest of the longest's {:.1f} s "
                                "is left out; `offsets` keeps it",
                                shared, longest)});
  }
}

std::vector<Lag> FileSync::lags() const {
  std::vector<Lag> found;
  for (int i = 0; i < std::ssize(sources_) && !is_pending(); ++i)
    found.push_back(timeline_.lag(reference_, i));
  return found;
}

std::vector<std::string> FileSync::methods() const {
  if (!options_.offsets.empty()) return {"offsets"};
  return is_pending() ? std::vector<std::string>() : timeline_.methods();
}

}  // namespace pixmoor
