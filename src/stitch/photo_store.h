#pragma once

#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "imgproc/statistics/data_range.h"
#include "io/image/image_reader.h"
#include "pixmoor/device_array.h"
#include "pixmoor/error.h"
#include "pixmoor/image_file.h"
#include "stitch/development/light_coding.h"

namespace pixmoor {

namespace jpeg {
struct BaselineScan;
}

/// The diagonal of thumbnails, in pixels: fine enough for a seam to pass between people.
inline constexpr double thumbnail_diagonal = 270;

/// The shape of a photo's reduced copy, which is fine enough to measure parallax. A small photo has its own.
Shape reduced_shape(const Shape& photo);

/// What stays on the host once a photo has been read.
struct ImageInfo {
  std::string name;
  Shape shape;
  double focal_px = 0;
  Metadata metadata;
  std::optional<Location> location;
  LightCoding coding;   ///< For a photo of linear light, whose `shape` is then that of the coded values.
  bool is_raw = false;  ///< It comes from a camera's raw file.
  /// A hash of the photo's contents. Sorting by it makes results independent of the order of the input.
  std::size_t fingerprint = 0;
  /// The CRC-32 of its file and its mask, which unlike that hash is the same on every system; 0 if it has no
  /// file.
  std::uint32_t checksum = 0;
  /// The planes of its TIFF, of which the store has the first picture. If there are any, no warning has yet
  /// told of the other `pages` and `unused_channels`.
  Stack stack;
  int pages = 1;
  int unused_channels = 0;
  Image thumbnail;       ///< 8-bit RGB, once PhotoStore::finish_thumbnails has been called.
  Image thumbnail_mask;  ///< As shrink_mask gives it; empty if nothing is hidden.
};

/// Enqueues the downscaling and download of a thumbnail, which is RGB of the photo's element type.
Image fetch_thumbnail(Stream& stream, const DeviceArray& pixels);

struct DevicePhoto {
  DeviceArray pixels;  ///< Grey or RGB.
  DeviceArray mask;    ///< Empty if nothing is hidden.
};

/// A photo that is made whenever it is needed, such as a frame of a video.
struct DeferredPhoto {
  std::string name;
  std::filesystem::path file;  ///< This and the next are the files that it is made from; either may be empty.
  std::filesystem::path mask_file;
  std::function<Photo()> make;  ///< It may be called on any thread.
};

/// Decodes photos and uploads them on demand. The device holds a least-recently-used cache of them within a
/// budget of bytes, and a photo that was evicted is read again when it is next needed. Reduced copies of
/// large photos may take half of the budget, and are evicted last.
class PhotoStore {
 public:
  explicit PhotoStore(std::vector<Photo> photos);
  /// Takes photos that are on the device already, and synchronises the stream. Those with alpha pass through
  /// the host, where their transparent pixels are inpainted.
  PhotoStore(Stream& stream, std::span<const DeviceArray> photos);
  /// `masks` has a path, which may be empty, for each file. An `optional` file that proves unreadable is
  /// skipped instead of failing the stitch, and refusal() gives the reason.
  PhotoStore(const std::vector<std::filesystem::path>& files, const std::vector<std::filesystem::path>& masks,
             const std::set<std::filesystem::path>& optional = {});
  static PhotoStore deferred(std::vector<DeferredPhoto> photos);
  /// A store of the same files and masks, whose photos come from `read`. It gets this store's budget, so this
  /// one empties its cache.
  PhotoStore read_again(const std::function<Photo(const std::filesystem::path&, const Stack&)>& read);

  /// Adds a photo that is made on the device from others, whenever it is needed. It has the size and the mask
  /// of the photo that `info` describes. Returns its index, which comes after all that size() counts.
  int derive(ImageInfo info, std::function<DevicePhoto(Stream&, PhotoStore&)> make);
  /// Removes all the derived photos but the first `count`.
  void keep_derived(std::size_t count);

  int size() const { return static_cast<int>(entries_.size() - derived_count_); }
  const std::string& name(int photo) const { return entries_.at(photo).info.name; }
  bool is_known(int photo) const { return !entries_.at(photo).info.shape.empty(); }
  /// Apart from its name, a photo's info is valid only once the photo has been visited.
  const ImageInfo& info(int photo) const { return entries_.at(photo).info; }

