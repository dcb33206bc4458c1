#pragma once

#include <optional>
#include <span>

#include "stitch/hints/preview.h"

namespace pixmoor {

/// The longitude about which the previews show the least detail, or nothing if they show none anywhere.
/// `to_level` turns the previews' frame into the one in which longitudes are measured.
std::optional<double> plainest_longitude(std::span<const Preview> previews, const Matrix3& to_level);

}  // namespace pixmoor
