#include "stitch/editor/draft_renderer.h"

#include "base/integer_math.h"
#include "base/parallel.h"
#include "stitch/blend/blend.h"
#include "stitch/warp/device_map.h"

namespace pixmoor {
namespace {

constexpr int cell_side = 6;  // pixels for each label

struct Patch {
  int view = 0;
  Rect cells;
};

std::vector<int> labels_on(const Scene& scene, const Canvas& grid) {
  std::vector<Canvas::Line> columns;
  for (int x = 0; x < grid.width; ++x) columns.push_back(grid.column(x));
  std::vector<int> labels(grid.whole().area());
  parallel_strips(grid.height, 8, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const Canvas::Line row = grid.row(y);
      for (int x = 0; x < grid.width; ++x)
        labels[y * grid.width + x] = view_towards(scene, grid.orientation * grid.direction(columns[x], row));
    }
  });
  return labels;
}

/// The box round each view's cells, in two parts if the view lies at both ends of the canvas.
std::vector<Patch> patches_of(std::span<const int> labels, const Canvas& grid, std::size_t views) {
  std::vector<std::array<Rect, 2>> halves(views);
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x) {
      const int view = labels[y * grid.width + x];
      if (view < 0) continue;
      Rect& box = halves[view][2 * x / grid.width];
      if (!box.holds(x, y)) box = box.hull({x, y, 1, 1});
    }
  }
  std::vector<Patch> patches;
  for (int view = 0; view < std::ssize(halves); ++view) {
    const auto& [left, right] = halves[view];
    const bool touch = left.x + left.width + 2 >= right.x;
    for (const Rect& box : {touch ? left.hull(right) : left, touch ? Rect() : right}) {
      if (!box.empty()) patches.push_back({view, box});
    }
  }
  return patches;
}

}  // namespace

int view_towards(const Scene& scene, Vector3 direction) {
  const Canvas& grid = scene.low_res.grid;
  const std::optional<Point> cell = grid.find(grid.orientation.transposed() * direction);
  return cell ? scene.labels[static_cast<int>(cell->y + 0.5) * grid.width + static_cast<int>(cell->x + 0.5)]
              : -1;
}

const WarpSource& DraftRenderer::source_for(Stream& stream, PhotoStore& store, const Scene& scene, int view,
                                            const Canvas& canvas) {
  const Composition& plan = scene.plan;
  if (!sources_.contains(view)) {
    Canvas scaled = canvas;
    scaled.step.x = std::exp2(scale_ / 2.0);
    store.visit(stream, {&plan.photos[view], 1}, [&](int, const DevicePhoto& photo) {
      sources_.try_emplace(view, stream, photo, plan.maps[view], scaled, plan.tones[view], plan.encoding);
    });
  }
  WarpSource& source = sources_.at(view);
  Camera camera = plan.maps[view].camera;
  camera.pose = plan.canvas.orientation * camera.pose;
  set_pose(source.parameters.map, canvas.local(camera));
  source.parameters.map.projection = static_cast<int>(canvas.projection);
  return source;
}

DeviceArray DraftRenderer::render(Stream& stream, PhotoStore& store, const Scene& scene, const Canvas& canvas,
                                  int bands) {
  const Canvas grid =
      canvas.resampled(divide_up(canvas.width, cell_side), divide_up(canvas.height, cell_side));
  const std::vector<int> labels = labels_on(scene, grid);
  const std::vector<Patch> patches = patches_of(labels, grid, scene.plan.maps.size());
  const int scale = static_cast<int>(std::lround(2 * std::log2(canvas.step.x)));
  const bool is_new_scale = std::exchange(scale_, scale) != scale;
  std::erase_if(sources_, [&](const auto& source) {
    return is_new_scale || std::ranges::count(patches, source.first, &Patch::view) == 0;
  });

  std::vector<Rect> areas;
  for (const Patch& patch : patches)
    areas.push_back(in_pixels(patch.cells.grown(1), grid, canvas)
                        .grown(blend_margin(bands))
                        .intersection(canvas.whole()));
  const LayerStack stack(stream, areas, canvas.whole(), scene.plan.encoding.type);
  const DirectionTable directions(stream, canvas, canvas.whole(), grid);
  const LabelMap label_map{Buffer<int>(stream, labels), grid.width};
  for (std::size_t i = 0; i < patches.size(); ++i) {
    const auto& [view, cells] = patches[i];
    warp_layer(stream, source_for(stream, store, scene, view, canvas), directions, areas[i],
               {label_map, view, in_pixels(cells, grid, canvas)}, stack.pixels_of(i));
  }
  DeviceArray picture(stream, {canvas.width, canvas.height, 4, stack.type()});
  blend(stream, stack, bands, picture);
  return picture;
}

}  // namespace pixmoor
