// The results of a stitch's stages, as plain values that can be read, changed, saved and given back.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pixmoor/colour.h"
#include "pixmoor/export.h"
#include "pixmoor/lens_models.h"
#include "pixmoor/vector.h"

namespace pixmoor {

enum class Projection : std::uint8_t {
  automatic,
  planar,
  cylindrical,
  spherical,
  mercator,
  stereographic,
  panini,
  transverse_mercator
};

/// The motion model: a camera that rotates about its centre, or a planar scene such as a scan, a slide or the
/// ground seen from above.
enum class Model : std::uint8_t { automatic, rotation, flat };

/// The projections that lens_models.h lists: rectilinear, fisheye (the equidistant one), and so on. The
/// last two are only for options: a camera always has a projection.
enum class Lens : std::uint8_t {
#define PIXMOOR_LENS_ENUMERATOR(number, name, ...) name = (number),
  PIXMOOR_LENS_MODELS(PIXMOOR_LENS_ENUMERATOR)
#undef PIXMOOR_LENS_ENUMERATOR
      automatic,  ///< Found from the photos.
  dual_fisheye,   ///< Two fisheyes back to back, in one frame or in two.
};

/// A rectangular grid of values, row by row.
template <class T>
struct Raster {
  int width = 0;
  int height = 0;
  std::vector<T> cells{};

  T& at(int x, int y) { return cells[static_cast<std::size_t>(y) * width + x]; }
  const T& at(int x, int y) const { return cells[static_cast<std::size_t>(y) * width + x]; }
  bool operator==(const Raster&) const = default;
};

/// A local warp. Where the camera alone would read the photo at p, it is read at p plus the offset there, in
/// pixels. At least 2 x 2 nodes span the photo evenly, from corner to corner, and offsets are interpolated
/// bilinearly between them.
using DisplacementGrid = Raster<Vector2>;

enum class MaskKind : std::uint8_t {
  remove,  ///< This part of the photo is not used.
  keep,    ///< This part is shown, rather than any other photo.
};

/// A part of a photo, in its pixels: a brush stroke of that radius through the points, or with a radius of 0
/// their polygon, by the even-odd rule. Where masks overlap, the later one holds.
struct PhotoMask {
  MaskKind kind = MaskKind::remove;
  std::vector<Vector2> points{};
  double radius_px = 0;

  bool operator==(const PhotoMask&) const = default;
};

/// One view: a photo, or a circular part of one, and its camera. Camera axes are x right, y down, z forward.
/// Pixel coordinates refer to the upright photo.
struct PlacedPhoto {
  std::string name;
  int index = 0;  ///< The photo's index among the inputs. Several views may share a photo.
  int width = 0;
  int height = 0;

  Lens lens = Lens::rectilinear;
  /// A point at radius r appears at r * (1 + distortion * r * r), with r in half diagonals of the photo.
  double distortion = 0;
  /// The coefficients of r and r^3 in that factor, and the optical centre's offset from the image centre.
  std::array<double, 2> odd_distortion{};
  std::array<double, 2> centre_offset{};

  /// For the rotation model: the focal length, and the rotation from the camera's frame to the panorama's.
  double focal_px = 0;
  std::array<double, 9> rotation{};
  /// For the flat model: maps undistorted pixels to the scene's plane, at the photos' scale.
  std::array<double, 9> homography{};

  /// Only pixels within this distance of the optical centre are used. With 0, a fisheye is used up to 90
  /// degrees from its axis; a larger circle takes it further.
  double circle_radius_px = 0;
  DisplacementGrid displacement{};  ///< Optional.

  std::vector<PhotoMask> masks{};
  bool is_shown = true;  ///< If not, it keeps its place and its control points, but is not rendered.

  bool operator==(const PlacedPhoto&) const = default;
};

struct Overlap {
  int a = 0;  ///< Indices into Layout::photos.
  int b = 0;
  int matches = 0;
  double rms_px = 0;

