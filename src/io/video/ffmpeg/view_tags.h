// Writes the tags that tell a player how to show a video stream.
#pragma once

#include "io/video/ffmpeg/ffmpeg.h"

namespace pixmoor::ffmpeg {

/// Tags the stream as Spherical Video V2 asks. Returns false if the container cannot hold that.
bool tag_sphere(AVFormatContext& output, AVStream& stream, const SphereCoverage& sphere);

/// Adds a display matrix, by which frames are mirrored and then turned clockwise. Returns false if the
/// container cannot hold one.
bool tag_orientation(const AVFormatContext& output, AVStream& stream, bool is_mirrored, int quarter_turns);

}  // namespace pixmoor::ffmpeg
