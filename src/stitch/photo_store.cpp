#include "stitch/photo_store.h"

#include <libdeflate.h>

#include <atomic>
#include <cmath>
#include <utility>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/integer_math.h"
#include "base/parallel.h"
#include "imgproc/geometry/shrink.h"
#include "io/image/jpeg/device_decoder.h"
#include "io/image/photo_files.h"
#include "io/image/pixel_forms.h"
#include "pixmoor/interop.h"
#include "platform/paths.h"
#include "runtime/memory/guard_registry.h"
#include "runtime/shape.h"
#include "runtime/state.h"
#include "stitch/masks.h"

namespace pixmoor {
namespace {

// Reading ahead stops once this many bytes are waiting for upload.
constexpr std::size_t read_ahead_bytes = std::size_t{256} << 20;

std::size_t hash_of(const std::uint8_t* bytes, std::size_t count) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes), count});
}

constexpr int fingerprint_step = 16;

std::size_t fingerprint_of(const Image& image, int step = fingerprint_step) {
  std::size_t hash = 0;
  for (int y = 0; y < image.height(); y += step)
    hash = 31 * hash + hash_of(image.row(y), image.shape().row_bytes());
  return hash;
}

/// Enqueues a download of the rows that make the fingerprint.
Image fetch_fingerprint_rows(Stream& stream, const DeviceArray& pixels) {
  Shape shape = pixels.shape();
  shape.height = divide_up(shape.height, fingerprint_step);
  Image rows(shape);
  download(stream, runtime::Access::array(bytes_of(pixels), shape, pixels.pitch() * fingerprint_step), rows);
  return rows;
}

// The CPU works on a decoded photo where it lies, since a copy would take as many fresh pages again. A
// caller's own image may change, and only a copy has guards.
DeviceArray on_device(Stream& stream, const Image& image, bool is_callers) {
  return is_cpu(stream) && !is_callers && !runtime::guards_are_on() ? view(stream.device(), image)
                                                                    : upload(stream, image);
}

Shape scaled_shape(const Shape& shape, double scale) {
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  return {scaled(shape.width), scaled(shape.height), shape.channels, shape.type};
}

Shape thumbnail_shape(const Shape& photo) {
  Shape shape =
      scaled_shape(photo, std::min(1.0, thumbnail_diagonal / std::hypot(photo.width, photo.height)));
  shape.channels = 3;
  return shape;
}

Image fetch_shrunk(Stream& stream, const DeviceArray& pixels, const Shape& shape) {
  Image shrunk(shape);
  download(stream, shrink(stream, pixels, shape), shrunk);
  return shrunk;
}

std::uint64_t size_of(const DevicePhoto& photo) {
  return packed_bytes(photo.pixels.shape()) + packed_bytes(photo.mask.shape());
}

}  // namespace

Shape reduced_shape(const Shape& photo) {
  constexpr double reduced_diagonal = 1800;
  const double scale = reduced_diagonal / std::hypot(photo.width, photo.height);
  // A larger copy would save too little.
  return scale > 0.5 ? photo : scaled_shape(photo, scale);
}

PhotoStore::Entry& PhotoStore::add(Photo photo, const Shape& shape) {
  require_photo_count(entries_.size() + 1);
  if (photo.name.empty()) photo.name = fmt::format("photo {}", entries_.size());
  // A half float is as good as a float here.
  require_picture(
      {shape.width, shape.height, shape.channels, is_float(shape.type) ? ElementType::f32 : shape.type},
      photo.name);
  if (shape.empty()) fail<InputError>("{} is {}, and has no pixels", photo.name, describe(shape));
  Entry& entry = entries_.emplace_back();
  entry.info.name = photo.name;
  entry.given = std::move(photo);
  return entry;
}

PhotoStore::PhotoStore(std::vector<Photo> photos) {
  for (Photo& photo : photos) {
    const Shape shape = photo.image.shape();
    add(std::move(photo), shape);
  }
}

