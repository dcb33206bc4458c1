// The C API's rigs and video stitcher.
#include "pixmoor/video.h"

#include <atomic>
#include <cmath>

#include "frames.h"
#include "stitch.h"

using namespace pixmoor;
using namespace pixmoor::c;

namespace {

struct CameraSlot {
  std::mutex push_mutex;
  std::atomic<bool> has_ended = false;
};

struct SharedVideoStitcher {
  SharedVideoStitcher(const Device& device, VideoStitcher made)
      : stitcher(std::move(made)), consumer(device), cameras(stitcher.inputs().size()) {}

  VideoStitcher stitcher;
  // A pull that waited on a caller's stream would lock out the cameras that share it.
  Stream consumer;
  std::recursive_mutex pull_mutex;  // Recursive, since a callback may ask for the format.
  std::vector<CameraSlot> cameras;
};

}  // namespace

template <>
struct c::Kind<pixmoor_rig> {
  using Object = Rig;
};
template <>
struct c::Kind<pixmoor_video_stitcher> {
  using Object = SharedVideoStitcher;
};

namespace {

using Clock = std::chrono::steady_clock;

/// A handle that lasts for one callback.
template <class Handle>
auto lend(auto object) {
  Handle handle = nullptr;
  create(handle, std::move(object));
  return std::unique_ptr<std::remove_pointer_t<Handle>, decltype(&pixmoor_release)>(handle, pixmoor_release);
}

CalibrationOptions calibration_options(const pixmoor_calibration_options& given, std::size_t cameras) {
  CalibrationOptions ours{choice(given.model, Model::flat, "options.model"), lens_of(given.lens),
                          choice(given.features, FeatureKind::orb, "options.features")};
  ours.quarter_turns.assign(std::begin(given.quarter_turns), std::end(given.quarter_turns));
  ours.quarter_turns.resize(cameras);
  return ours;
}

Image copy_of(const Image& source) {
  Image copy(source.shape());
  for (int y = 0; y < source.height(); ++y)
    std::copy_n(source.row(y), source.shape().row_bytes(), copy.row(y));
  return copy;
}

std::vector<VideoInput> inputs_of(const pixmoor_video_input* inputs, int count) {
  std::vector<VideoInput> ours;
  // The caller's structs may be shorter than ours, so their own size is the step.
  const auto* next = reinterpret_cast<const std::byte*>(list_of(inputs, count, "inputs").data());
  for (int i = 0; i < count; ++i, next += inputs->size) {
    const auto given = completed(reinterpret_cast<const pixmoor_video_input*>(next),
                                 PIXMOOR_VIDEO_INPUT_DEFAULTS, "an input");
    ours.push_back({.format = format_of(given.format),
                    .frame_rate = given.frame_rate,
                    .offset = given.offset,
                    .live = given.live != 0,
                    .stall_timeout = given.stall_timeout,
                    .name = given.name != nullptr ? given.name : "",
                    .mask = given.mask != nullptr ? copy_of(image_over(*given.mask)) : Image()});
  }
  return ours;
}

VideoOptions video_options(const pixmoor_video_options* options) {
  const auto given = options_or(options, PIXMOOR_VIDEO_DEFAULTS);
  VideoOptions ours{
      .projection = choice(given.projection, Projection::transverse_mercator, "options.projection"),
      .full_sphere = given.full_sphere != 0,
      .width = given.width,
      .pixels = choice(given.pixels, PixelFormat::uyvy, "options.pixels"),
      .track = given.track != 0,
      .tolerance = given.tolerance,
      .queue_length = given.queue_length,
      .seams = choice(given.seams, SeamMode::fixed, "options.seams"),
      .crop = given.crop != 0,
      .yaw = optional_of(given.yaw),
      .pitch = optional_of(given.pitch),
      .roll = optional_of(given.roll),
      .fov = std::to_array(given.fov),
      .steady = given.steady != 0};
  if (given.stage != nullptr) {
    ours.stage = [given](Stream& stream, const Frame& panorama) {
      if (given.stage(lend<pixmoor_stream>(stream).get(), lend<pixmoor_frame>(panorama).get(), given.user) !=
          0)
        fail<Cancelled>("the `stage` callback cancelled the pull");
    };
  }
  if (given.on_camera != nullptr) {
    ours.on_camera = [given](int camera, CameraState state) {
      if (given.on_camera(camera, static_cast<int32_t>(state), given.user) != 0)
        fail<Cancelled>("the `on_camera` callback cancelled the pull");
    };
  }
  return ours;
}

/// Returns `body(stitcher)`, as the one thread that pulls.
template <class Body>
auto as_puller(pixmoor_video_stitcher handle, const Body& body) {
  const auto shared = find(handle, "stitcher");
  const std::scoped_lock lock(shared->pull_mutex);
  return body(*shared);
}

/// Pushes the frame that `make` returns for the camera's format.
template <class Make>
pixmoor_status push(pixmoor_video_stitcher handle, int camera, pixmoor_bool* taken, const Make& make) {
  return guarded([&] {
    pixmoor_bool& answer = required(taken, "taken") = 0;
    const auto shared = find(handle, "stitcher");
    const std::scoped_lock lock(element(shared->cameras, camera, "camera").push_mutex);
    answer = shared->stitcher.push(camera, make(shared->stitcher.inputs()[camera].format));
  });
}

Clock::time_point deadline_after(double timeout) {
  constexpr double as_good_as_for_ever = 1e9;  // Much more would overflow the clock.
  if (std::isnan(timeout)) fail<InputError>("`timeout` is not a number");
  if (timeout < 0 || timeout > as_good_as_for_ever) return Clock::time_point::max();
  return Clock::now() + std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(timeout));
}

}  // namespace

