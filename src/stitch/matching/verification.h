#pragma once

#include "estimators/match_graph.h"
#include "pixmoor/stage_options.h"
#include "stitch/views/views.h"

namespace pixmoor {

/// Fills in the pair's inliers and photometric score if the photos overlap: enough matches must fit a
/// homography or, unless `lens` is rectilinear, a rotation between fisheyes; and the rest of the overlap must
/// agree under it. Inliers that fail only the second test, as those of a watermark or a repeated pattern do,
/// are removed, and the remaining matches are tried again. So are any on a round picture's rim.
void verify(TwoViewGeometry& geometry, const View& a, const View& b, Lens lens,
            const MatchingOptions& options = {});

/// Guided matching: keeps the matches that pass the ratio test, and those others that fit their homography.
void keep_guided_matches(TwoViewGeometry& geometry, const View& b, const MatchingOptions& options);

}  // namespace pixmoor
