#include "stitch/clip/frame_spool.h"

#include <mutex>

#include "base/fail.h"
#include "base/file.h"
#include "platform/files.h"
#include "runtime/shape.h"

namespace pixmoor {

class FrameSpool::File {
 public:
  explicit File(std::string name) : name_(std::move(name)) {
    file_.reset(platform::create_unnamed_file(platform::temporary_folder()));
    if (!file_) file_.reset(std::tmpfile());
    require(file_ != nullptr);
  }

  /// Returns where the picture starts.
  std::int64_t append(const Image& picture) {
    const std::scoped_lock lock(mutex_);
    const std::int64_t start = platform::seek(file_.get(), 0, SEEK_END);
    require(start >= 0);
    for (int y = 0; y < picture.height(); ++y)
      require(std::fwrite(picture.row(y), picture.shape().row_bytes(), 1, file_.get()) == 1);
    require(std::fflush(file_.get()) == 0);
    return start;
  }

  Image read(std::int64_t start, const Shape& shape) {
    Image picture(shape);
    const std::scoped_lock lock(mutex_);
    require(platform::seek(file_.get(), start, SEEK_SET) == start &&
            std::fread(picture.row(0), packed_bytes(shape), 1, file_.get()) == 1);
    return picture;
  }

 private:
  void require(bool has_worked) const {
    if (has_worked) return;
    fail<ResourceError>(
        "{}: cannot keep its frames in a temporary file: {}; set TMPDIR to a folder with room", name_,
        std::generic_category().message(errno));
  }

  std::string name_;
  OpenFile file_;
  std::mutex mutex_;
};

std::function<Image()> FrameSpool::keep(const Image& picture) {
  if (const std::size_t bytes = packed_bytes(picture.shape()); bytes <= memory_left_) {
    memory_left_ -= bytes;
    return [picture] { return picture; };
  }
  if (!file_) file_ = std::make_shared<File>(name_);
  return [file = file_, start = file_->append(picture), shape = picture.shape()] {
    return file->read(start, shape);
  };
}

}  // namespace pixmoor
