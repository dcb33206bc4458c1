#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "pixmoor/device_array.h"
#include "pixmoor/export.h"
#include "pixmoor/image_file.h"

namespace pixmoor {

enum class Projection : std::uint8_t { automatic, planar, cylindrical, spherical };

struct StitchOptions {
  Projection projection = Projection::automatic;
  bool full_sphere = false;  ///< The whole 2:1 equirectangular image, uncropped.
  int width = 0;             ///< In pixels; 0 keeps the photos' scale.
  /// Called on the calling thread as each stage starts, with the share of the job done. It may throw to
  /// cancel.
  std::function<void(std::string_view stage, double done)> progress;
};

/// Camera axes are x right, y down, z forward. The optical centre is the middle of the upright photo.
struct PlacedPhoto {
  std::string name;
  double focal_px = 0;
  /// A point at radius r appears at r * (1 + distortion * r * r), with r in half diagonals of the photo.
  double distortion = 0;
  std::array<double, 9> rotation{};  ///< From the camera's frame to the panorama's, row by row.
  std::array<double, 3> gain{};      ///< The factors applied to red, green and blue, below the highlights.
};

struct PIXMOOR_API Panorama {
  DeviceArray image;  ///< 8-bit RGB, black where nothing was seen.
  Projection projection = Projection::automatic;
  bool full_circle = false;
  double rms_px = 0;  ///< The reprojection error of the matches used, in the photos' pixels.
  std::vector<PlacedPhoto> photos;

  /// Downloads the image and writes it as write_image() does.
  void save(const std::filesystem::path& path, int jpeg_quality = 92) const;
};

struct LeftOut {
  std::string name;
  std::string reason;
};

/// Time on the host's clock. Work that a stage only enqueues counts towards the next one that waits.
struct StageTime {
  std::string stage;
  double milliseconds = 0;
};

struct StitchResult {
  std::vector<Panorama> panoramas;  ///< At least one; the one of most photos first.
  std::vector<LeftOut> left_out;
  std::vector<StageTime> timings;
};

/// Stitches photos taken by turning a camera, in any order. Throws NoAnswerError if no two overlap.
PIXMOOR_API StitchResult stitch(Stream& stream, std::vector<Photo> photos, const StitchOptions& options = {});

/// The same from files and folders, which are decoded while the device starts. `device` is as in
/// Device::open.
PIXMOOR_API StitchResult stitch(const std::vector<std::filesystem::path>& files_or_folders,
                                const StitchOptions& options = {}, std::string_view device = {});

}  // namespace pixmoor
