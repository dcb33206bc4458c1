#pragma once

#include <algorithm>
#include <optional>

#include "pixmoor/stitch.h"
#include "runtime/section.h"
#include "runtime/stopwatch.h"

namespace pixmoor {

/// Times the stages of a job, and reports each as progress.
class Stages {
 public:
  explicit Stages(decltype(StitchOptions::progress) progress = {}) : progress_(std::move(progress)) {}

  /// Ends the stage before. A stage that runs again, for a further panorama, adds to its time.
  void begin(std::string_view stage, double done) {
    end_current();
    section_.emplace(stage);
    current_ = std::ranges::find(times_, stage, &StageTime::stage) - times_.begin();
    if (current_ == times_.size()) times_.push_back({std::string(stage)});
    done_ = std::max(done_, done);
    if (progress_) progress_(stage, done_);
  }

  std::vector<StageTime> finish() {
    end_current();
    return std::move(times_);
  }

 private:
  void end_current() {
    section_.reset();
    const double elapsed = stopwatch_.lap_ms();
    if (!times_.empty()) times_[current_].milliseconds += elapsed;
  }

  decltype(StitchOptions::progress) progress_;
  Stopwatch stopwatch_;
  std::optional<Section> section_;
  std::vector<StageTime> times_;
  std::size_t current_ = 0;
  double done_ = 0;
};

}  // namespace pixmoor
