// A camera raw file, opened and unpacked by LibRaw.
#pragma once

#include <libraw.h>

// On Windows it brings in these, to which the kernel language gives another meaning.
#undef IN
#undef OUT

#include "io/image/picture_modules.h"

namespace pixmoor::raw {

class RawFile {
 public:
  /// Throws InputError if the file is damaged, or LibRaw does not know its camera.
  RawFile(ByteSpan bytes, const ModuleHost& host);

  /// Throws unless LibRaw's status is success.
  static void check(int status);

  LibRaw& library() { return *library_; }
  /// The file's fields, with what LibRaw found elsewhere in place of those that it lacks.
  ExifFields exif() const;

 private:
  /// Some of LibRaw's decoders leave the rest of the picture black if the data ends early, and report
  /// nothing.
  struct Input final : LibRaw_buffer_datastream {
    using LibRaw_buffer_datastream::LibRaw_buffer_datastream;
    int read(void* target, std::size_t size, std::size_t count) override;

    bool has_run_out = false;
  };

  static void keep_field(void* self, int tag, int type, int count, unsigned order, void* stream, INT64 base);

  const ModuleHost& host_;
  Input input_;
  ExifFields fields_;
  std::unique_ptr<LibRaw> library_ = std::make_unique<LibRaw>();  // it is too large for the stack
};

}  // namespace pixmoor::raw