pixmoor_status pixmoor_calibrate(pixmoor_stream stream, const pixmoor_frame frames[], int32_t count,
                                 int32_t cameras, const pixmoor_calibration_options* options,
                                 pixmoor_rig* rig) {
  return make_handle(stream, rig, [&](Stream& on) {
    const std::vector<Frame> all = objects_of(frames, count, "frames");
    if (cameras <= 0 || count == 0 || count % cameras != 0)
      fail<InputError>("{} frames are not the same number from each of {} cameras", count, cameras);
    std::vector<std::vector<Frame>> moments;
    for (auto first = all.begin(); first != all.end(); first += cameras)
      moments.emplace_back(first, first + cameras);
    return calibrate(on, moments,
                     calibration_options(options_or(options, PIXMOOR_CALIBRATION_DEFAULTS), cameras));
  });
}

pixmoor_status pixmoor_rig_load(const char* path, pixmoor_rig* rig) {
  return make_handle(rig, [&] { return Rig::load(text(path, "path")); });
}

pixmoor_status pixmoor_rig_save(pixmoor_rig rig, const char* path) {
  return guarded([&] { find(rig, "rig")->save(text(path, "path")); });
}

pixmoor_status pixmoor_rig_describe(pixmoor_rig rig, pixmoor_model* model, int32_t* cameras, double* rms_px) {
  return guarded([&] {
    const auto found = find(rig, "rig");
    required(model, "model") = static_cast<int32_t>(found->model);
    required(cameras, "cameras") = static_cast<int32_t>(found->photos.size());
    required(rms_px, "rms_px") = found->rms_px;
  });
}

pixmoor_status pixmoor_rig_camera(pixmoor_rig rig, int32_t camera, pixmoor_camera_info* info) {
  return guarded([&] { describe_camera(*find(rig, "rig"), camera, info); });
}

pixmoor_status pixmoor_video_stitcher_create(pixmoor_device device, pixmoor_rig rig,
                                             const pixmoor_video_input inputs[], int32_t count,
                                             const pixmoor_video_options* options,
                                             pixmoor_video_stitcher* stitcher) {
  return guarded([&] {
    required(stitcher, "stitcher") = nullptr;
    const auto on = find(device, "device");
    VideoStitcher made(*on, inputs_of(inputs, count), video_options(options));
    if (rig != nullptr) made.set_rig(*find(rig, "rig"));
    create(*stitcher, *on, std::move(made));
  });
}

