#include "stitch/blend/tiles.h"

#include <atomic>

#include "pixmoor/imgproc.h"
#include "runtime/shape.h"
#include "stitch/blend/blend.h"
#include "stitch/blend/blend_cells.h"
#include "synthetic/scene.h"
#include "testing/devices.h"
#include "testing/images.h"

namespace pixmoor::testing {
namespace {

PIXMOOR_DEVICE_SUITE(TileRendering);

constexpr int photo_count = 3;
constexpr Shape photo_shape{421, 333, 3};

/// Three noisy photos of different brightness in a row, with winding seams, on a canvas that they do not
/// fill.
class Strip {
 public:
  /// With `has_gaps`, labels are missing in places, and the middle photo has a hole where the first sees.
  Strip(Stream& stream, int bands, ElementType type, int channels, bool has_gaps)
      : store(PhotoStore::deferred(photos(has_gaps))) {
    plan.photos = {0, 1, 2};
    plan.canvas = {Projection::spherical, 903, 391, {-0.9, -0.39}, {0.002, 0.002}};
    plan.grid = plan.canvas.resampled(129, 56);
    plan.area = plan.canvas.whole();
    plan.window = {3, 5, 897, 383};
    plan.shape = {plan.window.width, plan.window.height, channels, type};
    plan.encoding.type = type;
    plan.bands = bands;
    plan.tones.resize(photo_count);
    for (int i = 0; i < photo_count; ++i)
      plan.maps.push_back(
          {{photo_shape.width, photo_shape.height, 500, 0, rotation_from(27 * (i - 1), i, 2 * i)}});
    std::array<Rect, photo_count> boxes{};
    for_each_in(plan.grid.whole(), [&](int x, int y) {
      const int label = std::clamp(static_cast<int>((x - 13 + 3 * std::sin(y / 3.0)) / 34), 0, 2);
      const bool is_missing = has_gaps && (y < 6 || (x + y) % 23 == 0);
      plan.labels.words.push_back(is_missing ? -1 : label);
      if (!is_missing) boxes[label] = boxes[label].hull({x, y, 1, 1});
    });
    for (int i = 0; i < photo_count; ++i) {
      const Rect weighted = in_pixels(boxes[i], plan.grid, plan.canvas);
      plan.layers.push_back({i, weighted.grown(blend_margin(bands)).intersection(plan.area), weighted});
    }
    store.visit(stream, plan.photos, [](int, const DevicePhoto&) {});
    stream.synchronize();
    decodes = 0;
  }

  /// Tiles of one size, as plan_tiles() does not choose them.
  Tiling cut(int width, int height) const {
    Tiling tiling;
    tiling.cells = std::make_shared<BlendCells>(plan, infos_of(plan, store));
    const Rect whole{0, 0, plan.shape.width, plan.shape.height};
    for (int y = 0; y < whole.height; y += height) {
      for (int x = 0; x < whole.width; x += width)
        tiling.tiles.push_back(Rect{x, y, width, height}.intersection(whole));
    }
    return tiling;
  }

  void render(Stream& stream, const Tiling& tiling, const DeviceArray& target) {
    render_tiles(stream, store, plan, tiling,
                 {[&](const Rect& tile) { return target.region(tile.x, tile.y, tile.width, tile.height); }});
  }

