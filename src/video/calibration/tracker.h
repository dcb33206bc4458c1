#pragma once

#include "estimators/control_points.h"
#include "pixmoor/graph.h"
#include "stitch/matching/photo_features.h"
#include "video/capture/frame_set.h"

namespace pixmoor {

/// Enqueues ORB on each frame, at the size that the rig has for it. `inputs` is as inputs_of() gives it.
std::vector<PhotoFeatures> detect_in_frames(Stream& stream, const FrameSet& frames,
                                            std::span<const Camera> cameras, std::span<const int> inputs,
                                            const DetectorOptions& detector);

/// Tracks the poses of cameras that move relative to each other, by matching ORB features in every frame. The
/// lenses stay as calibrated.
class Tracker {
 public:
  Tracker(const Rig& rig, const FrameSet& frames);

  /// Updates the poses from the current frames of the cameras that are shown, and waits for the device to do
  /// so. Returns false, and keeps the poses, if no pair gave usable matches or the fit failed.
  bool update(Stream& stream, const std::vector<bool>& shown);
  const std::vector<Camera>& cameras() const { return cameras_; }

 private:
  struct Detections {
    std::vector<PhotoFeatures> features;
    Matches matches;
  };

  static Detections detect(Stream& stream, const FrameSet& frames, std::span<const Camera> cameras,
                           std::span<const int> inputs, std::span<const FeaturePair> pairs);
  ControlPoints find_control_points(std::size_t pair, const std::vector<Correspondence>& matches);
  std::vector<Camera> fit(std::span<const ControlPoints> point_sets) const;

  std::vector<Camera> calibrated_;
  std::vector<Camera> cameras_;
  std::vector<FeaturePair> pairs_;
  std::vector<double> usual_inliers_;  // a decaying maximum of each pair's inlier count
  Graph<Detections> graph_;
};

}  // namespace pixmoor