pixmoor_status pixmoor_video_stitcher_calibrate(pixmoor_video_stitcher stitcher,
                                                const pixmoor_calibration_options* options,
                                                pixmoor_rig* rig) {
  return make_handle(rig, [&] {
    const auto given = options_or(options, PIXMOOR_CALIBRATION_DEFAULTS);
    return as_puller(stitcher, [&](SharedVideoStitcher& found) {
      return found.stitcher.calibrate(calibration_options(given, found.stitcher.inputs().size()),
                                      {given.moments, given.keeps_frames != 0, given.timeout});
    });
  });
}

pixmoor_status pixmoor_video_stitcher_set_rig(pixmoor_video_stitcher stitcher, pixmoor_rig rig) {
  return guarded([&] {
    as_puller(stitcher, [&](SharedVideoStitcher& found) { found.stitcher.set_rig(*find(rig, "rig")); });
  });
}

pixmoor_status pixmoor_video_stitcher_format(pixmoor_video_stitcher stitcher, pixmoor_video_format* format) {
  return guarded([&] {
    as_puller(stitcher,
              [&](SharedVideoStitcher& found) { describe_format(found.stitcher.format(), format); });
  });
}

pixmoor_status pixmoor_video_stitcher_sphere(pixmoor_video_stitcher stitcher, pixmoor_bool* is_sphere,
                                             double* missing_top, double* missing_bottom) {
  return guarded([&] {
    const auto sphere =
        as_puller(stitcher, [](SharedVideoStitcher& found) { return found.stitcher.sphere(); });
    required(is_sphere, "is_sphere") = sphere.has_value();
    required(missing_top, "missing_top") = sphere ? sphere->missing_top : 0;
    required(missing_bottom, "missing_bottom") = sphere ? sphere->missing_bottom : 0;
  });
}

pixmoor_status pixmoor_video_stitcher_push(pixmoor_video_stitcher stitcher, int32_t camera,
                                           pixmoor_frame frame, double time, pixmoor_bool* taken) {
  return push(stitcher, camera, taken, [&](const VideoFormat&) { return frame_at(frame, time); });
}

pixmoor_status pixmoor_video_stitcher_push_host(pixmoor_video_stitcher stitcher, int32_t camera,
                                                const pixmoor_pixels planes[], int32_t count, double time,
                                                pixmoor_bool* taken) {
  return push(stitcher, camera, taken, [&](const VideoFormat& format) {
    std::vector<Image> images;
    for (const pixmoor_pixels& plane : list_of(planes, count, "planes")) images.push_back(image_over(plane));
    return frame_of(format, images, time);
  });
}

pixmoor_status pixmoor_video_stitcher_end(pixmoor_video_stitcher stitcher, int32_t camera) {
  return guarded([&] {
    const auto found = find(stitcher, "stitcher");
    CameraSlot& slot = element(found->cameras, camera, "camera");
    found->stitcher.end(camera);
    slot.has_ended = true;
  });
}

pixmoor_status pixmoor_video_stitcher_close(pixmoor_video_stitcher stitcher) {
  return guarded([&] {
    const auto found = find(stitcher, "stitcher");
    found->stitcher.close();
    for (CameraSlot& slot : found->cameras) slot.has_ended = true;
  });
}

pixmoor_status pixmoor_video_stitcher_pull(pixmoor_video_stitcher stitcher, double timeout,
                                           pixmoor_frame* panorama, pixmoor_bool* ended) {
  return guarded([&] {
    required(panorama, "panorama") = nullptr;
    required(ended, "ended") = 0;
    as_puller(stitcher, [&](SharedVideoStitcher& found) {
      const bool all_ended = std::ranges::all_of(found.cameras, &CameraSlot::has_ended);
      const Clock::time_point deadline = deadline_after(timeout);
      if (const auto next = found.stitcher.pull(found.consumer, deadline)) {
        create(*panorama, *next);
      } else {
        *ended = all_ended || Clock::now() < deadline;
      }
    });
  });
}

pixmoor_status pixmoor_video_stitcher_dropped(pixmoor_video_stitcher stitcher, uint64_t* dropped) {
  return guarded([&] { required(dropped, "dropped") = find(stitcher, "stitcher")->stitcher.dropped(); });
}
