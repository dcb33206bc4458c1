#include "stitch/stitch_job.h"

#include <map>

#include "base/fail.h"
#include "imgproc/strided.h"
#include "io/image/image_writer.h"
#include "io/image/pixel_forms.h"
#include "pixmoor/interop.h"
#include "platform/paths.h"
#include "runtime/shape.h"
#include "stitch/fill/fill.h"
#include "stitch/light_plan.h"
#include "stitch/matching/matching.h"
#include "stitch/options.h"
#include "stitch/tiles/planes.h"

namespace pixmoor {
namespace {

// What registration and seams take for each photo, besides its pixels.
constexpr std::uint64_t bytes_per_photo = 2 << 20;

DeviceArray first_channel(Stream& stream, const DeviceArray& image) {
  const Shape& shape = image.shape();
  DeviceArray grey(stream, {shape.width, shape.height, 1, shape.type});
  const Sizes sizes{1, 1, shape.height, shape.width};
  const Steps steps{0, 0, static_cast<std::int64_t>(image.pitch()),
                    static_cast<std::int64_t>(shape.pixel_bytes())};
  copy_strided(stream, image, grey,
               {sizes, steps, packed_steps(sizes, element_bytes(shape.type)), shape.type});
  return grey;
}

/// If the layout names only files of the store, its indices follow those names, since a folder may have
/// gained or lost files since the layout was made.
Layout with_indices_by_path(const Layout& given, const PhotoStore& store) {
  const auto is_in_place = [&](const PlacedPhoto& photo) {
    return photo.index >= 0 && photo.index < store.size() && store.name(photo.index) == photo.name;
  };
  if (std::ranges::all_of(given.photos, is_in_place)) return given;
  std::map<std::filesystem::path, int> index_of;
  for (int i = 0; i < store.size(); ++i) index_of.emplace(identity_of(store.name(i)), i);
  Layout layout = given;
  for (PlacedPhoto& photo : layout.photos) {
    const auto entry = index_of.find(identity_of(photo.name));
    if (!path_exists(photo.name) || entry == index_of.end()) return given;
    photo.index = entry->second;
  }
  return layout;
}

}  // namespace

StitchJob::StitchJob(const StitchOptions& given, PhotoStore photos)
    : options(given), store(std::move(photos)), stages(given.progress) {
  require_valid(options);
}

void StitchJob::open(std::string_view name) {
  device_name_ = name;
  opening_ = std::async(std::launch::async, [own = std::string(name)] { return Stream(Device::open(own)); });
}

void StitchJob::adopt(const Stream& stream, bool reads_files) {
  opening_ = std::async(std::launch::deferred, [stream] { return stream; });
  if (reads_files) return;
  if (!options.masks.empty())
    fail<InputError>("a folder of masks is for files; give each Photo its own mask");
  stream_ = stream;
}

bool StitchJob::move_to_next_device(const DeviceError& error) {
  if (!device_name_ || !abandon_automatic_device(opening_.get().device(), error.what())) return false;
  store.release_device();
  brackets = {};
  stream_.reset();
  budget_ = 0;
  open(std::string(*device_name_));
  return true;
}

// Only a driver takes long to start. A wrong guess costs time, and changes no pixel.
bool StitchJob::may_open_gpu() const {
  return opening_.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout ||
         opening_.get().device().info().is_gpu;
}

Stream& StitchJob::start(std::span<const int> photos) {
  if (!stream_) {
    stages.begin("read", 0);
    const bool expects_gpu = may_open_gpu();
    store.decode_jpegs_on_device(expects_gpu);
    // The CPU's store keeps within a limit only once it knows the size of a photo.
    store.read_ahead(expects_gpu || options.max_memory_bytes == 0
                         ? photos
                         : photos.first(std::min<std::size_t>(1, photos.size())));
    stages.begin("start_device", 0.1);
    stream_.emplace(opening_.get());
    store.decode_jpegs_on_device(stream_->device().info().is_gpu);
  }
  if (budget_ == 0) {
    // A tenth is left for the gaps between the pool's blocks.
    const std::uint64_t available = stream_->device().available_memory();
    budget_ = std::min(available - available / 10,
                       options.max_memory_bytes > 0 ? options.max_memory_bytes : available);
    // The rest is for features, and for the work on the seams.
    const std::uint64_t reserve = std::max(matching_bytes, working_bytes()) + store.size() * bytes_per_photo;
    store.set_budget(std::min(available / 2, budget_ - std::min(budget_, reserve)));
  }
  return *stream_;
}

void StitchJob::ensure_loaded(const Layout& layout) {
  std::vector<int> all;
  std::vector<int> unknown;
  for (const PlacedPhoto& photo : layout.photos) {
    if (photo.index < 0 || photo.index >= store.size()) {
      fail<InputError>("{}: its index {} is not among {} photos", photo.name, photo.index, store.size());
    }
    all.push_back(photo.index);
    if (!store.is_known(photo.index)) unknown.push_back(photo.index);
  }
  Stream& stream = start(unknown);
  if (!unknown.empty()) {
    stages.begin("read", 0.1);
    store.retry_without_cache([&] { store.visit(stream, unknown, [](int, const DevicePhoto&) {}); });
    stream.synchronize();
  }
  for (const int photo : unknown) {
    if (!store.is_known(photo)) fail<InputError>("{}: {}", store.name(photo), store.refusal(photo));
  }
  store.finish_thumbnails(all);
}

Layout StitchJob::load(const Layout& given) {
  Layout layout = with_indices_by_path(given, store);
  ensure_loaded(layout);
  return layout;
}

std::uint64_t StitchJob::working_bytes() {
  // A GPU wants few launches, and the CPU few fresh pages.
  const std::uint64_t wanted =
      is_cpu(start()) ? (std::uint64_t{16} << 20) * core_count() : std::uint64_t{1} << 30;
  return std::min(wanted, budget_ / 4);
}

Scene StitchJob::compose_scene(const Layout& layout, const StitchOptions& chosen, PlanUpTo last) {
  return store.retry_without_cache(
      [&] { return plan_scene(start(), store, brackets, layout, chosen, working_bytes(), stages, last); });
}

Composition StitchJob::compose_view(const Scene& scene, const OutputFrame& frame,
                                    const StitchOptions& chosen) {
  Composition plan = store.retry_without_cache(
      [&] { return plan_view(start(), store, scene, frame, chosen, working_bytes()); });
  if (std::ranges::all_of(plan.layers, [&](const PlannedLayer& layer) {
        return layer.weighted.intersection(plan.window).empty();
      }))
    fail<NoAnswerError>("the view shows none of the photos; choose another `yaw`, `pitch` or `fov`");
  if (!frame.fill || frame.crop) return plan;
  if (common_axes(store, plan.originals).count() > 1 || plan.measurements)
    fail<InputError>("`fill` makes pixels up, and is not for stacks or floats of measurements");
  const Canvas canvas = Fill::small_canvas(plan.canvas, plan.window, plan.maps);
  StitchOptions with_alpha = chosen;
  with_alpha.alpha = true;
  const Composition small = compose_view(scene, {canvas, canvas.whole()}, with_alpha);
  const bool kept_photos = store.keep_photos(true);
  const DeviceArray picture = render(store, small);
  store.keep_photos(kept_photos);
  stages.begin("fill", 0.75);
  plan.fill = std::make_shared<Fill>(start(), picture, canvas, plan.window,
                                     plan.encoding.type == ElementType::u8 ? 255 : plan.encoding.layer_range);
  plan.filled_share = plan.fill->share();
  return plan;
}

Composition StitchJob::compose(const Layout& layout, const StitchOptions& chosen, PlanUpTo last) {
  Scene scene = compose_scene(layout, chosen, last);
  return last == PlanUpTo::layers ? compose_view(scene, frame_of(scene, chosen), chosen)
                                  : std::move(scene.plan);
}

Tiling StitchJob::plan_memory(PhotoStore& photos, const Composition& plan, std::uint64_t held_bytes) {
  const std::uint64_t remaining = budget_ - std::min(budget_, held_bytes);
  Tiling tiling = plan_tiles(plan, photos, remaining, is_cpu(start()) ? TileSize::lean : TileSize::largest);
  photos.drop_reduced_copies();
  photos.set_budget(remaining - tiling.working_bytes);
  return tiling;
}

DeviceArray StitchJob::render(PhotoStore& photos, const Composition& plan, std::uint64_t held_bytes) {
  Stream& stream = start();
  stages.begin("blend", 0.75);
  const std::uint64_t bytes = packed_bytes(plan.shape);
  if (held_bytes + bytes > budget_ ||
      bytes / element_bytes(plan.shape.type) > std::numeric_limits<int>::max()) {
    fail<ResourceError>("a panorama of {}x{} is too large to keep on the device; write it straight to a file",
                        plan.shape.width, plan.shape.height);
  }
  const Tiling tiling = plan_memory(photos, plan, held_bytes + bytes);
  DeviceArray image = photos.retry_without_cache([&] { return DeviceArray(stream, plan.shape); });
  render_tiles(stream, photos, plan, tiling,
               {[&](const Rect& tile) { return image.region(tile.x, tile.y, tile.width, tile.height); }});
  return image;
}

DeviceArray StitchJob::render_result(PhotoStore& photos, const Composition& plan, std::uint64_t held_bytes) {
  const DeviceArray image = render(photos, plan, held_bytes);
  return plan.unit ? upload(start(), in_own_unit(to_host(start(), image), plan)) : image;
}

std::vector<DeviceArray> StitchJob::render_planes(const Composition& plan, int count,
                                                  const DeviceArray& image) {
  const bool is_grey = are_planes_grey(store, plan.originals);
  std::vector<DeviceArray> planes;
  std::uint64_t held_bytes = packed_bytes(image.shape());
  for_each_plane(plan, count, [&](PhotoStore& photos, const Composition& own) {
    const DeviceArray rendered = &own == &plan ? image : render_result(photos, own, held_bytes);
    planes.push_back(is_grey ? first_channel(start(), rendered) : rendered);
    held_bytes += packed_bytes(planes.back().shape());
  });
  return planes;
}

// Moves `top` past a row of tiles, and counts its writing as a stage.
void StitchJob::write_row(int& top, int rows, int height, const std::function<void()>& write) {
  start().synchronize();
  top += rows;
  const double done = 0.75 + 0.24 * top / height;
  stages.begin("write", done);
  write();
  if (top < height) stages.begin("blend", done);
}

void StitchJob::render_bands(PhotoStore& photos, const Composition& plan,
                             const std::function<void(const Image&)>& write_band) {
  Stream& stream = start();
  stages.begin("blend", 0.75);
  const Tiling tiling = plan_memory(photos, plan, 0);
  const auto shape_of = [&](int width, int height) {
    return Shape{width, height, plan.shape.channels, plan.shape.type};
  };
  const Shape band_shape = shape_of(plan.shape.width, tiling.tiles[0].height);
  if (is_cpu(stream)) {
    const std::uint64_t left = budget_ - tiling.working_bytes;
    photos.set_budget(left - std::min(left, packed_bytes(band_shape)));
  }
  const Image band(band_shape);
  int top = 0;
  const auto in_band = [&](const Rect& tile) {
    return Image::wrap(band.row(tile.y - top) + tile.x * plan.shape.pixel_bytes(),
                       shape_of(tile.width, tile.height), band.pitch(), std::make_shared<Image>(band));
  };
  const auto target_for = [&](const Rect& tile) {
    return is_cpu(stream) ? view(stream.device(), in_band(tile))
                          : DeviceArray(stream, shape_of(tile.width, tile.height));
  };
  const auto on_tile = [&](const Rect& tile, const DeviceArray& pixels) {
    if (!is_cpu(stream)) download(stream, pixels, in_band(tile));
  };
  const auto on_row = [&](int height) {
    write_row(top, height, plan.shape.height, [&] { write_band(rows_of(band, 0, height)); });
  };
  render_tiles(stream, photos, plan, tiling, {target_for, on_tile, on_row});
}

bool StitchJob::render_bands_on_device(PhotoStore& photos, const Composition& plan,
                                       const std::function<void(const DeviceArray&)>& write_band) {
  Stream& stream = start();
  stages.begin("blend", 0.75);
  const Tiling tiling = plan_memory(photos, plan, 0);
  const Shape shape{plan.shape.width, tiling.tiles[0].height, plan.shape.channels, plan.shape.type};
  const std::uint64_t bytes = packed_bytes(shape) + PageWriter::device_bytes(shape);
  // The photos need most of what is left, or they would be decoded again and again.
  const std::uint64_t left = budget_ - tiling.working_bytes;
  if (bytes > left / 3) return false;
  photos.set_budget(left - bytes);
  DeviceArray band;
  try {
    band = DeviceArray(stream, shape);
  } catch (const ResourceError&) {
    return false;
  }
  int top = 0;
  TileSink sink{[&](const Rect& tile) { return band.region(tile.x, tile.y - top, tile.width, tile.height); }};
  sink.on_row = [&](int height) {
    write_row(top, height, plan.shape.height, [&] { write_band(band.region(0, 0, shape.width, height)); });
  };
  render_tiles(stream, photos, plan, tiling, sink);
  return true;
}

void StitchJob::for_each_plane(const Composition& plan, int planes,
                               const std::function<void(PhotoStore&, const Composition&)>& use) {
  for (int plane = 0; plane < planes; ++plane) {
    // The first plane is the picture that was planned, unless that took three channels for its colours.
    if (plane == 0 &&
        (planes == 1 || are_planes_grey(store, plan.originals) == are_grey(store, plan.originals))) {
      use(store, plan);
      continue;
    }
    PhotoStore photos = store_of_plane(store, plane);
    stages.begin("read", 0.75);
    photos.retry_without_cache(
        [&] { photos.visit(start(), plan.originals, [](int, const DevicePhoto&) {}); });
    start().synchronize();
    photos.finish_thumbnails(plan.originals);
    stages.begin("exposure", 0.75);
    use(photos, plan_plane(start(), photos, plan, options));
  }
}

}  // namespace pixmoor
