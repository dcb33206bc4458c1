#include "video/capture/input_timing.h"

#include "base/fail.h"
#include "video/calibration/rig.h"

namespace pixmoor {
namespace {

// Files that start within 10 s of each other are assumed to share a clock, and get the earliest start;
// otherwise each gets its own start. A transport stream's clock has an arbitrary origin, so without offsets
// it can share a clock only with other transport streams.
double origin_of(const VideoSource& source, const Sources& sources, bool has_offsets) {
  constexpr double shared_clock = 10;
  double first = source.start_time;
  double last = first;
  for (const auto& other : sources) {
    if (!has_offsets && other->is_transport_stream != source.is_transport_stream) continue;
    first = std::min(first, other->start_time);
    last = std::max(last, other->start_time);
  }
  return last - first < shared_clock ? first : source.start_time;
}

void require_start(const Sources& sources, const FeedOptions& options, const InputTiming& timing,
                   bool needs_all) {
  int ended = 0;
  for (int i = 0; i < std::ssize(sources); ++i) {
    const VideoSource& source = *sources[i];
    const std::string name = camera_name(i, options.locations[i]);
    if (source.is_live) fail<InputError>("`start`: {} is live, and cannot skip ahead", name);
    if (source.duration == 0 || timing.time_of(i, source.start_time + source.duration) > *timing.begin)
      continue;
    if (needs_all || ++ended == std::ssize(sources))
      fail<InputError>("`start` is {:g} s, which is past the end of {}", options.start, name);
  }
}

}  // namespace

InputTiming time_inputs(const Sources& sources, const FeedOptions& options, std::span<const Lag> lags) {
  if (!options.offsets.empty() && options.offsets.size() != sources.size())
    fail<InputError>("`offsets` has {} values, but there are {} inputs", options.offsets.size(),
                     sources.size());
  if (!(options.start >= 0 && std::isfinite(options.start)))
    fail<InputError>("`start` is {}; expected 0 or more", options.start);
  InputTiming timing;
  std::vector<double> starts;
  for (int i = 0; i < std::ssize(sources); ++i) {
    const double first = sources[i]->start_time;
    InputClock clock{first, origin_of(*sources[i], sources, !options.offsets.empty() || !lags.empty())};
    if (!options.offsets.empty()) clock.offset = options.offsets[i];
    if (!lags.empty()) {
      // The first input's offset is 0.
      const double zero = i == 0 ? first - clock.origin : starts[0];
      clock.offset = zero - (first - clock.origin) + (lags[i].offset - lags[0].offset);
      clock.drift = lags[i].drift;
    }
    timing.clocks.push_back(clock);
    starts.push_back(timing.time_of(i, first));
  }
  if (!lags.empty()) timing.begin = std::ranges::max(starts);
  if (options.start > 0) {
    timing.begin = timing.begin.value_or(std::ranges::min(starts)) + options.start;
    require_start(sources, options, timing, !lags.empty());
  }
  return timing;
}

SourceOptions file_options(const FeedOptions& options, const WarningHandler& warn) {
  return {.should_stop = options.should_stop, .warn = warn, .demuxer_options = options.demuxer_options};
}

Sources open_files(const FeedOptions& options, const WarningHandler& warn) {
  Sources sources;
  for (const std::string& location : options.locations) {
    SourceOptions source = file_options(options, warn);
    source.track = track_of(options, sources.size());
    sources.push_back(open_video(location, source));
  }
  return sources;
}

}  // namespace pixmoor
