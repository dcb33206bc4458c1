// How the timestamps of a rig's inputs become times on one clock.
#pragma once

#include "io/video/video_file.h"
#include "video/sync/timeline.h"

namespace pixmoor {

using Sources = std::vector<std::unique_ptr<VideoSource>>;

struct InputClock {
  double first_stamp = 0;
  double origin = 0;  ///< The timestamp that counts as time 0, before the offset.
  double offset = 0;
  double drift = 0;  ///< How much the offset grows each second after the first frame.
};

struct InputTiming {
  double time_of(int camera, double stamp) const {
    const InputClock& clock = clocks[camera];
    return stamp - clock.origin + clock.offset + clock.drift * (stamp - clock.first_stamp);
  }
  double stamp_of(int camera, double time) const {
    const InputClock& clock = clocks[camera];
    return clock.first_stamp + (time - time_of(camera, clock.first_stamp)) / (1 + clock.drift);
  }

  std::vector<InputClock> clocks;
  std::optional<double> begin;  ///< Frames before this time are left out.
};

/// `lags` is empty, or says how the files were found to lie. They then begin when the last of them does.
/// Throws InputError if the options' offsets or start do not suit the sources.
InputTiming time_inputs(const Sources& sources, const FeedOptions& options, std::span<const Lag> lags);

inline int track_of(const FeedOptions& options, std::size_t input) {
  return input < options.tracks.size() ? options.tracks[input] : 0;
}
SourceOptions file_options(const FeedOptions& options, const WarningHandler& warn);
/// Opens locations that are all plain files, for decoding on the host.
Sources open_files(const FeedOptions& options, const WarningHandler& warn);

}  // namespace pixmoor
