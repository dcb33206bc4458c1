// Rig calibration. The photo stitcher's registration (feature matching, two-view verification and bundle
// adjustment) runs on inliers pooled from several moments, each of which is a frame of every camera.
// Vignetting and seams are then estimated once, from the mean of each camera's thumbnails.
#include "video/calibration/calibration.h"

#include "base/fail.h"
#include "base/parallel.h"
#include "camera/footprint.h"
#include "colour/encoding.h"
#include "colour/video_format.h"
#include "features/feature_set.h"
#include "imgproc/geometry/shrink.h"
#include "pixmoor/video_files.h"
#include "runtime/profiling/section.h"
#include "stitch/matching/photo_features.h"
#include "stitch/matching/rim_matching.h"
#include "stitch/matching/shortlist.h"
#include "stitch/matching/verification.h"
#include "stitch/options.h"
#include "stitch/photometry/photometry.h"
#include "stitch/photometry/tone.h"
#include "stitch/project/layout.h"
#include "stitch/registration/alignment.h"
#include "stitch/registration/levelling.h"
#include "stitch/registration/verdict.h"
#include "stitch/seams/seams.h"
#include "stitch/views/view_hints.h"
#include "video/calibration/movement.h"
#include "video/calibration/rig.h"

namespace pixmoor {
namespace {

// The detector's settings for the first pass, and for a second if the cameras are not all connected. A rig is
// calibrated only once and its cameras overlap little, so even the first pass is more thorough than it is for
// photos.
constexpr std::array detector_passes{DetectorOptions{4.0e6, 4000, 0.01F, 7},
                                     DetectorOptions{9.0e6, 10000, 0.003F, 2}};

using ImageInfos = std::vector<ImageInfo>;

DeviceArray displayed_rgb(Stream& stream, const Frame& frame) {
  const DeviceArray stored(stream, {frame.format.width, frame.format.height, 3});
  to_rgb(stream, frame, stored);
  return as_displayed(stream, stored, frame.format, display_width(frame.format));
}

PixelSource pixels_of(Stream& stream, std::span<const Frame> frames) {
  return [&stream, frames](int camera, const auto& use) { use(displayed_rgb(stream, frames[camera])); };
}

/// Each frame's size and thumbnail.
ImageInfos describe(Stream& stream, std::span<const Frame> frames) {
  ImageInfos info(frames.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const DeviceArray rgb = displayed_rgb(stream, frames[i]);
    info[i].shape = rgb.shape();
    info[i].metadata.encoding = frames[i].format.encoding;
    info[i].thumbnail = fetch_thumbnail(stream, rgb);
  }
  stream.synchronize();
  return info;
}

/// Matches and verifies every pair of one moment's frames.
std::vector<TwoViewGeometry> match_moment(Stream& stream, std::span<const Frame> frames,
                                          const ImageInfos& info, std::vector<View> views,
                                          const CalibrationOptions& options,
                                          const DetectorOptions& detector) {
  std::vector<PhotoFeatures> features;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    views[i].hints = hints_of(info[i]);
    features.push_back(detect_features(stream, displayed_rgb(stream, frames[i]), options.features, detector));
    features.back().keypoints = features.back().features.keypoints(stream);
  }
  std::vector<TwoViewGeometry> geometries =
      match_photos(stream, features, all_pairs(static_cast<int>(frames.size())), {});
  parallel_for(static_cast<int>(geometries.size()), [&](int i) {
    verify(geometries[i], views[geometries[i].a], views[geometries[i].b], options.lens);
  });
  // Cameras can be shown another scene, so nothing is assumed of their build.
  join_rims(stream, views, options.names, Lens::automatic, pixels_of(stream, frames), geometries);
  return geometries;
}

/// Appends a verified pair to its TwoViewGeometry in `pooled`, which lists pairs as all_pairs does.
void pool_matches(const TwoViewGeometry& geometry, std::vector<TwoViewGeometry>& pooled) {
  if (geometry.inliers.empty()) return;
  TwoViewGeometry& pool = pooled[Shortlist::index_of(geometry.a, geometry.b)];
  pool.photometric_score = std::max(pool.photometric_score, geometry.photometric_score);
  for (const int inlier : geometry.inliers)
    pool.inliers.push_back(static_cast<int>(pool.matches.size()) + inlier);
  pool.matches.insert(pool.matches.end(), geometry.matches.begin(), geometry.matches.end());
}

// Averages each camera's thumbnails over time. Moving objects fade, while the parallax of the static scene
// remains for the seams to avoid.
ImageInfos mean_thumbnails(const std::vector<ImageInfos>& moments) {
  ImageInfos mean = moments[0];
  const int count = static_cast<int>(moments.size());
  for (std::size_t camera = 0; camera < mean.size(); ++camera) {
    Image& thumbnail = mean[camera].thumbnail = Image(mean[camera].thumbnail.shape());
    for (int i = 0; i < thumbnail.width() * thumbnail.height() * 3; ++i) {
      int sum = count / 2;
      for (const ImageInfos& info : moments) sum += info[camera].thumbnail.row(0)[i];
      thumbnail.row(0)[i] = sum / count;
    }
  }
  return mean;
}

// Resamples the seam labels on the canvas `grid` into a mask in the camera's own frame. It is 255 where the
// label is this camera's or nobody's, and 0 elsewhere.
Image seam_mask_of(int index, const Camera& camera, const Shape& size, const Canvas& grid,
                   std::span<const int> labels) {
  Image seam({size.width, size.height});
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const Point cell = grid.pixel_of(camera.ray(
          {rescaled(x, 1.0 * camera.width / size.width), rescaled(y, 1.0 * camera.height / size.height)}));
      const auto nearest = [](double place, int count) {
        return static_cast<int>(std::clamp(place + 0.5, 0.0, count - 1.0));
      };
      const int label = std::isnan(cell.x + cell.y)
                            ? -1
                            : labels[nearest(cell.y, grid.height) * grid.width + nearest(cell.x, grid.width)];
      seam.row(y)[x] = label == index || label < 0 ? 255 : 0;
    }
  }
  return seam;
}