  bool operator==(const Overlap&) const = default;
};

enum class PointKind : std::uint8_t {
  manual,     ///< Placed by a person, and so trusted. Two or more are enough to connect their photos.
  inlier,     ///< A match of features that passed geometric verification.
  candidate,  ///< Any other match. It is used if it agrees with the estimated cameras.
};

/// One point of the scene in two photos.
struct ControlPoint {
  Vector2 a;
  Vector2 b;
  PointKind kind = PointKind::manual;
  double sigma_px = 1;   ///< The standard deviation of its positions.
  double ambiguity = 0;  ///< Lowe's distance ratio, for a match of features.

  bool operator==(const ControlPoint&) const = default;
};

struct PhotoPair {
  int a = 0;  ///< Indices into the list of photos.
  int b = 0;
  std::vector<ControlPoint> points{};
  double photometric_score = 1;  ///< How well the pixels of the whole overlap agree, up to 1.

  bool operator==(const PhotoPair&) const = default;
};

/// The photometric correction of one photo, applied in linear light.
struct Exposure {
  std::array<double, 3> gain{1, 1, 1};  ///< The factors applied to red, green and blue.
  /// The lens transmits exp(v[0] r^2 + v[1] r^4) of the light, at r half diagonals from the centre.
  std::array<double, 2> vignetting{};
  /// Further factors for the part of the panorama that this photo shows, if the scene does not fit one
  /// exposure. They are blended smoothly with those of its neighbours, and apply to all the photos there.
  std::array<double, 3> local_gain{1, 1, 1};

  bool operator==(const Exposure&) const = default;
};

struct Photometry {
  std::vector<Exposure> exposures;  ///< For each photo of the layout.
  ResponseCurve response{};
  /// A checksum of the files and masks that this was estimated from. If they have changed, it is estimated
  /// again, with a warning. A checksum of 0 skips the check.
  std::uint32_t checksum = 0;

  bool operator==(const Photometry&) const = default;
};

/// A label map that says which photo is shown where. It samples the uncropped panorama on a coarse, regular
/// grid, and a render places each seam to the pixel, within a cell of that. It is valid for any output size
/// and projection, since the other members record its own geometry.
struct Seams {
  /// Indices into Layout::photos. Where a label is -1 or its photo has no pixel, the most central photo is
  /// shown.
  Raster<int> labels;
  Projection projection = Projection::spherical;
  std::array<double, 4> extent{};  ///< Left, top, width and height on that surface, in radians at its middle.
  std::array<double, 9> orientation{1, 0, 0, 0, 1,
                                    0, 0, 0, 1};  ///< From the surface's frame to the panorama's.
  std::uint32_t checksum = 0;                     ///< As in Photometry, but it covers the cameras too.
  /// None, or for each photo the local warp that makes it meet its neighbours along these seams, which may be
  /// empty. A photo that has a `displacement` of its own keeps that. A project rounds them to 1/32 pixel.
  std::vector<DisplacementGrid> warps{};

  bool operator==(const Seams&) const = default;
};

/// The view of a panorama that is rendered. Angles are in degrees.
struct Framing {
  Projection projection = Projection::automatic;
  /// The view turns right, then up, then clockwise about its own axis. A flat scene can only roll.
  double yaw = 0;
  double pitch = 0;
  double roll = 0;
  /// Across and down, through the middle. With 0 across, the canvas is the box round the photos. With 0 down,
  /// that follows from `size`, or else reaches as far as the photos do, up to a usual shape.
  std::array<double, 2> fov{};
  std::array<int, 2> size{};  ///< The canvas's width and height in pixels, or 0 for the photos' scale.
  /// The part of the canvas that is kept: its left, top, right and bottom, as shares of the canvas.
  std::array<double, 4> window{0, 0, 1, 1};
  double compression = 1;  ///< For Panini: 0 is planar, and 1 the usual one.
  bool crop = false;       ///< These two are as in StitchOptions.
  bool fill = false;

  bool operator==(const Framing&) const = default;
};

enum class ExposureMode : std::uint8_t {
  automatic,  ///< One exposure if the scene fits in it, else one that varies smoothly. Tiles of counts are
              ///< `off`.
  global,     ///< One exposure for the whole scene.
  off,        ///< No value is changed.
};

/// The photos of one panorama.
struct Layout {
  /// The photometry of `off` changes nothing, so it is dropped when another mode is set.
  void set_exposure_mode(ExposureMode mode) {
    if (exposure_mode == ExposureMode::off && mode != ExposureMode::off) photometry.reset();
    exposure_mode = mode;
  }

