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
#include "stitch/masks.h"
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
#include "video/compose/prepared_frames.h"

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

/// A frame in that encoding, and without what the mask hides. One that needs neither is returned as it is.
Frame prepared(Stream& stream, Frame frame, const ColourEncoding& encoding, const Image& mask) {
  if (ColourEncoding merged = encoding; !merge_encoding(merged, frame.format.encoding)) {
    VideoFormat format = frame.format;
    format.pixels = PixelFormat::rgb;
    format.encoding = encoding;
    const Frame source = std::exchange(frame, allocate_frame(stream, format));
    convert_frame(stream, source, frame);
  }
  if (mask.shape().empty()) return frame;
  const DeviceArray rgb = displayed_rgb(stream, frame);
  const Image fitted = to_host(
      stream, resize(stream, upload(stream, mask), {rgb.width(), rgb.height()}, Interpolation::nearest));
  return {{.width = rgb.width(), .height = rgb.height(), .pixels = PixelFormat::rgb, .encoding = encoding},
          {upload(stream, inpaint_masked(to_host(stream, rgb), fitted))}};
}

std::vector<std::vector<Frame>> prepared(Stream& stream, std::span<const std::vector<Frame>> moments,
                                         std::span<const Image> masks) {
  std::vector<VideoFormat> formats;
  for (const Frame& frame : moments[0]) formats.push_back(frame.format);
  const ColourEncoding encoding = common_encoding(formats, true);
  std::vector<std::vector<Frame>> result(moments.begin(), moments.end());
  for (std::vector<Frame>& frames : result) {
    for (std::size_t i = 0; i < frames.size(); ++i)
      frames[i] = prepared(stream, frames[i], encoding, masks[i]);
  }
  return result;
}

/// Each frame's size and thumbnail.
ImageInfos describe(Stream& stream, std::span<const Frame> frames, std::span<const Image> masks) {
  ImageInfos info(frames.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const DeviceArray rgb = displayed_rgb(stream, frames[i]);
    info[i].shape = rgb.shape();
    info[i].metadata.encoding = frames[i].format.encoding;
    info[i].thumbnail = fetch_thumbnail(stream, rgb);
    if (!masks[i].shape().empty())
      info[i].thumbnail_mask = shrink_mask(masks[i], info[i].thumbnail.width(), info[i].thumbnail.height());
  }
  stream.synchronize();
  return info;
}

/// Matches and verifies every pair of one moment's views.
std::vector<TwoViewGeometry> match_moment(Stream& stream, std::span<const Frame> frames,
                                          const ImageInfos& info, std::vector<View> views,
                                          const CalibrationOptions& options,
                                          const DetectorOptions& detector) {
  // A lone frame's discs meet only at their rims, which are matched apart.
  const bool needs_features = frames.size() > 1;
  std::vector<PhotoFeatures> features;
  for (View& view : views) {
    view.hints = hints_of(info[view.photo]);
    if (!needs_features) continue;
    PhotoFeatures& found = features.emplace_back(
        detect_features(stream, displayed_rgb(stream, frames[view.photo]), options.features, detector));
    found.keypoints = found.features.keypoints(stream);
  }
  std::vector<FeaturePair> pairs = all_pairs(static_cast<int>(views.size()));
  std::erase_if(pairs, [&](FeaturePair pair) { return views[pair.query].photo == views[pair.train].photo; });
  std::vector<TwoViewGeometry> geometries;
  if (needs_features) geometries = match_photos(stream, features, pairs, {});
  parallel_for(static_cast<int>(geometries.size()), [&](int i) {
    const View& a = views[geometries[i].a];
    const View& b = views[geometries[i].b];
    std::erase_if(geometries[i].matches, [&](const Correspondence& match) {
      return (a.is_half && !a.camera.contains(match.a)) || (b.is_half && !b.camera.contains(match.b));
    });
    verify(geometries[i], a, b, options.lens);
  });
  join_rims(stream, views, options.names, Lens::automatic, pixels_of(stream, frames), geometries, false);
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
std::vector<RigCameraLook> find_looks(std::vector<Camera> cameras, std::span<const View> views,
                                      const ImageInfos& info) {
  const Canvas canvas = plan_canvas(cameras, {});
  std::vector<const ImageInfo*> photos;
  std::vector<WarpMap> maps;
  ColourEncoding encoding;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    cameras[i] = canvas.local(cameras[i]);
    photos.push_back(&info[views[i].photo]);
    maps.push_back({cameras[i]});
    merge_encoding(encoding, photos[i]->metadata.encoding);
  }
  LowResWarps low_res = warp_thumbnails(photos, maps, canvas);
  const Photometry photometry =
      estimate_photometry(low_res, photos, cameras, {video_response(encoding.transfer), true});
  fit_tones(low_res, photos, cameras, photometry, RenderOptions().white_fraction);
  const std::vector<int> labels = cut_seams(low_res);
  std::vector<RigCameraLook> looks;
  for (int i = 0; i < std::ssize(cameras); ++i)
    looks.push_back({photometry.exposures[i].vignetting,
                     seam_mask_of(i, cameras[i], photos[i]->thumbnail.shape(), low_res.grid, labels)});
  return looks;
}