  /// Warps every layer whole, and blends every level everywhere. Also marks the pixels that have weight.
  std::pair<Image, Image> render_whole(Stream& stream) {
    const auto from_window = [&](const Rect& rect) { return rect.moved(-plan.window.x, -plan.window.y); };
    std::vector<Rect> rects;
    for (const PlannedLayer& layer : plan.layers) rects.push_back(from_window(layer.area));
    const LayerStack stack(stream, rects, from_window(plan.area), plan.shape.type);
    const DirectionTable directions(stream, plan.canvas, plan.area, plan.grid);
    const LabelMap labels{Buffer<int>(stream, plan.labels.words), plan.grid.width};
    const Image has_weight = flat_image({plan.shape.width, plan.shape.height}, 0);
    store.visit(stream, plan.photos, [&](int i, const DevicePhoto& photo) {
      warp_layer(stream, {stream, photo, plan.maps[i], plan.canvas, plan.tones[i], plan.encoding}, directions,
                 plan.layers[i].area, {labels, i, plan.layers[i].weighted}, stack.pixels_of(i));
      const std::vector<std::uint32_t> words = stack.pixels_of(i).read(stream);
      for_each_in(rects[i].intersection(from_window(plan.window)), [&](int x, int y) {
        const int at = ((y - rects[i].y) * rects[i].width + x - rects[i].x) * stack.words_per_pixel();
        if (kernels::top_byte(words[at]) > 1) has_weight.row(y)[x] = 1;
      });
    });
    const DeviceArray target(stream, plan.shape);
    blend(stream, stack, plan.bands, target);
    return {in_floats(stream, target), has_weight};
  }

  /// From 0 to 1.
  static Image in_floats(Stream& stream, const DeviceArray& picture) {
    if (picture.shape().type == ElementType::f16)
      return to_host(stream, convert(stream, picture, ElementType::f32));
    const Image own = to_host(stream, picture);
    const double white = full_scale(own.shape().type);
    return make_image({own.width(), own.height(), own.channels(), ElementType::f32},
                      [&](int x, int y, int c) { return element(own, x, y, c) / white; });
  }

  std::atomic<int> decodes = 0;
  PhotoStore store;
  Composition plan;

