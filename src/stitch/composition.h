// The compositing plan: the canvas, photometry, seams and layers, all decided before any pixel is rendered.
#pragma once

#include "pixmoor/progress.h"
#include "stitch/blend/layer_plan.h"
#include "stitch/development/development.h"
#include "stitch/parallax/worst_steps.h"
#include "stitch/warp/framing.h"
#include "stitch/warp/warp.h"

namespace pixmoor {

class Fill;

struct Composition : Development {
  /// The layout at the sizes of the store's photos, with the photometry and the seams that are used.
  Layout layout;
  std::vector<WarpMap> maps;  ///< In the canvas's frame, with the seams' warps.
  bool full_circle = false;
  Canvas canvas;
  Rect window;  ///< The part of the canvas that is the result.
  Shape shape;
  LayerEncoding encoding;
  double data_range = 255;  ///< The value of white in the result.
  /// Set if the rendered values are not yet the result's, which are floats: this offset plus this step times
  /// them.
  std::optional<std::array<double, 2>> unit;

  /// The low-resolution grid over the canvas, on which seams and photometry are estimated.
  Canvas grid;
  FineLabels labels;  ///< Indices into `photos`.
  std::vector<SeamStep> worst_steps;
  std::vector<PhotoTone> tones;

  int bands = 1;
  /// The rectangle that holds all layers. In a 360-degree panorama it runs past both edges of the canvas.
  Rect area;
  std::vector<PlannedLayer> layers;
  std::shared_ptr<const Fill> fill;  ///< Set if what no photo saw is to be made up.
  double filled_share = 0;
};

/// All that is found from the photos before a view is chosen. It lies on a canvas that holds them whole, so
/// that the framing changes no exposure and no seam.
struct Scene {
  Composition plan;  ///< Without labels and layers.
  LowResWarps low_res;
  std::vector<int> labels;            ///< On the grid of `low_res`.
  std::vector<PhotoTone> seam_tones;  ///< Those under which the photos are compared.
  std::vector<SeamPoint> seam_points;
  std::vector<SceneStep> steps;
};

std::vector<const ImageInfo*> infos_of(const Composition& plan, const PhotoStore& store);
std::vector<Camera> cameras_of(std::span<const WarpMap> maps);

enum class PlanUpTo : std::uint8_t { photometry, seams, layers };

/// Finds the photometry and the seams unless the layout has them. The store must have
/// loaded the layout's photos, and one call of PhotoStore::finish_thumbnails must have covered them all.
/// The device's work is done in batches of about `working_bytes`, which change no result. It waits.
Scene plan_scene(Stream& stream, PhotoStore& store, BracketFinder& brackets, const Layout& layout,
                 StitchOptions options, std::uint64_t working_bytes, StageTimer& stages,
                 PlanUpTo last = PlanUpTo::layers);

/// The view that the scene's layout and the options ask for.
OutputFrame frame_of(const Scene& scene, const StitchOptions& options);

/// Plans one view of a scene, except for its fill. It holds until the store plans another scene. It waits.
Composition plan_view(Stream& stream, PhotoStore& store, const Scene& scene, const OutputFrame& frame,
                      StitchOptions options, std::uint64_t working_bytes);

/// The scene's maps in the frame of another canvas.
std::vector<WarpMap> maps_on(const Scene& scene, const Canvas& canvas);

/// The placed photo of each view.
std::vector<const PlacedPhoto*> views_of(const Composition& plan);

/// The same canvas, seams and layers for another plane of the same photos, with photometry of its own. The
/// store must be ready as for plan_composition().
Composition plan_plane(Stream& stream, PhotoStore& store, Composition plan, StitchOptions options);

/// The number of pyramid levels for multi-band blending that suits the photos' size on the canvas.
int choose_bands(std::span<const WarpMap> maps, const Canvas& canvas);

/// The layout, rescaled to the sizes of the store's photos. Throws InputError if an aspect ratio differs.
Layout fitted_layout(const PhotoStore& store, const Layout& layout);

}  // namespace pixmoor