  Model model = Model::rotation;
  double rms_px = 0;  ///< The reprojection error of the matches used, in the photos' pixels.
  std::vector<PlacedPhoto> photos;
  std::vector<Overlap> overlaps;  ///< Empty where nothing was measured on these photos; the error is then 0.

  /// A few dozen inliers for each overlap, and all manual points. To optimise again, put them in a
  /// MatchGraph.
  std::vector<PhotoPair> control_points{};
  /// Rendering uses these if they are set, and otherwise estimates them.
  std::optional<Photometry> photometry{};
  std::optional<Seams> seams{};
  /// Without it, the view faces the middle of the photos. Options that are set take its place, one by one.
  std::optional<Framing> framing{};
  ExposureMode exposure_mode = ExposureMode::automatic;  ///< An option other than automatic takes its place.
  double stops = 0;                                      ///< Brightens the whole panorama.

  bool operator==(const Layout&) const = default;
};

struct LeftOut {
  std::string name;
  std::string reason;
  int index = -1;  ///< As in PlacedPhoto; -1 for a file of a folder that was not read.

  bool operator==(const LeftOut&) const = default;
};

/// What is known of a view beside its control points. Any member may be empty.
struct ViewHints {
  /// The whole photo, small and grey; 0 where it is hidden. It shows the vertical, and whether overlaps
  /// agree.
  Raster<std::uint8_t> preview{};
  std::string taken{};                                    ///< As in Metadata.
  std::optional<std::array<double, 3>> gimbal_degrees{};  ///< As in Metadata.

  bool operator==(const ViewHints&) const = default;
};

/// Photos and the points that they share.
struct MatchGraph {
  /// Their poses and displacements are not used. A focal length other than 0 is a hint, and the rest of the
  /// lens is the first guess.
  std::vector<PlacedPhoto> photos;
  /// Pairs of the same two photos count as one. A manual point that disagrees with the rest is outvoted, with
  /// a warning; so to correct false matches, remove them.
  std::vector<PhotoPair> pairs;
  std::vector<LeftOut> left_out{};  ///< Files that could not be read.
  /// Optional: the number of features in each photo, used to explain why a photo was left out.
  std::vector<int> feature_counts{};
  /// Optional: each photo's rank in an order that depends only on its content. Photos are optimised in that
  /// order, so that the input order does not change even the last digit of a camera.
  std::vector<int> ranks{};
  std::vector<ViewHints> hints{};  ///< Optional: one for each photo.
  /// The photos are tiles from a scanning stage, which differ by shifts alone.
  bool is_tiled = false;
  /// Optional: for each photo of an exposure bracket, the one that stands for its stack; otherwise -1. Such a
  /// photo takes that one's lens, and is placed by their control points alone.
  std::vector<int> stacked_on{};

  bool operator==(const MatchGraph&) const = default;
};

struct PIXMOOR_API Project {
  std::vector<Layout> layouts;  ///< At least one; the one of most photos first.
  std::vector<LeftOut> left_out;
  Projection projection = Projection::automatic;  ///< Used if no framing and no option names one.

  /// Reads pixmoor's JSON, or a Hugin .pto. Photo names become paths that are valid from the current folder.
  static Project load(const std::filesystem::path& path);
  /// Writes JSON, with the photos' paths relative to the file.
  void save(const std::filesystem::path& path) const;

  /// Replaces the project's photos with others taken from the same positions. They are paired by file name,
  /// without folder and extension, if all the names match. Otherwise they are paired in order, and a list
  /// that was sorted as text is first put in natural order (2 before 10). The layouts lose everything that
  /// was measured on the earlier photos. With no files, the project keeps its own. Returns the paths for a
  /// Stitcher.
  std::vector<std::filesystem::path> use_photos(std::span<const std::filesystem::path> files);

  bool operator==(const Project&) const = default;
};

}  // namespace pixmoor
