// YUV4MPEG2: a line of text, then raw frames at a constant rate.
#pragma once

#include "io/video/byte_input.h"
#include "io/video/video_module.h"

namespace pixmoor {

inline constexpr std::string_view y4m_signature = "YUV4MPEG2";

std::unique_ptr<VideoSource> open_y4m(std::shared_ptr<ByteInput> input, const std::string& name,
                                      const SourceOptions& options, std::uintmax_t file_bytes = 0);
std::unique_ptr<VideoSink> create_y4m(ByteSink& bytes, const SinkOptions& options);

}  // namespace pixmoor
