#pragma once

#include <functional>
#include <list>
#include <optional>
#include <span>

#include "io/device_jpeg.h"
#include "pixmoor/device_array.h"
#include "pixmoor/error.h"
#include "pixmoor/image_file.h"

namespace pixmoor {

/// The diagonal of thumbnails, in pixels: fine enough for a seam to pass between people.
inline constexpr double thumbnail_diagonal = 270;

/// What stays on the host once a photo has been read.
struct PhotoFacts {
  std::string name;
  Shape shape;
  double focal_px = 0;
  Metadata metadata;
  /// Of its contents. Sorting by it undoes the order in which photos were given.
  std::size_t fingerprint = 0;
  Image thumbnail;       ///< 8-bit RGB. It has arrived once the stream has been synchronised.
  Image thumbnail_mask;  ///< As shrink_mask gives it; empty if nothing is hidden.
};

/// Enqueues a thumbnail as PhotoFacts has it.
Image fetch_thumbnail(Stream& stream, const DeviceArray& pixels);

struct DevicePhoto {
  DeviceArray pixels;  ///< Grey or RGB.
  DeviceArray mask;    ///< Empty if nothing is hidden.
};

/// Brings photos to the device. It keeps there as many as it is given room for, and reads the others again.
class PhotoStore {
 public:
  explicit PhotoStore(std::vector<Photo> photos);
  /// Those with alpha pass through the host, where what it hides is filled in. Waits.
  PhotoStore(Stream& stream, std::span<const DeviceArray> photos);
  /// `masks` has a path, which may be empty, for each file.
  PhotoStore(const std::vector<std::filesystem::path>& files,
             const std::vector<std::filesystem::path>& masks);

  int size() const { return static_cast<int>(entries_.size()); }
  const std::string& name(int photo) const { return entries_.at(photo).facts.name; }
  bool is_known(int photo) const { return !entries_.at(photo).facts.shape.empty(); }
  /// Of a photo that has been visited.
  const PhotoFacts& facts(int photo) const { return entries_.at(photo).facts; }

  /// Whether the files are enough to repay the start of a JPEG decoder on the device.
  bool repays_jpeg_engine() const;
  /// False if the device has none.
  bool use_jpeg_engine(const Device& device);

  /// Decodes the first of these in parallel, as many as a modest share of host memory holds.
  void read_ahead(std::span<const int> photos);
  /// Calls `use` with each in turn.
  void visit(Stream& stream, std::span<const int> photos,
             const std::function<void(int, const DevicePhoto&)>& use);
  /// Drops from the device what was used longest ago, until the rest fits.
  void set_room(std::uint64_t bytes);
  void drop(int photo);
  /// Keeps no photo on the device from now on. False if that was so already.
  bool give_up_room();
  /// Calls `work`, and if it runs out of memory, again with no photo kept on the device.
  template <class Work>
  auto making_room(const Work& work) try {
    return work();
  } catch (const ResourceError&) {
    if (!give_up_room()) throw;
    return work();
  }
  /// Throws InputError if writing there would replace one of its files.
  void require_not_among_files(const std::filesystem::path& output) const;

 private:
  struct Entry {
    std::filesystem::path file;
    std::filesystem::path mask_file;
    std::optional<Photo> given;
    DeviceArray given_pixels;          // in place of the image of `given`
    std::optional<Photo> ready;        // decoded, with what is hidden filled in
    std::optional<PlainJpeg> encoded;  // the pixels of `ready`, for the device to decode
    std::optional<DevicePhoto> on_device;
    PhotoFacts facts;
  };

  Entry& add(Photo photo, const Shape& shape);
  void make_ready(Entry& entry) const;
  void send(Stream& stream, Entry& entry, const Photo& photo, const DeviceArray& pixels);
  void trim_to(std::uint64_t bytes);
  void send_encoded(Stream& stream, std::span<const int> photos);

  std::vector<Entry> entries_;
  std::optional<JpegEngine> jpeg_engine_;
  std::list<int> by_last_use_;  // of those on the device, the oldest first
  std::uint64_t room_ = 0;
  std::uint64_t used_ = 0;
};

}  // namespace pixmoor