PhotoStore::PhotoStore(Stream& stream, std::span<const DeviceArray> photos) {
  std::vector<Image> rows;
  for (const DeviceArray& pixels : photos) {
    Entry& entry = add({}, pixels.shape());
    if (pixels.channels() == 4 || is_float(pixels.shape().type)) {
      entry.given->image = to_host(stream, pixels);
    } else {
      entry.given_pixels = pixels;
    }
    rows.push_back(fetch_fingerprint_rows(stream, entry.given_pixels));
  }
  stream.synchronize();
  for (int i = 0; i < size(); ++i) entries_[i].info.fingerprint = fingerprint_of(rows[i], 1);
}

PhotoStore::PhotoStore(const std::vector<std::filesystem::path>& files,
                       const std::vector<std::filesystem::path>& masks,
                       const std::set<std::filesystem::path>& optional)
    : entries_(files.size()) {
  for (std::size_t i = 0; i < files.size(); ++i) {
    entries_[i].file = files[i];
    entries_[i].mask_file = masks[i];
    entries_[i].info.name = files[i].string();
    entries_[i].is_optional = optional.contains(files[i]);
  }
}

PhotoStore PhotoStore::deferred(std::vector<DeferredPhoto> photos) {
  PhotoStore store(std::vector<Photo>{});
  for (DeferredPhoto& photo : photos) {
    Entry& entry = store.entries_.emplace_back();
    entry.file = photo.file;
    entry.mask_file = photo.mask_file;
    entry.info.name = photo.name;
    entry.make = std::move(photo.make);
  }
  return store;
}

PhotoStore PhotoStore::read_again(
    const std::function<Photo(const std::filesystem::path&, const Stack&)>& read) {
  std::vector<DeferredPhoto> photos;
  for (int index = 0; index < size(); ++index) {
    const Entry& entry = entries_[index];
    const auto make = [read, file = entry.file, mask_file = entry.mask_file, stack = entry.info.stack,
                       given = entry.given] {
      if (given) return *given;
      Photo photo = read(file, stack);
      if (!mask_file.empty()) apply_mask_file(photo, mask_file);
      return photo;
    };
    photos.push_back({entry.info.name, entry.file, entry.mask_file, make});
  }
  PhotoStore other = deferred(std::move(photos));
  for (int photo = 0; photo < size(); ++photo) other.entries_[photo].refusal = refusal(photo);
  other.budget_ = budget_;
  trim_to(0);
  return other;
}

int PhotoStore::derive(ImageInfo info, std::function<DevicePhoto(Stream&, PhotoStore&)> make) {
  Entry& entry = entries_.emplace_back();
  ++derived_count_;
  entry.info = std::move(info);
  entry.info.shape = {};
  entry.derive = std::move(make);
  return static_cast<int>(entries_.size()) - 1;
}

void PhotoStore::keep_derived(std::size_t count) {
  for (; derived_count_ > count; --derived_count_) {
    evict(static_cast<int>(entries_.size()) - 1);
    evict_reduced(entries_.back());
    entries_.pop_back();
  }
}

// A file for the device's decoder stays encoded, and its photo has no pixels.
Photo PhotoStore::decode(Entry& entry, PhotoFile file) const {
  const bool is_first = !std::exchange(entry.was_decoded, true);
  if (decodes_on_device_ && !entry.needs_host_decoder && file.kind == FileKind::jpeg &&
      entry.mask_file.empty() && !is_pipe(entry.file)) {
    if (std::optional<jpeg::BaselineScan> scan = jpeg::take_baseline_scan(file.bytes)) {
      entry.scan = std::make_shared<jpeg::BaselineScan>(std::move(*scan));
      return describe_photo(file.path, entry.scan->tags);
    }
  }
  auto [photo, tags] = decode_with_tags(file);
  // A pipe cannot be read again for its other planes.
  if (!is_pipe(entry.file)) entry.info.stack = std::move(tags.stack);
  entry.info.pages = tags.pages;
  entry.info.unused_channels = tags.unused_channels;
  if (is_first && entry.info.stack.planes.empty())
    warn_of_unused(photo.name, tags.pages, tags.unused_channels);
  return std::move(photo);
}

