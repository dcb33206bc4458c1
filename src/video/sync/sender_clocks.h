#pragma once

#include <mutex>
#include <optional>
#include <vector>

namespace pixmoor {

/// Aligns live cameras whose own clocks agree. A camera's lag is when its frames arrive, on the host's clock,
/// minus when it says that it took them. Each is moved back by as much as it lags the promptest, so the
/// host's clock need not agree with theirs. Each camera may call from a thread of its own.
class SenderClocks {
 public:
  /// Cameras that seem to be more seconds apart than this have clocks that disagree.
  static constexpr double longest_delay = 1;

  explicit SenderClocks(int count) : lags_(count) {}

  /// Notes a camera's lag, and returns what to add to its times.
  double align(int camera, double lag);
  /// What to add to a camera's times. It is 0 until all have told their lags, and while those disagree.
  double offset(int camera) const;
  /// The first camera that has not told its lag, or -1.
  int first_silent() const;
  bool is_aligned() const;

 private:
  std::optional<double> common_lag() const;

  mutable std::mutex mutex_;
  std::vector<std::optional<double>> lags_;
};

}  // namespace pixmoor
