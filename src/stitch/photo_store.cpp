#include "stitch/photo_store.h"

#include <atomic>
#include <cmath>
#include <utility>

#include "imgproc/shrink.h"
#include "io/image_reader.h"
#include "io/pixel_forms.h"
#include "runtime/fail.h"
#include "runtime/parallel.h"
#include "runtime/shape.h"
#include "stitch/masks.h"

namespace pixmoor {
namespace {

// No more is started once this much waits for the device.
constexpr std::size_t read_ahead_bytes = std::size_t{256} << 20;

std::size_t hash_of(const std::uint8_t* bytes, std::size_t count) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes), count});
}

std::size_t fingerprint_of(const Image& image) {
  std::size_t hash = 0;
  for (int y = 0; y < image.height(); y += 16)
    hash = 31 * hash + hash_of(image.row(y), image.shape().row_bytes());
  return hash;
}

std::uint64_t size_of(const DevicePhoto& photo) {
  return photo.pixels.pitch() * photo.pixels.height() + photo.mask.pitch() * photo.mask.height();
}

}  // namespace

PhotoStore::PhotoStore(std::vector<Photo> photos) {
  for (Photo& photo : photos) {
    if (photo.name.empty()) photo.name = fmt::format("photo {}", entries_.size());
    const Shape& shape = photo.image.shape();
    require_picture(shape, photo.name);
    if (shape.empty() || shape.type == ElementType::f32) {
      fail<InputError>("{} is {}; expected pixels of u8 or u16", photo.name, describe(shape));
    }
    Entry& entry = entries_.emplace_back();
    entry.facts.name = photo.name;
    entry.given = std::move(photo);
  }
}

PhotoStore::PhotoStore(const std::vector<std::filesystem::path>& files,
                       const std::vector<std::filesystem::path>& masks)
    : entries_(files.size()) {
  for (std::size_t i = 0; i < files.size(); ++i) {
    entries_[i].file = files[i];
    entries_[i].mask_file = masks[i];
    entries_[i].facts.name = files[i].string();
  }
}

void PhotoStore::make_ready(Entry& entry) {
  Photo photo;
  std::size_t fingerprint = 0;
  if (entry.given) {
    photo = *entry.given;
    fingerprint = fingerprint_of(photo.image);
  } else {
    const PhotoFile file = load_photo_file(entry.file);
    fingerprint = hash_of(file.bytes.data(), file.bytes.size());
    photo = decode_photo(file);
    if (!entry.mask_file.empty()) apply_mask_file(photo, entry.mask_file);
    std::error_code ignored;
    if (std::filesystem::is_fifo(entry.file, ignored)) entry.given = photo;  // it cannot be read again
  }
  if (!entry.facts.shape.empty() && !entry.given && fingerprint != entry.facts.fingerprint) {
    fail<InputError>("{}: the file changed while it was being stitched", photo.name);
  }
  if (entry.facts.shape.empty()) entry.facts.fingerprint = fingerprint;
  move_alpha_to_mask(photo);
  if (!photo.mask.shape().empty()) photo.image = fill_hidden(photo.image, photo.mask);
  entry.ready = std::move(photo);
}

void PhotoStore::read_ahead(std::span<const int> photos) {
  std::vector<std::exception_ptr> errors(photos.size());
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> bytes = 0;
  parallel_for(core_count(), [&](int) {
    for (std::size_t i = 0; bytes < read_ahead_bytes && (i = next++) < photos.size();) {
      Entry& entry = entries_.at(photos[i]);
      try {
        if (!entry.on_device && !entry.ready) make_ready(entry);
        if (entry.ready) bytes += entry.ready->image.pitch() * entry.ready->image.height();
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

DevicePhoto PhotoStore::send(Stream& stream, Entry& entry) {
  const Photo photo = *std::exchange(entry.ready, std::nullopt);
  DevicePhoto sent{upload(stream, photo.image), upload(stream, photo.mask)};
  PhotoFacts& facts = entry.facts;
  if (!facts.shape.empty()) return sent;

  const Shape& shape = photo.image.shape();
  const double scale = std::min(1.0, thumbnail_diagonal / std::hypot(shape.width, shape.height));
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(std::lround(side * scale))); };
  facts.thumbnail = Image({scaled(shape.width), scaled(shape.height), 3});
  download(stream, shrink(stream, sent.pixels, facts.thumbnail.shape()), facts.thumbnail);
  if (!photo.mask.shape().empty())
    facts.thumbnail_mask = shrink_mask(photo.mask, facts.thumbnail.width(), facts.thumbnail.height());
  facts.shape = shape;
  facts.focal_px = photo.focal_px;
  facts.metadata = photo.metadata;
  return sent;
}

void PhotoStore::visit(Stream& stream, std::span<const int> photos,
                       const std::function<void(int, const DevicePhoto&)>& use) {
  for (std::size_t i = 0; i < photos.size(); ++i) {
    const int photo = photos[i];
    Entry& entry = entries_.at(photo);
    if (!entry.on_device) {
      if (!entry.ready) read_ahead(photos.subspan(i));
      entry.on_device = send(stream, entry);
      used_ += size_of(*entry.on_device);
    }
    by_last_use_.remove(photo);
    by_last_use_.push_back(photo);
    use(photo, DevicePhoto(*entry.on_device));
    set_room(room_);
  }
}

void PhotoStore::set_room(std::uint64_t bytes) {
  room_ = bytes;
  while (used_ > room_) drop(by_last_use_.front());
}

void PhotoStore::drop(int photo) {
  Entry& entry = entries_.at(photo);
  if (!entry.on_device) return;
  used_ -= size_of(*entry.on_device);
  entry.on_device.reset();
  by_last_use_.remove(photo);
}

}  // namespace pixmoor
