#include "stitch/delivery/web_folder.h"

#include <fmt/format.h>

#include "base/parallel.h"
#include "io/image/image_writer.h"
#include "io/image/pixel_forms.h"
#include "io/image/tile_pyramid.h"
#include "io/provenance.h"
#include "stitch/delivery/sphere_view.h"

namespace pixmoor {
namespace {

constexpr int format_version = 1;
constexpr int tile_side = 512;
// Tiles repeat this much of their neighbours, so that the viewer can draw them without a gap between.
constexpr int tile_overlap = 8;

constexpr std::string_view viewer =
#include "stitch/delivery/web_viewer.html.inc"
    ;

// The page gets numbers only, so that no name or place can reach it.
std::string page_for(const Composition& plan, bool wraps) {
  const Canvas& canvas = plan.canvas;
  const std::string sphere =
      canvas.projection != Projection::spherical
          ? "null"
          : fmt::format(R"({{"left": {}, "top": {}, "step": [{}, {}], "wraps": {}}})",
                        canvas.corner.x + plan.window.x * canvas.step.x,
                        canvas.corner.y + plan.window.y * canvas.step.y, canvas.step.x, canvas.step.y, wraps);
  const std::string description = fmt::format(
      R"({{"version": {}, "width": {}, "height": {}, "tile": {}, "overlap": {}, "levels": {}, "sphere": {}}})",
      format_version, plan.shape.width, plan.shape.height, tile_side, tile_overlap,
      pyramid_levels(plan.shape, tile_side).size(), sphere);
  constexpr std::string_view slot = "{{panorama}}";
  std::string page(viewer);
  return page.replace(page.find(slot), slot.size(), description);
}

}  // namespace

NamePatterns web_names() { return {"index.html", "tiles/#/#-#.jpg"}; }

void frame_web(Layout& layout, StitchOptions& options) {
  options.alpha = options.rendering.linear = false;
  // What was cropped away must not be published, and a crop is a rectangle only on its own surface.
  if (layout.model == Model::flat || has_window(layout, options)) return;
  view_as_sphere(layout, options);
  // The viewer keeps to the picture, so that is no larger than what there is to see.
  options.full_sphere = options.full_sphere && options.fill;
}

void write_web_files(StitchJob& job, const Composition& plan, const Panorama& panorama, int jpeg_quality,
                     OutputFolder& folder) {
  // The tiles are for publishing, so they keep only their colours and their credit.
  const Metadata& own = panorama.metadata;
  const Metadata metadata{.icc_profile = own.icc_profile,
                          .artist = own.artist,
                          .copyright = own.copyright,
                          .xmp = composite_xmp(),
                          .encoding = own.encoding};
  const bool wraps = plan.canvas.wraps && plan.window.width == plan.canvas.width;
  const Shape shape{plan.shape.width, plan.shape.height, panorama.is_grey ? 1 : 3};
  const std::vector<Shape> levels = pyramid_levels(shape, tile_side);
  TilePyramid pyramid(shape, tile_side, tile_overlap, [&](const TileRow& row) {
    const Shape& level = levels[row.level];
    std::vector<Bytes> tiles(row.columns);
    parallel_for(row.columns, [&](int column) {
      const Rect area = Rect{column * tile_side, row.index * tile_side, tile_side, tile_side}
                            .intersection({0, 0, level.width, level.height})
                            .grown(tile_overlap);
      tiles[column] =
          encode_jpeg(row.cut(area.x, area.y, area.width, area.height, wraps), jpeg_quality, metadata);
    });
    for (int column = 0; column < row.columns; ++column)
      write_file(folder.add(fmt::format("tiles/{}/{}-{}.jpg", row.level, column, row.index)), tiles[column]);
  });
  job.render_bands(job.store, plan, [&](const Image& band) {
    pyramid.write(converted(to_8_bits(band, panorama.data_range), shape.channels, shape.type));
  });
  write_file(folder.add("index.html"), page_for(plan, wraps));
}

}  // namespace pixmoor
