// What follows from a VideoFormat: where its samples lie, and what they mean.
#pragma once

#include <string>

#include "base/linear_algebra.h"
#include "colour/video_format.shared.h"
#include "pixmoor/video_frame.h"

namespace pixmoor {

inline bool is_rgb(PixelFormat pixels) { return pixels == PixelFormat::rgb || pixels == PixelFormat::bgr; }
inline bool is_packed_422(PixelFormat pixels) {
  return pixels == PixelFormat::yuyv || pixels == PixelFormat::uyvy;
}
int bit_depth(PixelFormat pixels);

/// Whether they have the same components at the same places, whatever their layout, depth and range.
bool have_same_samples(const VideoFormat& one, const VideoFormat& other);

/// Returns text such as "1920x1080 nv12".
std::string describe(const VideoFormat& format);

/// Throws InputError, naming `what`, for a size that the format cannot have.
void require_format(const VideoFormat& format, std::string_view what);

/// Checks the format as require_format() does, and also throws unless the planes have the format's shapes.
template <class Plane>
void require_frame(const BasicFrame<Plane>& frame, std::string_view what);

/// The width that the picture has with square pixels.
int display_width(const VideoFormat& format);

/// Scales a picture of the frame's size to `width`, and flips it if the format is mirrored. Returns the same
/// array if neither is needed.
DeviceArray as_displayed(Stream& stream, const DeviceArray& picture, const VideoFormat& format, int width);

/// Where a plane starts when all are packed one after another. Plane 3 gives the size of them all.
std::size_t packed_offset(const VideoFormat& format, int plane);
inline Shape packed_shape(const VideoFormat& format) {
  return {static_cast<int>(packed_offset(format, 3)), 1};
}

/// Returns a frame whose planes are views into `bytes`, where they lie one after another.
Frame frame_over(const DeviceArray& bytes, const VideoFormat& format);
HostFrame frame_over(const Image& bytes, const VideoFormat& format);

/// Copies between frames of one format, in a single command if both are packed.
void copy_frame(Stream& stream, const Frame& source, const Frame& target);

/// An affine colour transform: matrix * colour + shift.
struct Affine {
  Matrix3 matrix;
  Vector3 shift;

  Affine after(const Affine& first) const { return {matrix * first.matrix, matrix * first.shift + shift}; }
  Affine inverse() const;
};

inline Affine scaling(double x, double y, double z) { return {{{x, 0, 0, 0, y, 0, 0, 0, z}}, {}}; }

/// The transform from the stored samples to red, green and blue from 0 to 1.
Affine samples_to_rgb(const VideoFormat& format);
/// The transform from RGB to the stored samples. For a grey format it also gives chroma, which is not stored.
Affine rgb_to_samples(const VideoFormat& format);

/// Which plane holds luma or red (0), blue chroma or green (1), and red chroma or blue (2).
int plane_of(const VideoFormat& format, int component);

/// Describes a frame to kernels, with offsets from the start of each component's own plane.
kernels::FrameView view_of(const Frame& frame, const Affine& colour);
/// Describes a packed frame to kernels, with offsets into one buffer in which the frame begins at `start`.
kernels::FrameView packed_view(const VideoFormat& format, int start, const Affine& colour);

}  // namespace pixmoor
