#pragma once

#include <functional>
#include <memory>
#include <string>

#include "pixmoor/image.h"

namespace pixmoor {

/// Keeps pictures for later: in memory up to a limit, and beyond that in a temporary file that has no name.
class FrameSpool {
 public:
  /// `name` is the video's, for errors.
  explicit FrameSpool(std::string name, std::size_t memory_bytes = std::size_t{256} << 20)
      : name_(std::move(name)), memory_left_(memory_bytes) {}

  /// Returns a function that gives the picture back. It may be called on any thread, and may outlive the
  /// spool.
  std::function<Image()> keep(const Image& picture);

 private:
  class File;

  std::string name_;
  std::size_t memory_left_;
  std::shared_ptr<File> file_;
};

}  // namespace pixmoor
