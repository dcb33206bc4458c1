#include "io/video/video_clock.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <utility>

#include "base/median.h"

namespace pixmoor {
namespace {

// Containers round times to a millisecond, so jitter below this many seconds is ignored.
constexpr double rounding = 0.0025;
constexpr double long_gap = 10;

double mean_near(std::span<const double> values, double centre, double reach) {
  double sum = 0;
  int count = 0;
  for (const double value : values) {
    if (std::abs(value - centre) > reach) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : centre;
}

/// Whether frames are missing just before index `at`, which shows as a step of about a frame or more in the
/// estimates from there on.
bool is_gap(std::span<const double> estimates, std::size_t at, double interval, double jitter) {
  constexpr std::size_t most = 6;
  const std::span before = estimates.first(at).last(std::min(at, most));
  const std::span after = estimates.subspan(at).first(std::min(estimates.size() - at, most));
  const auto mean = [](std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  };
  const double rise = mean(after) - mean(before);
  const double uncertainty = jitter / static_cast<double>(std::min(before.size(), after.size()));
  return rise > 0.7 * interval + uncertainty && after.front() - before.back() > rise / 3 &&
         std::ranges::min(after) > std::ranges::max(before);
}

/// The median absolute second difference of the times. Gaps and changes of rate are rare, and do not affect
/// it.
double measure_jitter(std::span<const double> times, std::vector<double>& scratch) {
  constexpr std::size_t fewest = 5;
  if (times.size() < fewest) return 0;
  scratch.clear();
  for (std::size_t i = 2; i < times.size(); ++i)
    scratch.push_back(std::abs(times[i] - 2 * times[i - 1] + times[i - 2]));
  return median_of(scratch);
}

/// Whether the steps between the times are often too long and also often too short. Lost frames alone make
/// only long steps.
bool is_jittery(std::span<const double> times, double interval) {
  std::size_t longer = 0;
  std::size_t shorter = 0;
  for (std::size_t i = 1; i < times.size(); ++i) {
    longer += times[i] - times[i - 1] > interval + rounding / 2 ? 1 : 0;
    shorter += times[i] - times[i - 1] < interval - rounding / 2 ? 1 : 0;
  }
  return std::min(longer, shorter) > times.size() / 6;
}

/// The peak of the times' periodogram near `rough`, which lost frames do not move. Returns `rough` if jitter
/// leaves no clear peak.
double rate_of_lattice(std::span<const double> times, double rough) {
  const auto count = static_cast<double>(times.size());
  double peak = std::max(0.55 * count, 2 * std::sqrt(count));
  double best = rough;
  for (int thousandths = 900; thousandths <= 1200; ++thousandths) {
    const double rate = rough * thousandths / 1000;
    std::complex<double> sum;
    for (const double time : times) sum += std::polar(1.0, 2 * std::numbers::pi * rate * (time - times[0]));
    if (std::abs(sum) <= peak) continue;
    peak = std::abs(sum);
    best = rate;
  }
  return best;
}

}  // namespace

// Each neighbour k frames away gives an estimate of this frame's time: t[i + k] - k * interval. The result is
// a robust mean of the estimates up to the nearest gap on each side, which leaves out those far from their
// median.
double JitterFilter::next(double time, std::span<const double> ahead) {
  const std::size_t own = past_.size();
  window_.assign(past_.begin(), past_.end());
  window_.push_back(time);
  window_.insert(window_.end(), ahead.begin(), ahead.begin() + std::min(reach, ahead.size()));
  past_.push_back(time);
  if (past_.size() > reach) past_.pop_front();
  const double jitter = measure_jitter(window_, scratch_);
  // Jitter persists even if a few frames happen to show little, so its measure is a decaying maximum.
  peak_jitter_ = std::max(0.95 * peak_jitter_, is_jittery(window_, interval_) ? jitter : 0);
  if (peak_jitter_ < rounding) return time;

  for (std::size_t i = 0; i < window_.size(); ++i)
    window_[i] -= (static_cast<double>(i) - static_cast<double>(own)) * interval_;
  std::size_t begin = own;
  while (begin > 0 && !is_gap(window_, begin, interval_, peak_jitter_)) --begin;
  std::size_t end = own + 1;
  while (end < window_.size() && !is_gap(window_, end, interval_, peak_jitter_)) ++end;
  const std::span estimates = std::span(window_).subspan(begin, end - begin);
  const std::size_t each_side = std::min(own - begin, end - 1 - own);
  scratch_.assign(window_.begin() + own - each_side, window_.begin() + own + each_side + 1);
  // Near a gap or an end the median is of few values, so the mean is taken again around the first mean.
  const double gate = std::max(1.75 * peak_jitter_, 0.75 * interval_);
  const double even = mean_near(estimates, mean_near(estimates, median_of(scratch_), gate), gate);
  // A larger deviation is real rather than jitter, so the time is kept.
  return std::abs(even - time) <= std::max(0.05, interval_ / 2) ? even : time;
}

std::optional<double> measured_rate(std::span<const double> times, double stated) {
  std::vector<double> values;
  if (measure_jitter(times, values) < rounding) return std::nullopt;
  // Spans of several frames even out the jitter, and their median passes over long gaps.
  const std::size_t span = std::max<std::size_t>(2, times.size() / 8 * 2);
  values.clear();
  for (std::size_t i = span; i < times.size(); ++i) values.push_back(times[i] - times[i - span]);
  const double rough = static_cast<double>(span) / median_of(values);
  if (!(rough > 0 && rough <= 1000)) return std::nullopt;
  const double rate = rate_of_lattice(times, rough);
  const auto is_near = [](double a, double b, double share) { return std::abs(a / b - 1) < share; };
  const bool is_standard =
      is_near(stated, std::round(stated), 1e-6) || is_near(stated * 1.001, std::round(stated), 1e-6);
  // Lost frames lower the measured rate, so a standard stated rate is trusted even if it is somewhat higher.
  if (is_standard && rate > 0.8 * stated && rate < 1.05 * stated) return std::nullopt;
  for (const double usual : {10, 12, 15, 20, 25, 24, 30, 50, 48, 60, 100, 120}) {
    if (is_near(rate, usual, 0.025)) return usual;
  }
  return rate;
}

bool FileClock::is_suspect(double stamp) const {
  return last_ && (stamp + shift_ - *last_ < interval_ / 10 || stamp + shift_ - *last_ > 1.75 * interval_);
}

// The first timestamp is an outlier if the following ones lie before it, or long after it and close together.
double FileClock::first(double stamp, std::span<const double> ahead) const {
  if (ahead.size() < 3) return stamp;
  const double middle = ahead[ahead.size() / 2];
  const double reach = 2 * interval_ * static_cast<double>(ahead.size());
  const double next = *std::ranges::lower_bound(ahead, middle - reach);
  const bool is_late = next < stamp && ahead[1] < stamp + interval_ / 10;
  const bool is_early = ahead[0] - stamp > long_gap && ahead[2] - ahead[0] < 1;
  return is_late || is_early ? next - interval_ : stamp;
}

double FileClock::after_a_gap(double time, std::span<const double> ahead) {
  const double expected = *last_ + interval_;
  const double gap = time - *last_;
  // No later frame can confirm the last frame's timestamp, so it is accepted only if the gap is plausible.
  if (ahead.empty()) return was_corrected_ || gap > std::max(1.0, 2 * longest_step_) ? expected : time;
  // This timestamp is an outlier if later frames lie within the gap, or just after it because a muxer has
  // forced them to rise by a tick each.
  const auto next = std::ranges::upper_bound(ahead, *last_);
  if (next != ahead.end() && *next < time + interval_ / 10)
    return std::min(expected, std::max((*last_ + *next) / 2, *next - interval_));
  if (!may_jump_ || gap <= long_gap) return time;
  shift_ += expected - time;
  return expected;
}

double FileClock::after_a_step_back(double time, std::span<const double> ahead) {
  const double expected = *last_ + interval_;
  // If the frames that follow go on from the last one, only this timestamp is wrong.
  const auto next = std::ranges::upper_bound(ahead, *last_ + interval_ / 10);
  const auto behind = static_cast<double>(next - ahead.begin());
  if (next != ahead.end() && *next > *last_ + (behind + 1.5) * interval_) return expected;
  if (behind == 0 && next != ahead.end()) return (*last_ + *next) / 2;
  if (time > *last_ - interval_ / 2) return std::max(time, *last_ + interval_ / 100);
  shift_ += expected - time;
  return expected;
}

double FileClock::next(std::optional<double> stamp, std::span<const double> ahead) {
  double time = last_ ? *last_ + interval_ : 0;
  std::vector<double> later;
  if (stamp) {
    const double old_shift = shift_;
    const double own = *stamp + shift_;
    for (const double other : ahead) later.push_back(other + shift_);
    std::ranges::sort(later);
    time = !last_                ? first(own, later)
           : !is_suspect(*stamp) ? own
           : own > time          ? after_a_gap(own, later)
                                 : after_a_step_back(own, later);
    was_corrected_ = std::abs(time - own) > 1.5 * interval_;
    for (double& other : later) other += shift_ - old_shift;
    std::erase_if(later, [&](double other) { return other <= time; });
  }
  if (last_) longest_step_ = std::max(longest_step_, time - *last_);
  last_ = time;
  return last_given_ = std::max(jitter_.next(time, later), last_given_ + interval_ / 100);
}

double LiveClock::next(std::optional<double> stamp, double now) {
  constexpr double jump = 1;
  constexpr double drift_per_frame = 1e-5;
  double time = now;
  if (stamp) {
    const double step = *stamp - std::exchange(last_stamp_, *stamp);
    const double delay = now - *stamp;
    // The offset is updated only when a timestamp is consistent with the one before, so a single outlier
    // cannot move it.
    if (!shift_) {
      shift_ = delay;
    } else if (step > 0 && step < std::max(2.5 * interval_, 1.25 * (now - last_))) {
      shift_ = delay < *shift_ + jump ? std::min(*shift_ + drift_per_frame, delay) : delay;
    }
    time = std::min(now, *stamp + *shift_);
    if (time <= last_) time = std::min(now, last_ + interval_);
  }
  return last_ = std::max(time, last_ + interval_ / 100);
}

}  // namespace pixmoor
