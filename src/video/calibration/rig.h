#pragma once

#include "camera/camera.h"
#include "pixmoor/video.h"

namespace pixmoor {

inline constexpr int max_rig_cameras = 16;

/// Throws InputError unless a rig may have that many cameras.
void require_camera_count(std::size_t count);

/// The same for inputs, of which one may hold two cameras.
void require_input_count(std::size_t count);

/// Throws InputError, with that name, unless a camera's mask is empty, or has one u8 a pixel and keeps some.
void require_mask(const Image& mask, const std::string& name);

/// The input of each of the rig's cameras. Two neighbours share one if they are discs apart in one frame.
std::vector<int> inputs_of(const Rig& rig);

/// The rig's camera models. Throws InputError, naming the camera, if any value is out of range.
std::vector<Camera> cameras_of(const Rig& rig);

/// A camera's name for messages, such as "camera 2 (left.mp4)". `camera` counts from 0, and the name from 1.
std::string camera_name(int camera, const std::string& name);

/// Throws InputError, naming the camera, unless each input's displayed size (with square pixels) is that of
/// its camera in the rig. An input that matches only in its stored size is accepted with a warning.
void require_fit(const Rig& rig, std::span<const VideoInput> inputs);

}  // namespace pixmoor
