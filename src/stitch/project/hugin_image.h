// Converts between a Camera and the parameters of an image in Hugin and Panorama Tools.
#pragma once

#include <span>

#include "camera/camera.h"

namespace pixmoor {

/// The "f" of an "i" line, for each Lens.
#define PIXMOOR_HUGIN_LENS(number, name, hugin, ...) hugin,
inline constexpr std::array hugin_lenses{PIXMOOR_LENS_MODELS(PIXMOOR_HUGIN_LENS)};
#undef PIXMOOR_HUGIN_LENS
/// It has the projection of Lens::fisheye, and its crop, the "S" of the line, is a circle.
inline constexpr int hugin_circular_fisheye = 2;

/// The letters in the comments are the parameters' names on an "i" line of a .pto file.
struct HuginImage {
  int width = 0;
  int height = 0;
  Lens lens = Lens::rectilinear;
  double field_of_view = 0;  ///< v: across its width, in degrees.
  Vector3 angles{};          ///< y, p, r: yaw, pitch and roll, in degrees.
  /// a, b, c: a radius r, in halves of the shorter side, appears at r (a r^3 + b r^2 + c r + 1 - a - b - c).
  Vector3 radial{};
  Point shift{};          ///< d, e: the offset of the optical centre, in pixels.
  Point shear{};          ///< g, t.
  Vector3 translation{};  ///< TrX, TrY, TrZ: where the camera stands, if the scene is a plane.
  Point plane{};          ///< Tpy, Tpp: the yaw and pitch towards that plane, which is one unit away.

  bool is_translated() const { return translation != Vector3(); }
  Vector3 plane_normal() const;
};

/// Hugin's own mapping between the panorama's directions and the pixels of a photo as it is stored. It goes
/// on smoothly behind the plane of a translated photo, where Hugin shows nothing.
class HuginMap {
 public:
  explicit HuginMap(const HuginImage& image);

  std::optional<Point> project(Vector3 direction) const;
  Vector3 ray(Point pixel) const;

 private:
  Point sheared(const Matrix3& shear, Point pixel) const;

  Camera camera_;
  Matrix3 shear_;
  Matrix3 from_origin_;
};

/// For a flat scene, the camera has `unit` as its focal length. Otherwise it lacks the shear and the
/// translation.
Camera camera_of(const HuginImage& image, bool is_flat, double unit);

struct HuginFit {
  HuginImage image;
  /// The largest error of the fit, along either axis.
  double max_error_px = 0;
};

/// The conversion is exact for a rotating camera whose lens reaches across its frame, and a least-squares fit
/// in a flat scene.
HuginFit hugin_image_of(const Camera& camera);

/// A direction of the panorama, and the pixel of the stored photo that shows it.
struct Sighting {
  Vector3 direction;
  Point pixel;
};

/// Fits the angles, the view and the shear of a rotating camera to the sightings, and also a translation if
/// they need one.
HuginFit hugin_image_of(const Camera& camera, std::span<const Sighting> sightings);

/// Converts between the upright photo and its pixels as they are stored, which are what Hugin describes.
class Storage {
 public:
  /// Takes the EXIF orientation, and throws InputError if it mirrors the photo.
  explicit Storage(int orientation);

  Camera stored(const Camera& upright) const;
  Camera upright(const Camera& stored) const;
  /// These take the camera of the photo that the point is in now.
  Point stored(Point point, const Camera& upright) const;
  Point upright(Point point, const Camera& stored) const;

 private:
  int quarters_;
};

}  // namespace pixmoor