void PhotoStore::make_ready(Entry& entry) const {
  Photo photo;
  std::size_t fingerprint = 0;
  entry.scan.reset();  // a read that failed may have left one
  if (entry.given || entry.make) {
    photo = entry.given ? *entry.given : entry.make();
    fingerprint = photo.image.shape().empty() ? entry.info.fingerprint : fingerprint_of(photo.image);
  } else {
    try {
      PhotoFile file = load_photo_file(entry.file);
      fingerprint = hash_of(file.bytes.data(), file.bytes.size());
      entry.info.checksum = libdeflate_crc32(0, file.bytes.data(), file.bytes.size());
      entry.info.is_raw = file.kind == FileKind::camera_raw;
      photo = decode(entry, std::move(file));
    } catch (const InputError& error) {
      if (!entry.is_optional || !entry.info.shape.empty()) throw;
      entry.refusal = reason_in(error, entry.file);
      return;
    }
    if (!entry.mask_file.empty()) apply_mask_file(photo, entry.mask_file);
    for (int y = 0; y < photo.mask.height(); ++y)
      entry.info.checksum = libdeflate_crc32(entry.info.checksum, photo.mask.row(y), photo.mask.width());
    if (is_pipe(entry.file)) entry.given = photo;  // it cannot be read again
  }
  if (!entry.info.shape.empty() && !entry.given && fingerprint != entry.info.fingerprint) {
    fail<InputError>("{}: the file changed while it was being stitched", photo.name);
  }
  if (entry.info.shape.empty()) entry.info.fingerprint = fingerprint;
  move_alpha_to_mask(photo);
  if (is_float(photo.image.shape().type)) entry.info.coding = encode_light(photo, entry.info.is_raw);
  if (!photo.mask.shape().empty()) photo.image = inpaint_masked(photo.image, photo.mask);
  entry.ready = std::move(photo);
}

