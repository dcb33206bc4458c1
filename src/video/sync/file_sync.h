#pragma once

#include "video/capture/input_timing.h"

namespace pixmoor {

/// Finds how a job's files lie in time, by the means that its `sync` allows.
class FileSync {
 public:
  /// Tries the sound, then timecode. Throws if `sync` names a means that the inputs lack, or that fails.
  explicit FileSync(const VideoJob& job);

  /// Tries the motion in the overlaps, for files that are not yet joined. Returns whether that moved them.
  bool try_motion(const Rig& rig);
  /// Warns if only some files were joined, or if they share little of their length.
  void warn_of_doubts() const;

  /// Each file's lag from the one whose audio is kept, since that cannot be stretched. Empty unless all files
  /// are joined.
  std::vector<Lag> lags() const;
  std::vector<std::string> methods() const;

 private:
  using Match = std::function<std::optional<Lag>(int first, int second)>;

  void join_by(const std::string& method, const Match& match);
  void try_sound();
  void try_timecode();
  void require_all_joined() const;
  bool is_pending() const { return !sources_.empty() && timeline_.first_stray() >= 0; }
  std::string name(int camera) const;

  FeedOptions options_;
  Sources sources_;
  Timeline timeline_;
  int reference_ = 0;
};

}  // namespace pixmoor