  /// Why an optional file could not be read; empty for any other photo.
  const std::string& refusal(int photo) const { return entries_.at(photo).refusal; }
  /// The value of white that the 16-bit photos among these share. Visit them and synchronise the stream
  /// first.
  double data_range(std::span<const int> photos) const;
  /// Converts these photos' thumbnails to 8 bits by their common data_range(), so that they stay comparable.
  void finish_thumbnails(std::span<const int> photos);
  /// The absolute paths of its photos and masks, as far as they came from files.
  std::vector<std::filesystem::path> sources() const;

  /// Whether JPEG files go to the device compressed from now on. It must not be the CPU. The pixels are the
  /// same.
  void decode_jpegs_on_device(bool decodes) { decodes_on_device_ = decodes; }

  /// Decodes photos from the start of the list in parallel, until a modest amount of host memory is used.
  void read_ahead(std::span<const int> listed);
  /// Brings each photo to the device in turn and calls `use` with it. Refused photos are skipped.
  void visit(Stream& stream, std::span<const int> photos,
             const std::function<void(int, const DevicePhoto&)>& use);
  /// The same with each photo's reduced copy, in any order. The photos must have been visited.
  void visit_reduced(Stream& stream, std::span<const int> photos,
                     const std::function<void(int, const DevicePhoto&)>& use);
  /// Sets the size of the cache, and evicts the least recently used photos until the rest fit.
  void set_budget(std::uint64_t bytes);
  bool is_cached(int photo) const { return entries_.at(photo).on_device.has_value(); }
  /// Takes a photo off the device, as it will not be needed soon.
  void drop(int photo);
  void drop_reduced_copies();
  /// Makes those two do nothing, for work that renders again and again. The budget still holds.
  /// Returns the setting before.
  bool keep_photos(bool keeps) { return std::exchange(keeps_photos_, keeps); }
  /// Sets the budget to zero. Returns false if it was zero already.
  bool disable_cache();
  /// Calls `work`, and if it runs out of memory, again with no photo kept on the device.
  template <class Work>
  auto retry_without_cache(const Work& work) try {
    return work();
  } catch (const ResourceError&) {
    if (!disable_cache()) throw;
    return work();
  }
  /// Lets go of all that came from a device that has failed, so that another can take over.
  void release_device();

 private:
  struct Entry {
    std::filesystem::path file;
    std::filesystem::path mask_file;
    std::optional<Photo> given;
    std::function<Photo()> make;  // in place of `given`
    std::function<DevicePhoto(Stream&, PhotoStore&)> derive;
    DeviceArray given_pixels;                  // in place of the image of `given`
    std::optional<Photo> ready;                // decoded, with what is hidden filled in
    std::shared_ptr<jpeg::BaselineScan> scan;  // the pixels of `ready`, for the device to decode
    std::optional<DevicePhoto> on_device;
    std::optional<DevicePhoto> reduced;
    ImageInfo info;
    Image full_depth_thumbnail;
    MeasuredRange range;
    std::list<int>::iterator last_use;  // while it is on the device
    bool is_optional = false;
    bool was_decoded = false;
    bool needs_host_decoder = false;
    std::string refusal;
  };

  Entry& add(Photo photo, const Shape& shape);
  Photo decode(Entry& entry, PhotoFile file) const;
  void make_ready(Entry& entry) const;
  void send(Stream& stream, int index, const Photo& photo, const DeviceArray& pixels);
  void send_derived(Stream& stream, int index);
  void hold(int index, const DevicePhoto& photo);
  DevicePhoto reduce(Stream& stream, Entry& entry, const DevicePhoto& photo);
  void evict_reduced(Entry& entry);
  std::span<const int> make_room(std::span<const int> photos);
  void evict(int photo);
  void trim_to(std::uint64_t bytes);
  void send_scans(Stream& stream, std::span<const int> photos);

  std::deque<Entry> entries_;  // adding one moves no other
  std::size_t derived_count_ = 0;
  bool decodes_on_device_ = false;
  std::list<int> by_last_use_;  // the cached photos, least recently used first
  std::uint64_t budget_ = 0;
  std::uint64_t photo_bytes_ = 0;
  std::uint64_t reduced_bytes_ = 0;
  std::uint64_t last_photo_bytes_ = 0;
  bool keeps_photos_ = false;
};

}  // namespace pixmoor