// Estimates each camera's vignetting and seam mask from the low-resolution warps of the thumbnails.
std::vector<RigCameraLook> find_looks(std::vector<Camera> cameras, const ImageInfos& info) {
  const Canvas canvas = plan_canvas(cameras, {});
  std::vector<const ImageInfo*> photos;
  std::vector<WarpMap> maps;
  ColourEncoding encoding;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    cameras[i] = canvas.local(cameras[i]);
    photos.push_back(&info[i]);
    maps.push_back({cameras[i]});
    merge_encoding(encoding, info[i].metadata.encoding);
  }
  LowResWarps low_res = warp_thumbnails(photos, maps, canvas);
  const Photometry photometry =
      estimate_photometry(low_res, photos, cameras, {response_of(encoding.transfer), true});
  fit_tones(low_res, photos, cameras, photometry, RenderOptions().white_fraction);
  const std::vector<int> labels = cut_seams(low_res);
  std::vector<RigCameraLook> looks;
  for (int i = 0; i < std::ssize(cameras); ++i)
    looks.push_back({photometry.exposures[i].vignetting,
                     seam_mask_of(i, cameras[i], info[i].thumbnail.shape(), low_res.grid, labels)});
  return looks;
}

// Applies the rotation that each input's metadata asks for. The frames are never rotated: the cameras' poses
// are changed so that the panorama comes out upright.
void apply_display_rotations(std::vector<Camera>& cameras, std::vector<int> quarter_turns) {
  if (std::ranges::all_of(quarter_turns, [](int turns) { return turns % 4 == 0; })) return;
  quarter_turns.resize(cameras.size());
  if (cameras[0].is_flat) {
    for (Camera& camera : cameras)
      camera.pose = rotation_about({0, 0, quarter_turns[0] * pi / 2}) * camera.pose;
    return;
  }
  for (std::size_t i = 0; i < cameras.size(); ++i) cameras[i] = quarter_turned(cameras[i], -quarter_turns[i]);
  level(cameras);
  for (std::size_t i = 0; i < cameras.size(); ++i) cameras[i] = quarter_turned(cameras[i], quarter_turns[i]);
}

void require_like_moments(std::span<const std::vector<Frame>> moments) {
  if (moments.empty()) fail<InputError>("a calibration needs at least one frame of each camera");
  const std::vector<Frame>& first = moments[0];
  require_camera_count(first.size());
  for (const std::vector<Frame>& frames : moments) {
    if (frames.size() != first.size())
      fail<InputError>("one moment has {} frames, and another {}", first.size(), frames.size());
    for (int i = 0; i < std::ssize(frames); ++i) {
      const VideoFormat& format = frames[i].format;
      require_format(format, camera_name(i, {}));
      if (format.plane(0).empty() || display_width(format) != display_width(first[i].format) ||
          format.height != first[i].format.height)
        fail<InputError>("the frames of {} are empty, or differ in size", camera_name(i, {}));
    }
  }
}

