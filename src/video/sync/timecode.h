#pragma once

#include <optional>
#include <string>

namespace pixmoor {

/// The real seconds since 00:00:00:00 of an SMPTE timecode, at that frame rate. A semicolon or a full stop
/// before the frames marks drop-frame counting. Empty if the text is no timecode.
std::optional<double> timecode_seconds(const std::string& text, double rate);

/// How many seconds the second timecode is after the first, by the shorter way round midnight.
std::optional<double> timecode_gap(const std::string& first, double first_rate, const std::string& second,
                                   double second_rate);

}  // namespace pixmoor
