#include "video/sync/sender_clocks.h"

#include <algorithm>

namespace pixmoor {

std::optional<double> SenderClocks::common_lag() const {
  const auto [least, most] = std::ranges::minmax(lags_);
  return least && *most - *least <= longest_delay ? least : std::nullopt;
}

double SenderClocks::align(int camera, double lag) {
  const std::scoped_lock lock(mutex_);
  lags_[camera] = lag;
  return common_lag().value_or(lag) - lag;
}

double SenderClocks::offset(int camera) const {
  const std::scoped_lock lock(mutex_);
  const std::optional<double> common = common_lag();
  return common ? *common - *lags_[camera] : 0;
}

int SenderClocks::first_silent() const {
  const std::scoped_lock lock(mutex_);
  const auto silent = std::ranges::find_if(lags_, [](const std::optional<double>& lag) { return !lag; });
  return silent == lags_.end() ? -1 : static_cast<int>(silent - lags_.begin());
}

bool SenderClocks::is_aligned() const {
  const std::scoped_lock lock(mutex_);
  return common_lag().has_value();
}

}  // namespace pixmoor
