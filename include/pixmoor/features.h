#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "pixmoor/device_array.h"
#include "pixmoor/export.h"

namespace pixmoor {

struct FeatureSet;
struct MatchBatch;

/// The fields mean what they do in OpenCV, but positions have pixel centres at whole numbers, where those of
/// OpenCV's SIFT are 0.25 too large.
struct Keypoint {
  float x = 0;
  float y = 0;
  float size = 0;      ///< The diameter of its neighbourhood, in pixels.
  float angle = 0;     ///< Degrees clockwise from the x axis, in [0, 360).
  float response = 0;  ///< Its strength.
  /// For ORB, the pyramid level. For SIFT, the octave, the layer and the sub-layer offset, packed from the
  /// low byte up.
  int octave = 0;

  bool operator==(const Keypoint&) const = default;
};

/// Keypoints and their descriptors, on a device: 128 bytes each as in SIFT, 32 of bits as in ORB, or up to
/// 4,096 floats, as networks give. Copies share them; use them from one thread at a time.
class PIXMOOR_API Features {
 public:
  /// Uploads features found elsewhere. `descriptors` has one row for each keypoint: 128 or 32 u8, or any
  /// number of f32 or f16, which are kept as f32.
  Features(Stream& stream, std::span<const Keypoint> keypoints, const Image& descriptors);
  /// The same for descriptors that are on the device, where they are copied.
  static Features from_device(Stream& stream, std::span<const Keypoint> keypoints,
                              const DeviceArray& descriptors);

  /// The number of keypoints. The first call of this or of the two below waits for the detector.
  int size(Stream& stream) const;
  /// Copies the keypoints to the host, and waits.
  std::vector<Keypoint> keypoints(Stream& stream) const;
  /// One row of u8 or f32 for each keypoint, still on the device.
  DeviceArray descriptors(Stream& stream) const;
  /// Enqueues a copy of the features with these indices, in that order. It needs their number, as size()
  /// does.
  Features select(Stream& stream, std::span<const int> indices) const;

 private:
  friend struct FeatureSet;
  explicit Features(std::shared_ptr<FeatureSet> set) : set_(std::move(set)) {}
  std::shared_ptr<FeatureSet> set_;
};

/// The defaults are OpenCV's, as are the three layers an octave and the base blur of 1.6.
struct SiftOptions {
  int max_features = 0;  ///< Keep only the strongest; 0 keeps all.
  float contrast_threshold = 0.04F;
  float edge_threshold = 10;
  bool double_image = true;  ///< Doubling finds the finest features, at four times the work.
  double data_range = 0;     ///< The value of white, such as 4095 for 12 bits; 0 finds the range in use.
  DeviceArray mask{};        ///< Optional: one u8 a pixel, 0 where no keypoint may lie.
  /// RootSIFT: each value is the square root of its share of their sum, scaled by 512. It matches better.
  bool root = false;
};

/// Enqueues SIFT on a grey, RGB or RGBA image of u8, u16 or f32. Keypoints come strongest first.
PIXMOOR_API Features sift(Stream& stream, const DeviceArray& image, const SiftOptions& options = {});

/// The same for `count` pictures that lie one below another, in one set of launches. Each gets the features
/// that it would alone, but all share one data range. A mask covers one picture, and so each, or the whole
/// batch.
PIXMOOR_API std::vector<Features> sift_batch(Stream& stream, const DeviceArray& pictures, int count,
                                             const SiftOptions& options = {});

/// Enqueues SIFT's descriptors of the caller's keypoints, in their order. Only their positions, which must
/// lie in the image, their sizes and their angles are read; an angle of -1 counts as 0. Of the options, the
/// detector's have no effect.
PIXMOOR_API Features describe_sift(Stream& stream, const DeviceArray& image,
                                   std::span<const Keypoint> keypoints, const SiftOptions& options = {});

/// One bit of ORB: it is 1 if the blurred image is darker at (x1, y1) than at (x2, y2). The four are in that
/// order, in pixels from a keypoint whose angle is 0.
using OrbTest = std::array<int, 4>;

struct OrbOptions {
  int max_features = 2000;  ///< Divided among the levels in proportion to their side lengths.
  int levels = 8;
  float scale_factor = 1.2F;  ///< From one level to the next: more than 1, and at most 2.
  int fast_threshold = 20;
  bool spread = false;  ///< Prefers the best corner of each part of the image to the strongest of all.
  DeviceArray mask{};   ///< Optional: one u8 a pixel, 0 where no keypoint may lie.
  /// 256 tests within 18.5 pixels of the keypoint, such as OpenCV's; empty for pixmoor's own.
  std::vector<OrbTest> pattern{};
  double data_range = 0;  ///< As for SIFT.
};

/// Enqueues ORB on the same image types as sift(). Keypoints are sorted by level, and then strongest first.
PIXMOOR_API Features orb(Stream& stream, const DeviceArray& image, const OrbOptions& options = {});

/// The same for a batch, as sift_batch() takes it.
PIXMOOR_API std::vector<Features> orb_batch(Stream& stream, const DeviceArray& pictures, int count,
                                            const OrbOptions& options = {});

enum class FeatureKind : std::uint8_t { sift, orb };

struct Match {
  int query = 0;
  int train = 0;
  float distance = 0;         ///< To the nearest train descriptor: Euclidean, or for bits Hamming.
  float second_distance = 0;  ///< To the next nearest; infinite if there is none.

  bool operator==(const Match&) const = default;
};

struct MatchOptions {
  float ratio = 0.8F;        ///< Keep a match if distance < ratio * second_distance; 1 keeps all.
  bool cross_check = false;  ///< Keep a match only if its query is also its train's nearest.
};

/// Two indices into a list of Features.
struct FeaturePair {
  int query = 0;
  int train = 0;
};

/// The matches of a batch of pairs, on a device. Copies share them; use them from one thread at a time.
class PIXMOOR_API Matches {
 public:
  /// Returns the matches of one pair, sorted by query index. The first call waits and downloads all pairs.
  std::vector<Match> read(Stream& stream, int pair = 0) const;

 private:
  friend struct MatchBatch;
  explicit Matches(std::shared_ptr<MatchBatch> batch) : batch_(std::move(batch)) {}
  std::shared_ptr<MatchBatch> batch_;
};

/// Enqueues an exact search for each query's two nearest train descriptors. Ties go to the lower index.
/// Descriptors must be of one length; 128 floats may meet SIFT's bytes. One that is not finite matches
/// nothing.
PIXMOOR_API Matches match(Stream& stream, const Features& query, const Features& train,
                          const MatchOptions& options = {});
/// The same for up to 32,767 pairs at once.
PIXMOOR_API Matches match(Stream& stream, std::span<const Features> features,
                          std::span<const FeaturePair> pairs, const MatchOptions& options = {});

}  // namespace pixmoor
