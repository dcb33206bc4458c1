#pragma once

#include "io/video/video_module.h"
#include "pixmoor/video_files.h"

namespace pixmoor {

/// Opens a file, a pipe ("-" is standard input), a V4L2 device or a URL. All but Y4M need the FFmpeg module.
std::unique_ptr<VideoSource> open_video(const std::string& location, const SourceOptions& options);

/// Decodes a file's audio with the FFmpeg module.
Sound read_sound(const std::string& path, const SourceOptions& options);

/// Whether the output is Y4M, which has no tags for a matrix or a colour encoding.
bool writes_y4m(const std::string& location);

/// Whether such an output can carry ten bits with the tags of HDR, by an encoder that opens here.
bool holds_hdr(const std::string& location);

/// Throws the error that create_video() would for the location, without writing anything.
void require_video_output(const std::string& location, bool force);

/// A file appears when the sink is finished. If writing fails, what can be played is kept, and the error says
/// where.
std::unique_ptr<VideoSink> create_video(const std::string& location, const SinkOptions& options);

}  // namespace pixmoor
