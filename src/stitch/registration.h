// From photos on the device to the graph of their overlaps.
#pragma once

#include "geometry/match_graph.h"
#include "pixmoor/features.h"
#include "stitch/stages.h"

namespace pixmoor {

/// A photo's features, found at a size that suits registration.
struct RegistrationFeatures {
  Features features;
  int shrink;           ///< Keypoints are in the photo shrunken by this factor.
  double finest_pixel;  ///< A pixel of the first octave, in the photo's pixels.
};

RegistrationFeatures find_registration_features(Stream& stream, const DeviceArray& photo);

/// Matches all pairs, and verifies which overlap. Only the cameras' sizes are used.
std::vector<Link> link_photos(Stream& stream, std::span<const RegistrationFeatures> photos,
                              std::span<const Camera> cameras, Stages& stages);

}  // namespace pixmoor
