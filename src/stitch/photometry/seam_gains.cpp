// Gradient-domain blending with a spline for each photo (Szeliski, Uyttendaele and Steedly, "Fast Poisson
// Blending using Multi-Splines", ICCP 2011), in the logarithm of the values. Only the colours along the seams
// count, and those most where both photos are smooth. So a difference of sky is spread widely, and nothing
// beyond a seam leaves a ghost.
#include "stitch/photometry/seam_gains.h"

#include "base/parallel.h"
#include "stitch/parallax/multilevel_spline.h"
#include "stitch/thumbnail.h"

namespace pixmoor {
namespace {

struct LocalColour {
  FieldValue<3> logarithm;
  float roughness = 0;  ///< How far the logarithm varies nearby.
  bool is_burnt = false;
};

LocalColour colour_at(const ImageInfo& photo, const WarpMap& map, const PhotoTone& tone, Point undisplaced) {
  // It keeps the noise of the darkest values from looking like a large factor.
  constexpr float offset = 8;
  const Camera& camera = map.camera;
  const Point pixel = map.displaced(undisplaced);
  const double reach = 0.7 * camera.diagonal() / thumbnail_diagonal;
  const kernels::float4 gains = tone.gains_at(camera, pixel);
  const Thumbnail thumbnail(photo);
  std::array<FieldValue<3>, 4> corners;
  FieldValue<3> mean = FieldValue<3>::Zero();
  bool is_burnt = false;
  for (int i = 0; i < 4; ++i) {
    const std::array<float, 3> values =
        thumbnail.colour({pixel.x + (i % 2 == 0 ? -reach : reach), pixel.y + (i < 2 ? -reach : reach)});
    const kernels::float4 toned =
        kernels::apply_tone(tone.curve, gains, {values[0], values[1], values[2], 0});
    corners[i] = FieldValue<3>(toned.x, toned.y, toned.z).array().min(255.0F) + offset;
    mean += corners[i] / 4;
    is_burnt = is_burnt || std::ranges::min(values) > 240;
  }
  LocalColour colour{{std::log(mean[0]), std::log(mean[1]), std::log(mean[2])}, 0, is_burnt};
  for (const FieldValue<3>& corner : corners)
    colour.roughness = std::max(colour.roughness, (corner.array() / mean.array() - 1).abs().maxCoeff());
  return colour;
}

SeamConstraint<3> constraint_at(const SeamPoint& point, const std::array<LocalColour, 2>& colours) {
  // Beyond these, a difference is mostly that of misplaced detail, or of another thing.
  constexpr float rough = 0.08F;
  constexpr float unlike = 0.15F;
  const FieldValue<3> error = colours[0].logarithm - colours[1].logarithm;
  const float roughness = std::max(colours[0].roughness, colours[1].roughness) / rough;
  const float weight = 1 / (1 + roughness * roughness) / (1 + error.squaredNorm() / (3 * unlike * unlike));
  const Eigen::Matrix3f identity = Eigen::Matrix3f::Identity();
  // A burnt sky was brighter than either photo shows, so there the darker one comes up to meet the other.
  const bool is_burnt = colours[0].is_burnt || colours[1].is_burnt;
  const float first_share = !is_burnt ? 0.5F : error.sum() < 0 ? 0.95F : 0.05F;
  return {{point.view(0), point.view(1)},
          point.pixels,
          {identity, -identity},
          weight * identity,
          error,
          first_share};
}

}  // namespace

std::vector<GainGrid> fit_seam_gains(std::span<const ImageInfo* const> photos, std::span<const WarpMap> maps,
                                     std::span<const PhotoTone> tones, std::span<const SeamPoint> points,
                                     double power) {
  // Both are logarithms. More than the largest would lift the noise of a fisheye's dark rim.
  constexpr float unseen = 0.002F;
  constexpr float largest = 0.25F;
  std::vector<SeamConstraint<3>> constraints(points.size());
  parallel_strips(static_cast<int>(points.size()), 64, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const auto colour_of = [&](int side) {
        const int view = points[i].view(side);
        return colour_at(*photos[view], maps[view], tones[view], points[i].pixels[side]);
      };
      constraints[i] = constraint_at(points[i], {colour_of(0), colour_of(1)});
    }
  });
  const std::vector<Raster<FieldValue<3>>> fields = fit_splines<3>(
      maps, constraints, {.coarsest_spans = 6, .level_count = 3, .max_slope = 1, .ridge = 0.1F});
  std::vector<GainGrid> grids(fields.size());
  parallel_for(static_cast<int>(grids.size()), [&](int view) {
    const auto& [width, height, cells] = fields[view];
    if (std::ranges::all_of(cells,
                            [](const FieldValue<3>& value) { return value.cwiseAbs().maxCoeff() < unseen; }))
      return;
    grids[view] = {width, height};
    const auto gain = [&](float logarithm) {
      return std::exp(static_cast<float>(power) * std::clamp(logarithm, -largest, largest));
    };
    for (const FieldValue<3>& value : cells)
      grids[view].cells.push_back({gain(value[0]), gain(value[1]), gain(value[2])});
  });
  return grids;
}

}  // namespace pixmoor
