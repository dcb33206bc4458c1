#pragma once

#include "io/image_reader.h"
#include "runtime/jpeg_engine.h"

namespace pixmoor {

struct PlainJpeg {
  PhotoFile file;
  PlainJpegHeader header;
};

/// Upright RGB for each file. What the engine refuses is decoded on the host, which names any fault.
std::vector<DeviceArray> decode_on_device(Stream& stream, JpegEngine& engine,
                                          std::span<const PlainJpeg> files);

}  // namespace pixmoor
