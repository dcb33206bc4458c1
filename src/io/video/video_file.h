#pragma once

#include "io/video/video_module.h"
#include "pixmoor/video_files.h"

namespace pixmoor {

/// Opens a file, a pipe ("-" is standard input), a V4L2 device or a URL. All but Y4M need the FFmpeg module.
std::unique_ptr<VideoSource> open_video(const std::string& location, const SourceOptions& options);

/// Decodes a file's audio with the FFmpeg module.
Sound read_sound(const std::string& path, const SourceOptions& options);

/// Whether such an output can carry ten bits with the tags of HDR.
bool holds_hdr(const std::string& location);

/// A file appears when the sink is finished. If writing fails, what can be played is kept, and the error says
/// where.
std::unique_ptr<VideoSink> create_video(const std::string& location, const SinkOptions& options);

}  // namespace pixmoor
