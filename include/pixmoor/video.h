// Stitches the frames of several cameras as they arrive. docs/video.md explains how they are synchronised.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "pixmoor/features.h"
#include "pixmoor/project.h"
#include "pixmoor/video_frame.h"

namespace pixmoor {

struct RigCameraLook {
  std::array<double, 2> vignetting{};  ///< As in Exposure.
  /// A low-resolution u8 mask over the camera's frame, which is 0 where another camera is to be shown. If it
  /// is empty, seams run midway through the overlaps.
  Image seam{};
};

/// Cameras that are fixed to each other: 2 to 16, in the order of their inputs. An input whose frames
/// have two discs is two cameras with one `index`.
struct PIXMOOR_API Rig : Layout {
  std::vector<RigCameraLook> looks{};  ///< One for each camera, or none.

  static Rig load(const std::filesystem::path& path);
  void save(const std::filesystem::path& path) const;
};

struct CalibrationOptions {
  Model model = Model::automatic;
  Lens lens = Lens::automatic;
  FeatureKind features = FeatureKind::sift;
  std::vector<std::string> names{};  ///< What the rig and messages call the cameras.
  /// For each camera, or none: the clockwise quarter turns that make its frames upright.
  std::vector<int> quarter_turns{};
  std::vector<Image> masks{};  ///< For each camera, or none: as in VideoInput.
};

/// Calibrates a rig from matches pooled over several `moments`, each of which is one frame from every camera.
/// Throws a NoAnswerError that names the camera if one overlaps no other.
PIXMOOR_API Rig calibrate(Stream& stream, std::span<const std::vector<Frame>> moments,
                          const CalibrationOptions& options = {});

/// How VideoStitcher::calibrate takes its frames.
struct CalibrationSampling {
  int moments = 3;  ///< How many frames of each camera to pool, from successive runs of 1, 2, 4, ... frames.
  /// Keeps up to 64 of the frames that calibration reads, so that pull() still stitches them. Nothing is kept
  /// if a camera is live.
  bool keeps_frames = true;
  double timeout = 0;  ///< The seconds to wait for a frame of every camera; 0 means for ever.
};

struct VideoInput {
  VideoFormat format;
  double frame_rate = 30;
  double offset = 0;  ///< Seconds to add to its frames' times.
  /// When its queue is full, a live camera drops its oldest frame, and any other makes push() wait.
  bool live = false;
  double stall_timeout = 0;  ///< The seconds without a frame after which the rest go on; 0 means never.
  std::string name{};        ///< For messages.
  /// Optional: a u8 for each of the rig's pixels of this input, which is 0 where nothing may be shown.
  Image mask{};
};

enum class CameraState : std::uint8_t { running, stalled, ended };

enum class SeamMode : std::uint8_t {
  moving,  ///< They step round what moves, and the cameras bend to meet along them.
  fixed,   ///< The rig's own, which is several times as fast.
};

struct VideoOptions {
  Projection projection = Projection::automatic;
  bool full_sphere = false;
  int width = 0;  ///< In pixels; 0 keeps the cameras' scale.
  /// Of the panoramas: nv12, i420, p010 or i420_10. HDR is kept in ten bits, and tone-mapped for eight.
  PixelFormat pixels = PixelFormat::nv12;
  bool track = false;  ///< Registers every frame, for cameras that move relative to each other.
  /// How many seconds apart frames of one panorama may be; 0 means half the fastest camera's interval.
  double tolerance = 0;
  int queue_length = 3;  ///< Frames, for each camera.
  /// Called inside pull(), to enqueue work on each panorama. Its stream runs beside the next frame's stitch.
  std::function<void(Stream& stream, const Frame& panorama)> stage{};
  /// Called inside pull() when a camera stalls, returns or ends.
  std::function<void(int camera, CameraState state)> on_camera{};
  SeamMode seams = SeamMode::moving;

  /// The view, as in StitchOptions.
  bool crop = false;
  std::optional<double> yaw{};
  std::optional<double> pitch{};
  std::optional<double> roll{};
  std::array<double, 2> fov{};
  bool steady = false;  ///< Takes out the shake of a rig that turns as a whole, and follows its slow turns.
};

struct VideoPanorama : Frame {
  std::chrono::steady_clock::time_point arrival;  ///< When the first of its new frames was pushed.
  std::vector<double> camera_times;  ///< Of the frames shown, with offsets; NaN where there is none.
};

/// Each camera may push from a thread of its own, while one thread pulls. Copies share it.
class PIXMOOR_API VideoStitcher {
 public:
  /// Allocates all the memory that it will need. Throws an InputError that names the camera if the rig does
  /// not match the inputs.
  VideoStitcher(const Device& device, const Rig& rig, std::vector<VideoInput> inputs,
                const VideoOptions& options = {});
  /// For cameras whose rig is not known yet. Call set_rig() before format() or pull().
  VideoStitcher(const Device& device, std::vector<VideoInput> inputs, const VideoOptions& options = {});

  /// Finds a rig from the next frames that are pushed. Call it from the thread that pulls.
  Rig calibrate(const CalibrationOptions& options = {}, const CalibrationSampling& sampling = {});
  void set_rig(const Rig& rig);

  const std::vector<VideoInput>& inputs() const;
  const VideoFormat& format() const;
  /// Set if players can show the panoramas as a sphere.
  std::optional<SphereCoverage> sphere() const;

  /// Enqueues a copy of the frame. A camera's times must rise. Returns false if the camera has ended.
  bool push(int camera, const Frame& frame);
  /// The same through pinned memory. The frame may be changed as soon as the call returns.
  bool push(int camera, const HostFrame& frame);
  /// Says that a camera has no more frames. A push() that waits returns, and later ones do nothing.
  void end(int camera);
  /// Ends all cameras.
  void close();

  /// Waits for the next frames that belong together, enqueues their stitch, and hands the panorama to
  /// `consumer`. It is valid until the third pull() after this. Empty once the cameras have ended, or if no
  /// frames have come by the deadline.
  std::optional<VideoPanorama> pull(
      const StreamOrQueue& consumer,
      std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max());
  /// Returns true if pull() would not have to wait for frames.
  bool ready();

  /// The frames that were pushed and will never be shown.
  std::uint64_t dropped() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace pixmoor