// Applies the rotation that each input's metadata asks for. The frames are never rotated: the cameras' poses
// are changed so that the panorama comes out upright.
void apply_display_rotations(std::vector<Camera>& cameras, std::span<const int> quarter_turns) {
  if (std::ranges::all_of(quarter_turns, [](int turns) { return turns % 4 == 0; })) return;
  if (cameras[0].is_flat) {
    for (Camera& camera : cameras)
      camera.pose = rotation_about({0, 0, quarter_turns[0] * pi / 2}) * camera.pose;
    return;
  }
  for (std::size_t i = 0; i < cameras.size(); ++i) cameras[i] = quarter_turned(cameras[i], -quarter_turns[i]);
  level(cameras);
  for (std::size_t i = 0; i < cameras.size(); ++i) cameras[i] = quarter_turned(cameras[i], quarter_turns[i]);
}

// A rig that sees all round faces where its first camera does. The scene must have no say, since it changes.
void face_first_camera(std::vector<Camera>& cameras) {
  const Vector3 axis = cameras[0].axis();
  if (cameras[0].is_flat || !is_full_circle(cameras) || std::hypot(axis.x, axis.z) < 0.1) return;
  for (Camera& camera : cameras)
    camera.pose = rotation_about({0, -std::atan2(axis.x, axis.z), 0}) * camera.pose;
}

