// Normalised convolution with a Gaussian (Knutsson and Westin, "Normalized and Differential Convolution",
// 1993) of values that are scattered over the panorama. It works on directions, so all photos get the same
// field, whatever the projection.
#pragma once

#include <functional>
#include <span>

#include "camera/camera.h"

namespace pixmoor {

/// Places in one photo, each with `length` values in turn.
struct Sites {
  std::vector<Point> pixels;
  std::vector<float> values;
};

class SmoothField {
 public:
  /// There are sites for each camera. `sigma` is a fraction of the photos' usual diagonal.
  SmoothField(std::span<const Camera> cameras, std::vector<Sites> sites, int length, double sigma);

  /// Calls `use` for each node of a grid that spans that photo, row by row, with the weighted mean of the
  /// values round it. They are 0 where no site is near.
  void sample(int photo, int columns, int rows, const std::function<void(std::span<const float>)>& use) const;
  /// The same at one pixel.
  std::vector<float> at(int photo, Point pixel) const;

 private:
  /// A place, and how many sites it stands for.
  struct Place {
    Vector3 at;
    float weight = 1;
  };

  void merge_close_sites();
  void sample(int photo, std::span<const Point> pixels,
              const std::function<void(std::span<const float>)>& use) const;

  std::span<const Camera> cameras_;
  std::vector<Sites> sites_;
  std::vector<std::vector<Place>> places_;
  std::vector<double> radii_;  // how far each photo reaches from its middle
  int length_;
  double sigma_ = 0;
};

}  // namespace pixmoor
