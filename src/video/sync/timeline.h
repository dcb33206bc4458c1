#pragma once

#include <string>
#include <vector>

namespace pixmoor {

/// How two recordings lie in time. What the second has `t` seconds after its first frame, the first has
/// `offset + (1 + drift) * t` seconds after its own.
struct Lag {
  double offset = 0;
  double drift = 0;
};

/// Places recordings on one clock, from the lags between pairs of them.
class Timeline {
 public:
  explicit Timeline(int count);

  /// Moves `second`, and all that are joined to it, onto the clock of `first`.
  void join(int first, int second, Lag lag, const std::string& method);
  bool are_joined(int first, int second) const { return groups_[first] == groups_[second]; }
  /// The first recording that is not joined to recording 0, or -1.
  int first_stray() const;
  Lag lag(int first, int second) const;
  /// Each method that has joined a pair, once.
  const std::vector<std::string>& methods() const { return methods_; }

 private:
  std::vector<int> groups_;
  std::vector<Lag> places_;  // each on the clock of its group
  std::vector<std::string> methods_;
};

}  // namespace pixmoor