void require_like_moments(std::span<const std::vector<Frame>> moments) {
  if (moments.empty()) fail<InputError>("a calibration needs at least one frame of each camera");
  const std::vector<Frame>& first = moments[0];
  require_input_count(first.size());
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

/// A view of each input, or two if it has two discs. Image circles, and the lines that level a sphere, are
/// looked for in the middle moment.
std::vector<View> views_of(Stream& stream, std::span<const std::vector<Frame>> moments,
                           const ImageInfos& mean, const CalibrationOptions& options) {
  std::vector<const ImageInfo*> photos;
  for (const ImageInfo& info : mean) photos.push_back(&info);
  std::vector<View> views =
      find_views(stream, photos, options.lens, pixels_of(stream, moments[moments.size() / 2]));
  if (views.size() == 1) {
    fail<InputError>(
        "{} is one view, and a rig has 2 to {} cameras; a 360-degree camera gives two discs, or two tracks "
        "in a file that is named, not piped; `lens` dual-fisheye assumes discs that are hard to see",
        camera_name(0, options.names[0]), max_rig_cameras);
  }
  require_camera_count(views.size());
  for (View& view : views) {
    if (views.size() > 2 || view.camera.circle_radius == 0) break;
    const DeviceArray rgb = displayed_rgb(stream, moments[moments.size() / 2][view.photo]);
    enlarge_preview(view.hints, fetch_sphere_thumbnail(stream, rgb, view.camera.circle_radius));
  }
  return views;
}

/// Gives each view its known intrinsics, scaled to its frames.
void use_lenses(std::vector<View>& views, std::span<const PlacedPhoto> lenses,
                const CalibrationOptions& options) {
  constexpr double rounding = 0.005;
  if (lenses.size() != views.size())
    fail<InputError>("`lenses` has {} cameras, but the inputs have {}", lenses.size(), views.size());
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

/// The options with a name, a turn and a mask for each input.
CalibrationOptions completed(CalibrationOptions options, std::size_t count) {
  options.names.resize(count);
  options.quarter_turns.resize(count);
  options.masks.resize(count);
  for (int i = 0; i < std::ssize(options.masks); ++i)
    require_mask(options.masks[i], camera_name(i, options.names[i]));
  return options;
}

/// The options with a name for messages, and a turn, for each view.
CalibrationOptions for_views(const CalibrationOptions& options, std::span<const View> views) {
  CalibrationOptions result{options.model, options.lens, options.features};
  for (const View& view : views) {
    result.names.push_back(camera_name(view.photo, options.names[view.photo]));
    result.quarter_turns.push_back(options.quarter_turns[view.photo]);
  }
  return result;
}

struct PooledMatches {
  std::vector<TwoViewGeometry> pairs;
  std::vector<TwoViewGeometry> unpooled;
};

PooledMatches match_moments(Stream& stream, std::span<const std::vector<Frame>> moments,
                            std::span<const ImageInfos> infos, const std::vector<View>& views,
                            const CalibrationOptions& options) {
  const int count = static_cast<int>(views.size());
  PooledMatches found;
  for (const auto [a, b] : all_pairs(count)) found.pairs.push_back({a, b, {}, {}, 0});
  for (const DetectorOptions& detector : detector_passes) {
    for (std::size_t i = 0; i < moments.size(); ++i) {
      for (const TwoViewGeometry& pair :
           match_moment(stream, moments[i], infos[i], views, options, detector)) {
        pool_matches(pair, found.pairs);
        if (!pair.inliers.empty() && views[pair.a].photo != views[pair.b].photo)
          found.unpooled.push_back(pair);
      }
    }
    if (connected_groups(count, found.pairs).size() == 1) return found;
  }
  // Only now may the lenses of a 360-degree camera be taken to have the usual build.
  join_rims(stream, views, options.names, options.lens, pixels_of(stream, moments[moments.size() / 2]),
            found.pairs);
  if (const auto groups = connected_groups(count, found.pairs); groups.size() > 1) {
    fail<NoAnswerError>(
        "the cameras do not overlap: nothing joins {} to {}; show them a scene with detail where they meet",
        options.names[groups[1][0]], options.names[groups[0][0]]);
  }
  return found;
}

}  // namespace

Rig calibrate(Stream& stream, std::span<const std::vector<Frame>> moments,
              const CalibrationOptions& options) {
  return calibrate_rig(stream, moments, options, {}).rig;
}

RigCalibration calibrate_rig(Stream& stream, std::span<const std::vector<Frame>> given,
                             const CalibrationOptions& asked, std::span<const PlacedPhoto> lenses) {
  const Section section("calibrate");
  require_valid({.model = asked.model, .lens = asked.lens});
  require_like_moments(given);
  const CalibrationOptions options = completed(asked, given[0].size());
  const std::vector<std::vector<Frame>> moments = prepared(stream, given, options.masks);
  std::vector<ImageInfos> moment_infos;
  for (const std::vector<Frame>& frames : moments)
    moment_infos.push_back(describe(stream, frames, options.masks));
  const ImageInfos mean = mean_thumbnails(moment_infos);
  std::vector<View> views = views_of(stream, moments, mean, options);
  const CalibrationOptions named = for_views(options, views);
  if (!lenses.empty()) use_lenses(views, lenses, named);
  const PooledMatches matches = match_moments(stream, moments, moment_infos, views, named);

  AlignmentProblem problem{{}, matches.pairs, options.model, options.lens};
  if (!lenses.empty()) problem.options.refine = {false, false, false, false};
  std::vector<const ViewHints*> hints;
  for (const View& view : views) {
    problem.priors.push_back(view.camera);
    hints.push_back(&view.hints);
  }
  Alignment alignment = align_cameras(problem, hints);
  judge_alignment(alignment, problem, hints, named.names);
  apply_display_rotations(alignment.cameras, named.quarter_turns);
  face_first_camera(alignment.cameras);
  Rig rig{{model_of(alignment.cameras[0]), alignment.rms_px, {}, alignment.overlaps},
          find_looks(alignment.cameras, views, mean)};
  for (std::size_t i = 0; i < views.size(); ++i) {
    const int input = views[i].photo;
    place(rig.photos.emplace_back(PlacedPhoto{public_name(options.names[input]), input}),
          alignment.cameras[i]);
  }
  return {rig, find_movement(alignment.cameras, matches.unpooled)};
}

}  // namespace pixmoor
