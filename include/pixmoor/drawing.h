// Pictures of keypoints and matches, for people to look at. Each takes grey, RGB or RGBA of u8, u16, f16 or
// f32 on the host, and returns a new picture of RGB u8. Whatever lies outside it is left out.
#pragma once

#include <optional>
#include <span>

#include "pixmoor/export.h"
#include "pixmoor/features.h"
#include "pixmoor/homography.h"

namespace pixmoor {

/// The image with a circle of its size and a line at its angle for each keypoint. One with no size gets a
/// small circle.
PIXMOOR_API Image draw_keypoints(const Image& image, std::span<const Keypoint> keypoints);

/// Both images side by side, with inliers in green and outliers in red. Up to 60 of the inliers, evenly
/// spaced, are joined by lines. `inliers` are indices into `matches`; without them all count as inliers.
PIXMOOR_API Image draw_matches(const Image& a, const Image& b, std::span<const Correspondence> matches,
                               std::optional<std::span<const int>> inliers = {});
/// The same for matches whose queries are keypoints of `a`, and whose trains are those of `b`.
PIXMOOR_API Image draw_matches(const Image& a, std::span<const Keypoint> a_keypoints, const Image& b,
                               std::span<const Keypoint> b_keypoints, std::span<const Match> matches,
                               std::optional<std::span<const int>> inliers = {});

}  // namespace pixmoor
