#include "stitch/delivery/layer_files.h"

#include <fmt/format.h>

#include "base/integer_math.h"
#include "base/parallel.h"
#include "io/image/image_writer.h"
#include "io/image/pixel_forms.h"
#include "io/provenance.h"
#include "stitch/light_plan.h"

namespace pixmoor {
namespace {

constexpr int unused_quality = 92;

/// Columns of the panorama, from `begin` to before `end`.
struct Run {
  int begin;
  int end;
};
using Runs = std::vector<Run>;

/// What is kept of a layer until the masks are written.
struct Layer {
  Rect area;  // in the panorama's pixels
  int position = 0;
  std::vector<Runs> shown{};  // for each of its rows
  std::vector<Runs> labelled{};

  bool is_empty() const { return std::ranges::all_of(shown, &Runs::empty); }
};

// A photo across the join of a full circle has a part at each end, so its layer is as wide as the panorama.
Rect area_of(const Composition& plan, int view) {
  const Rect bounds = plan.canvas.bounds_of(plan.maps[view], 1);
  const Rect wrapped = plan.canvas.wraps ? bounds.moved(-plan.canvas.width, 0) : Rect();
  return bounds.intersection(plan.window)
      .hull(wrapped.intersection(plan.window))
      .moved(-plan.window.x, -plan.window.y);
}

int band_rows(const Rect& area) {
  constexpr int pixels = 4 << 20;
  return round_up(divide_up(pixels, area.width), StripEncoder::strip_rows);
}

PagePosition placement_of(const Composition& plan, const Layer& layer, std::string_view suffix) {
  const std::filesystem::path photo = plan.layout.photos[layer.position].name;
  return {layer.area.x, layer.area.y, plan.window.width, plan.window.height,
          fmt::format("{}{}", photo.filename().string(), suffix)};
}

void extend(Runs& runs, int column) {
  if (runs.empty() || runs.back().end < column) runs.push_back({column, column});
  ++runs.back().end;
}

/// From the form of layer.shared.h to RGBA.
template <class T>
void unpack(const std::uint32_t* words, T* rgba) {
  if constexpr (std::is_integral_v<T>) {
    for (int c = 0; c < 3; ++c) {
      const int high = kernels::channel_of(words[0], c);
      rgba[c] = static_cast<T>(sizeof(T) == 1 ? high : high << 8 | kernels::channel_of(words[1], c));
    }
    rgba[3] = std::numeric_limits<T>::max();
  } else {
    const kernels::float4 light = kernels::linear_colour(words[0], words[1]);
    std::ranges::copy(std::array{light.x, light.y, light.z, 1.0F}, rgba);
  }
}

/// Returns the pixels of a band that starts at the layer's row `top`, and notes its runs.
Image read_band(std::span<const std::uint32_t> words, const Shape& shape, int top, Layer& layer) {
  Image band(shape);
  const std::size_t step = element_bytes(shape.type);
  with_sample_type(shape.type, [&]<class T>(T /*type*/) {
    parallel_for(shape.height, [&](int y) {
      std::fill_n(band.row(y), shape.row_bytes(), 0);
      layer.shown[top + y] = layer.labelled[top + y] = {};
      const std::uint32_t* pixel = &words[step * y * shape.width];
      for (int x = 0; x < shape.width; ++x, pixel += step) {
        const int mask = kernels::top_byte(*pixel);
        if (mask == 0) continue;
        unpack(pixel, band.row<T>(y) + 4 * x);
        extend(layer.shown[top + y], layer.area.x + x);
        if (mask > 1) extend(layer.labelled[top + y], layer.area.x + x);
      }
    });
  });
  return band;
}

void write_pixels(Stream& stream, const Composition& plan, const WarpSource& source,
                  const SeamMask& seam_mask, PageWriter& file, Layer& layer) {
  const Rect area = layer.area.moved(plan.window.x, plan.window.y);
  const DirectionTable directions(stream, plan.canvas, area, plan.grid, plan.labels.side);
  layer.shown.resize(area.height);
  layer.labelled.resize(area.height);
  for (int top = 0; top < area.height; top += band_rows(area)) {
    const Rect part = Rect{area.x, area.y + top, area.width, band_rows(area)}.intersection(area);
    const Buffer<std::uint32_t> words(stream, part.area() * element_bytes(plan.shape.type));
    warp_layer(stream, source, directions, part, seam_mask, words);
    const Shape shape{part.width, part.height, 4, plan.shape.type};
    file.write(in_own_unit(read_band(words.read(stream), shape, top, layer), plan));
  }
}

std::vector<Layer> write_photos(StitchJob& job, const Composition& plan, const Metadata& metadata,
                                OutputFolder& folder) {
  Stream& stream = job.start();
  std::vector<Layer> layers;
  std::vector<int> photos;
  for (int view = 0; view < std::ssize(plan.photos); ++view) {
    layers.push_back({area_of(plan, view), plan.positions[view]});
    if (!layers.back().area.empty() && std::ranges::count(photos, plan.photos[view]) == 0)
      photos.push_back(plan.photos[view]);
  }
  const LabelMap labels{Buffer<int>(stream, plan.labels.words), plan.grid.width};
  job.store.visit(stream, photos, [&](int photo, const DevicePhoto& pixels) {
    for (int view = 0; view < std::ssize(layers); ++view) {
      Layer& layer = layers[view];
      if (plan.photos[view] != photo || layer.area.empty()) continue;
      job.stages.begin("layers", 0.75);
      const std::string name = fmt::format("layer-{:04}.tif", layer.position);
      const Shape shape{layer.area.width, layer.area.height, 4,
                        plan.unit ? ElementType::f32 : plan.shape.type};
      PageWriter file(folder.add(name), shape, unused_quality, metadata, {}, placement_of(plan, layer, ""));
      const WarpSource source(stream, pixels, plan.maps[view], plan.canvas, plan.tones[view], plan.encoding);
      // The seam mask's rectangle is the whole canvas, so that all of the photo is sampled bicubically.
      write_pixels(stream, plan, source, {labels, view, plan.canvas.whole()}, file, layer);
      if (layer.is_empty()) folder.discard(name);
    }
  });
  std::erase_if(layers, [](const Layer& layer) { return layer.is_empty(); });
  return layers;
}

// Labels are coarser than the photos' edges, so along the panorama's border some pixels have none of a photo
// that shows them. Each of those goes to the first layer that has it.
void write_masks(StitchJob& job, const Composition& plan, std::span<const Layer> layers,
                 const Metadata& metadata, OutputFolder& folder) {
  std::vector<Runs> taken(plan.window.height);
  const auto take = [&](int y, const Runs& runs) { std::ranges::copy(runs, std::back_inserter(taken[y])); };
  for (const Layer& layer : layers) {
    for (int y = 0; y < layer.area.height; ++y) take(layer.area.y + y, layer.labelled[y]);
  }
  for (const Layer& layer : layers) {
    job.stages.begin("layers", 0.75);
    const Rect& area = layer.area;
    PageWriter file(folder.add(fmt::format("mask-{:04}.tif", layer.position)), {area.width, area.height},
                    unused_quality, metadata, {}, placement_of(plan, layer, " mask"));
    for (int top = 0; top < area.height; top += band_rows(area)) {
      const Image band({area.width, std::min(band_rows(area), area.height - top)});
      parallel_for(band.height(), [&](int y) {
        const auto paint = [&](const Runs& runs, std::uint8_t value) {
          const auto at = [&](int column) {
            return band.row(y) + std::clamp(column - area.x, 0, area.width);
          };
          for (const Run& run : runs) std::fill(at(run.begin), at(run.end), value);
        };
        std::fill_n(band.row(y), area.width, 0);
        paint(layer.shown[top + y], 255);
        paint(taken[area.y + top + y], 0);
        paint(layer.labelled[top + y], 255);
        take(area.y + top + y, layer.shown[top + y]);
      });
      file.write(band);
    }
  }
}

}  // namespace

NamePatterns layer_names() { return {"layer-#.tif", "mask-#.tif"}; }

void write_layer_files(StitchJob& job, const Composition& plan, Metadata metadata, OutputFolder& folder) {
  // A layer is no panorama for a 360-degree viewer, and does not face the panorama's way.
  metadata.xmp = composite_xmp();
  if (metadata.location) metadata.location->heading_degrees.reset();
  const std::vector<Layer> layers =
      job.store.retry_without_cache([&] { return write_photos(job, plan, metadata, folder); });
  write_masks(job, plan, layers, {.xmp = metadata.xmp, .pixel_size_um = metadata.pixel_size_um}, folder);
}

}  // namespace pixmoor