void PhotoStore::read_ahead(std::span<const int> listed) {
  // A dual fisheye's photo is listed twice, and two threads must not decode into one entry.
  std::vector<int> photos;
  std::vector<bool> is_taken(entries_.size());
  for (const int photo : listed) {
    if (!is_taken.at(photo)) photos.push_back(photo);
    is_taken[photo] = true;
  }
  std::vector<std::exception_ptr> errors(photos.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> bytes = 0;
  parallel_for(core_count(), [&](int) {
    for (std::size_t i = 0; bytes < read_ahead_bytes && (i = next++) < photos.size();) {
      Entry& entry = entries_.at(photos[i]);
      try {
        checkpoint();
        if (!entry.on_device && !entry.ready && !entry.derive && entry.refusal.empty()) make_ready(entry);
        if (entry.ready)
          bytes += entry.scan ? entry.scan->bits.size() : packed_bytes(entry.ready->image.shape());
      } catch (const std::exception&) {
        errors[i] = std::current_exception();
        bytes = read_ahead_bytes;
      }
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

Image fetch_thumbnail(Stream& stream, const DeviceArray& pixels) {
  return fetch_shrunk(stream, pixels, thumbnail_shape(pixels.shape()));
}

DevicePhoto PhotoStore::reduce(Stream& stream, Entry& entry, const DevicePhoto& photo) {
  const Shape shape = reduced_shape(photo.pixels.shape());
  if (shape == photo.pixels.shape()) return photo;
  DevicePhoto reduced{shrink(stream, photo.pixels, shape), {}};
  if (!photo.mask.shape().empty()) reduced.mask = shrink(stream, photo.mask, {shape.width, shape.height});
  evict_reduced(entry);
  // The other half is left for decoding several photos at once.
  if (reduced_bytes_ + size_of(reduced) > budget_ / 2) return reduced;
  entry.reduced = reduced;
  reduced_bytes_ += size_of(reduced);
  return reduced;
}

// All that can fail comes before the entry changes, so that it can be tried again.
void PhotoStore::send(Stream& stream, int index, const Photo& photo, const DeviceArray& pixels) {
  Entry& entry = entries_[index];
  const DevicePhoto sent{pixels, upload(stream, photo.mask)};
  if (ImageInfo& info = entry.info; info.shape.empty()) {
    const Image& thumbnail = entry.full_depth_thumbnail =
        fetch_shrunk(stream, reduce(stream, entry, sent).pixels, thumbnail_shape(pixels.shape()));
    entry.range = MeasuredRange(stream, pixels);
    if (!photo.mask.shape().empty())
      info.thumbnail_mask = shrink_mask(photo.mask, thumbnail.width(), thumbnail.height());
    info.focal_px = photo.focal_px;
    info.metadata = photo.metadata;
    info.location = photo.location;
    info.shape = pixels.shape();
  }
  hold(index, sent);
}

void PhotoStore::send_derived(Stream& stream, int index) {
  Entry& entry = entries_[index];
  const DevicePhoto made = entry.derive(stream, *this);
  if (entry.info.shape.empty()) {
    entry.full_depth_thumbnail =
        fetch_shrunk(stream, reduce(stream, entry, made).pixels, thumbnail_shape(made.pixels.shape()));
    entry.info.shape = made.pixels.shape();
  }
  hold(index, made);
}

void PhotoStore::hold(int index, const DevicePhoto& photo) {
  entries_[index].last_use = by_last_use_.insert(by_last_use_.end(), index);
  entries_[index].on_device = photo;
  last_photo_bytes_ = size_of(photo);
  photo_bytes_ += last_photo_bytes_;
}

// The decoder waits for its verdicts, so it is given a batch: the leading photos that are still encoded, as
// many as fit in the budget. Those that it cannot take are left to be read again, and decoded on the host.
void PhotoStore::send_scans(Stream& stream, std::span<const int> photos) {
  std::vector<int> taken;
  std::vector<jpeg::BaselineScan> scans;
  std::vector<Photo> without_pixels;
  std::uint64_t bytes = 0;
  std::uint64_t scratch = 0;
  for (const int photo : photos) {
    Entry& entry = entries_.at(photo);
    if (!entry.scan || !entry.ready) break;
    const auto [own_bytes, own_scratch] = jpeg::decoding_bytes(*entry.scan);
    if (decodes_on_device_ && own_bytes + own_scratch <= budget_) {
      if (bytes + own_bytes + std::max(scratch, own_scratch) > budget_) break;
      bytes += own_bytes;
      scratch = std::max(scratch, own_scratch);
      taken.push_back(photo);
      scans.push_back(std::move(*entry.scan));
      without_pixels.push_back(entry.ready.value());
    } else {
      entry.needs_host_decoder = true;
    }
    entry.scan.reset();
    entry.ready.reset();
  }
  trim_to(budget_ - bytes - scratch);
  const std::vector<DeviceArray> decoded = jpeg::decode_on_device(stream, scans);
  for (std::size_t i = 0; i < decoded.size(); ++i) {
    if (!decoded[i].shape().empty()) send(stream, taken[i], without_pixels[i], decoded[i]);
    entries_[taken[i]].needs_host_decoder = decoded[i].shape().empty();
  }
}

// On the CPU a photo is in the device's memory as soon as it is decoded. This returns the leading photos that
// are to be read ahead, having evicted enough others for them. One that is not known yet is taken to be like
// the last.
std::span<const int> PhotoStore::make_room(std::span<const int> photos) {
  const std::uint64_t room = budget_ - std::min(budget_, reduced_bytes_);
  std::uint64_t bytes = 0;
  std::uint64_t cached_bytes = 0;
  std::size_t count = 0;
  for (int decoded = 0; count < photos.size() && (decoded % core_count() > 0 || bytes < read_ahead_bytes);
       ++count) {
    const Entry& entry = entries_.at(photos[count]);
    const std::uint64_t own = entry.info.shape.empty() ? last_photo_bytes_ : packed_bytes(entry.info.shape);
    if (count > 0 && (last_photo_bytes_ == 0 || bytes + cached_bytes + own > room)) break;
    if (entry.on_device) {
      cached_bytes += own;
      by_last_use_.splice(by_last_use_.end(), by_last_use_, entry.last_use);
    } else {
      bytes += own;
      ++decoded;
    }
  }
  trim_to(std::max(reduced_bytes_, budget_ - std::min(budget_, bytes)));
  return photos.first(count);
}

void PhotoStore::visit(Stream& stream, std::span<const int> photos,
                       const std::function<void(int, const DevicePhoto&)>& use) {
  for (std::size_t i = 0; i < photos.size(); ++i) {
    checkpoint();
    const int photo = photos[i];
    Entry& entry = entries_.at(photo);
    if (!entry.on_device && entry.derive) send_derived(stream, photo);
    while (!entry.on_device && entry.refusal.empty()) {
      if (!entry.ready) {
        read_ahead(is_cpu(stream) ? make_room(photos.subspan(i)) : photos.subspan(i));
      } else if (entry.scan) {
        send_scans(stream, photos.subspan(i));
      } else {
        const Photo ready = *std::exchange(entry.ready, std::nullopt);
        send(stream, photo, ready,
             entry.given_pixels.shape().empty() ? on_device(stream, ready.image, entry.given || entry.make)
                                                : entry.given_pixels);
      }
    }
    if (!entry.on_device) continue;
    by_last_use_.splice(by_last_use_.end(), by_last_use_, entry.last_use);
    use(photo, DevicePhoto(*entry.on_device));
    set_budget(budget_);
  }
}

void PhotoStore::visit_reduced(Stream& stream, std::span<const int> photos,
                               const std::function<void(int, const DevicePhoto&)>& use) {
  std::vector<int> missing;
  for (const int photo : photos) {
    if (const std::optional<DevicePhoto> reduced = entries_.at(photo).reduced) {
      use(photo, *reduced);
    } else {
      missing.push_back(photo);
    }
  }
  visit(stream, missing,
        [&](int photo, const DevicePhoto& whole) { use(photo, reduce(stream, entries_[photo], whole)); });
}

void PhotoStore::set_budget(std::uint64_t bytes) {
  budget_ = bytes;
  trim_to(budget_);
}

bool PhotoStore::disable_cache() {
  const bool had_budget = budget_ > 0;
  set_budget(0);
  return had_budget;
}

double PhotoStore::data_range(std::span<const int> photos) const {
  double range = 0;
  for (const int photo : photos) {
    const Entry& entry = entries_.at(photo);
    const bool is_full =
        (entry.derive || entry.info.coding.gamma > 0) && entry.info.shape.type == ElementType::u16;
    range = std::max(range, is_full ? 65535 : entry.range.value());
  }
  return range;
}

void PhotoStore::finish_thumbnails(std::span<const int> photos) {
  const double range = data_range(photos);
  for (const int photo : photos) {
    Entry& entry = entries_.at(photo);
    entry.info.thumbnail = to_8_bits(entry.full_depth_thumbnail, range);
  }
}

std::vector<std::filesystem::path> PhotoStore::sources() const {
  std::vector<std::filesystem::path> paths;
  for (const Entry& entry : entries_) {
    if (entry.derive) continue;
    // read_photo names a photo by its path.
    const std::filesystem::path file = entry.make ? entry.file : std::filesystem::path(entry.info.name);
    for (const std::filesystem::path& path : {file, entry.mask_file}) {
      if (is_file(path)) paths.push_back(absolute_path(path));
    }
  }
  return paths;
}

void PhotoStore::release_device() {
  keep_derived(0);
  set_budget(0);
  for (Entry& entry : entries_) entry.info.shape = {};  // its thumbnail may never have arrived
}

void PhotoStore::trim_to(std::uint64_t bytes) {
  while (photo_bytes_ > 0 && photo_bytes_ + reduced_bytes_ > bytes) evict(by_last_use_.front());
  for (auto entry = entries_.rbegin(); reduced_bytes_ > bytes; ++entry) evict_reduced(*entry);
}

void PhotoStore::drop_reduced_copies() {
  if (keeps_photos_) return;
  for (Entry& entry : entries_) evict_reduced(entry);
}

void PhotoStore::evict_reduced(Entry& entry) {
  if (entry.reduced) reduced_bytes_ -= size_of(*entry.reduced);
  entry.reduced.reset();
}

void PhotoStore::drop(int photo) {
  if (!keeps_photos_) evict(photo);
}

void PhotoStore::evict(int photo) {
  Entry& entry = entries_.at(photo);
  if (!entry.on_device) return;
  photo_bytes_ -= size_of(*entry.on_device);
  entry.on_device.reset();
  by_last_use_.erase(entry.last_use);
}

}  // namespace pixmoor
