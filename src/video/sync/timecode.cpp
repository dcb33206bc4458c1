#include "video/sync/timecode.h"

#include <array>
#include <charconv>
#include <cmath>

namespace pixmoor {

std::optional<double> timecode_seconds(const std::string& text, double rate) {
  std::array<int, 4> fields{};
  char mark = ':';
  const char* next = text.data();
  const char* end = next + text.size();
  for (int& field : fields) {
    if (next != text.data()) {
      if (next == end) return std::nullopt;
      mark = *next++;
    }
    const auto [after, error] = std::from_chars(next, end, field);
    if (error != std::errc() || field < 0 || (mark != ':' && mark != ';' && mark != '.')) return std::nullopt;
    next = after;
  }
  const auto [hours, minutes, seconds, frames] = fields;
  const double nominal = std::round(rate);
  if (next != end || hours > 24 || minutes > 59 || seconds > 59 || frames >= nominal) return std::nullopt;
  const int all_minutes = 60 * hours + minutes;
  double count = (60.0 * all_minutes + seconds) * nominal + frames;
  // Drop-frame counting leaves out two numbers of every 30 at each minute but every tenth.
  const int short_minutes = all_minutes - all_minutes / 10;
  if (mark != ':' && std::fmod(nominal, 30) == 0) count -= nominal / 15 * short_minutes;
  return count / rate;
}

std::optional<double> timecode_gap(const std::string& first, double first_rate, const std::string& second,
                                   double second_rate) {
  const std::optional<double> from = timecode_seconds(first, first_rate);
  const std::optional<double> to = timecode_seconds(second, second_rate);
  if (!from || !to) return std::nullopt;
  const bool drops = first.find_first_of(";.") != std::string::npos;
  return std::remainder(*to - *from, *timecode_seconds(drops ? "24:00:00;00" : "24:00:00:00", first_rate));
}

}  // namespace pixmoor