 private:
  std::vector<DeferredPhoto> photos(bool has_hole) {
    std::vector<DeferredPhoto> all;
    for (int i = 0; i < photo_count; ++i) {
      Photo photo{make_image(photo_shape, [i, noise = random_image(photo_shape, i + 1)](int x, int y, int c) {
        return 40 + 40 * i + element(noise, x, y, c) / 4 + 30 * std::sin((x + y * c) / 25.0);
      })};
      if (has_hole && i == 1) {
        photo.mask = make_image({photo_shape.width, photo_shape.height}, [](int x, int y, int) {
          return std::hypot(x - 105, y - 200) < 21 ? 0 : 255;
        });
      }
      all.push_back({"photo", {}, {}, [this, photo] {
                       ++decodes;
                       return photo;
                     }});
    }
    return all;
  }
};

struct Case {
  int bands;
  ElementType type;
  int channels;
  bool has_gaps;
};
constexpr std::array cases{Case{1, ElementType::u8, 3, true},   Case{2, ElementType::u16, 4, true},
                           Case{3, ElementType::f16, 4, false}, Case{4, ElementType::u8, 4, true},
                           Case{4, ElementType::u16, 3, false}, Case{6, ElementType::u8, 3, false}};

TEST_P(TileRendering, EqualsTheBlendOfWholeLayers) {
  if (is_too_slow()) GTEST_SKIP() << "the canvas is too large for this device";
  for (const auto& [bands, type, channels, has_gaps] : cases) {
    SCOPED_TRACE(bands);
    Strip strip(stream, bands, type, channels, has_gaps);
    const DeviceArray target = padded_array(strip.plan.shape);
    strip.render(stream, strip.cut(1000, 1000), target);
    const Image actual = Strip::in_floats(stream, target);
    const auto [expected, has_weight] = strip.render_whole(stream);
    const double step = type == ElementType::f16 ? 1.0 / 2048 : 1 / full_scale(type);
    double worst = 0;
    int wrongly_seen = 0;
    int stand_ins = 0;
    for (int i = 0; i < actual.width() * actual.height(); ++i) {
      const auto [y, x] = std::div(i, actual.width());
      const bool is_weighted = element(has_weight, x, y, 0) > 0;
      // Beside a pixel without weight, the whole blend leaves out the levels that have none either.
      for (int c = 0; c < channels; ++c) {
        if (is_weighted || c == 3)
          worst = std::max(worst, std::abs(element(actual, x, y, c) - element(expected, x, y, c)));
      }
      const bool is_seen = element(actual, x, y, channels - 1) > 0;
      wrongly_seen += is_seen != (element(expected, x, y, channels - 1) > 0) ? 1 : 0;
      stand_ins += is_seen && !is_weighted ? 1 : 0;
    }
    EXPECT_LE(worst, 1.01 * step);
    EXPECT_EQ(wrongly_seen, 0);
    EXPECT_GT(stand_ins, has_gaps ? 5000 : -1);
  }
}

TEST_P(TileRendering, TheSizeOfTilesChangesNoByte) {
  if (is_too_slow()) GTEST_SKIP() << "the canvas is too large for this device";
  for (const auto& [bands, type, channels, has_gaps] : cases) {
    Strip strip(stream, bands, type, channels, has_gaps);
    strip.store.set_budget(1 << 30);
    const auto picture = [&](const Tiling& tiling) {
      const DeviceArray target = padded_array(strip.plan.shape);
      strip.render(stream, tiling, target);
      return Strip::in_floats(stream, target);
    };
    const TileSize size = is_cpu(stream) ? TileSize::lean : TileSize::largest;
    EXPECT_EQ(max_difference(picture(strip.cut(211, 128)),
                             picture(plan_tiles(strip.plan, strip.store, 1 << 30, size))),
              0)
        << bands << " bands";
  }
}

TEST_P(TileRendering, APhotoIsKeptUntilItsLastTileAndNoLonger) {
  Strip strip(stream, 2, ElementType::u8, 3, false);
  const DeviceArray target(stream, strip.plan.shape);
  strip.store.set_budget(1 << 30);
  strip.render(stream, strip.cut(320, 192), target);
  EXPECT_EQ(strip.decodes, photo_count);
  strip.store.visit(stream, strip.plan.photos, [](int, const DevicePhoto&) {});
  EXPECT_EQ(strip.decodes, 2 * photo_count);
}

TEST(TileRenderingOnTheCpu, DecodesEachPhotoOnceWithNoRoomToKeepAny) {
  Stream stream(Device::open("cpu"));
  Strip strip(stream, 4, ElementType::u8, 3, false);
  const Tiling tiling = plan_tiles(strip.plan, strip.store, 4 << 20, TileSize::lean);
  strip.render(stream, tiling, DeviceArray(stream, strip.plan.shape));
  EXPECT_EQ(strip.decodes, photo_count);
  EXPECT_LE(stream.device().memory_usage().peak_bytes, tiling.working_bytes + packed_bytes(strip.plan.shape));
}

TEST(TileRenderingOnTheCpu, TheMemoryThatARefusalAsksForIsEnough) {
  Stream stream(Device::open("cpu"));
  for (const int bands : {3, 4, 5, 6}) {
    const Strip strip(stream, bands, ElementType::u16, 4, false);
    std::uint64_t mebibytes = 0;
    try {
      plan_tiles(strip.plan, strip.store, 1, TileSize::lean);
    } catch (const ResourceError& error) {
      const std::string message = error.what();
      mebibytes = std::stoull(message.substr(message.find_first_of("0123456789")));
    }
    EXPECT_NO_THROW(plan_tiles(strip.plan, strip.store, mebibytes << 20, TileSize::lean)) << bands;
  }
}

TEST(TileRenderingOnTheCpu, UsesACachedPhotoBeforeAnotherEvictsIt) {
  Stream stream(Device::open("cpu"));
  Strip strip(stream, 4, ElementType::u8, 3, false);
  strip.store.set_budget(packed_bytes(photo_shape));
  strip.render(stream, strip.cut(1000, 192), DeviceArray(stream, strip.plan.shape));
  EXPECT_EQ(strip.decodes, 2 * photo_count - 1);
}

TEST_P(TileRendering, NoLayersGiveBlack) {
  Strip strip(stream, 4, ElementType::u8, 4, false);
  strip.plan.layers.clear();
  const DeviceArray target = upload_padded(flat_image(strip.plan.shape, 9));
  strip.render(stream, strip.cut(500, 256), target);
  EXPECT_EQ(max_difference(to_host(stream, target), flat_image(strip.plan.shape, 0)), 0);
}

}  // namespace
}  // namespace pixmoor::testing