/// One view of each camera. Image circles are looked for in the middle moment.
std::vector<View> views_of(Stream& stream, std::span<const std::vector<Frame>> moments,
                           const ImageInfos& mean, const CalibrationOptions& options) {
  std::vector<const ImageInfo*> photos;
  for (const ImageInfo& info : mean) photos.push_back(&info);
  std::vector<View> views =
      find_views(stream, photos, options.lens, pixels_of(stream, moments[moments.size() / 2]));
  if (const auto half = std::ranges::find_if(views, &View::is_half); half != views.end())
    fail<InputError>("{} shows two discs; give each as an input of its own", options.names[half->photo]);
  return views;
}

/// Gives each view its known intrinsics, scaled to its frames.
void use_lenses(std::vector<View>& views, std::span<const PlacedPhoto> lenses,
                const CalibrationOptions& options) {
  constexpr double rounding = 0.005;
  if (lenses.size() != views.size())
    fail<InputError>("`lenses` has {} cameras, but there are {} inputs", lenses.size(), views.size());
  for (std::size_t i = 0; i < views.size(); ++i) {
    Camera known = prior_camera_of(lenses[i]);
    const Camera& seen = views[i].camera;
    const double scale = 1.0 * seen.width / known.width;
    if (known.focal == 0) fail<InputError>("`lenses` has no focal length for {}", options.names[i]);
    if (std::abs(scale * known.height / seen.height - 1) > rounding) {
      fail<InputError>("{} is {}x{}, but in `lenses` it has another shape, {}x{}", options.names[i],
                       seen.width, seen.height, known.width, known.height);
    }
    known.width = seen.width;
    known.height = seen.height;
    for (double* length :
         {&known.focal, &known.centre_offset.x, &known.centre_offset.y, &known.circle_radius})
      *length *= scale;
    views[i].camera = known;
  }
}

}  // namespace

Rig calibrate(Stream& stream, std::span<const std::vector<Frame>> moments,
              const CalibrationOptions& options) {
  return calibrate_rig(stream, moments, options, {}).rig;
}

RigCalibration calibrate_rig(Stream& stream, std::span<const std::vector<Frame>> moments,
                             const CalibrationOptions& options, std::span<const PlacedPhoto> lenses) {
  const Section section("calibrate");
  require_valid({.model = options.model, .lens = options.lens});
  require_like_moments(moments);
  const int count = static_cast<int>(moments[0].size());
  std::vector<std::string> names = options.names;
  names.resize(count);
  CalibrationOptions named = options;
  named.names.clear();
  for (int i = 0; i < count; ++i) named.names.push_back(camera_name(i, names[i]));

  std::vector<ImageInfos> moment_infos;
  for (const std::vector<Frame>& frames : moments) moment_infos.push_back(describe(stream, frames));
  const ImageInfos mean = mean_thumbnails(moment_infos);
  std::vector<View> views = views_of(stream, moments, mean, named);
  if (!lenses.empty()) use_lenses(views, lenses, named);
  std::vector<TwoViewGeometry> unpooled;
  std::vector<TwoViewGeometry> geometries;
  for (const auto [a, b] : all_pairs(count)) geometries.push_back({a, b, {}, {}, 0});
  std::vector<std::vector<int>> groups;
  for (std::size_t pass = 0; pass < detector_passes.size() && groups.size() != 1; ++pass) {
    for (std::size_t i = 0; i < moments.size(); ++i) {
      for (const TwoViewGeometry& pair :
           match_moment(stream, moments[i], moment_infos[i], views, named, detector_passes[pass])) {
        pool_matches(pair, geometries);
        if (!pair.inliers.empty()) unpooled.push_back(pair);
      }
    }
    groups = connected_groups(count, geometries);
  }
  if (groups.size() > 1) {
    fail<NoAnswerError>(
        "the cameras do not overlap: nothing joins {} to {}; show them a scene with detail where they meet",
        named.names[groups[1][0]], named.names[groups[0][0]]);
  }

  AlignmentProblem problem{{}, geometries, options.model, options.lens};
  if (!lenses.empty()) problem.options.refine = {false, false, false, false};
  std::vector<const ViewHints*> hints;
  for (const View& view : views) {
    problem.priors.push_back(view.camera);
    hints.push_back(&view.hints);
  }
  Alignment alignment = align_cameras(problem, hints);
  judge_alignment(alignment, problem, hints, named.names);
  apply_display_rotations(alignment.cameras, options.quarter_turns);
  Rig rig{{model_of(alignment.cameras[0]), alignment.rms_px, {}, alignment.overlaps},
          find_looks(alignment.cameras, mean)};
  for (int i = 0; i < count; ++i)
    place(rig.photos.emplace_back(PlacedPhoto{public_name(names[i]), i}), alignment.cameras[i]);
  return {rig, find_movement(alignment.cameras, unpooled)};
}

}  // namespace pixmoor
