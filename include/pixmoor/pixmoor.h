// The whole public API, but for opencv.h.
#pragma once

#include "pixmoor/device.h"
#include "pixmoor/device_array.h"
#include "pixmoor/dlpack.h"
#include "pixmoor/error.h"
#include "pixmoor/features.h"
#include "pixmoor/graph.h"
#include "pixmoor/image.h"
#include "pixmoor/image_file.h"
#include "pixmoor/interop.h"
#include "pixmoor/memory.h"
#include "pixmoor/profiler.h"
#include "pixmoor/project.h"
#include "pixmoor/stitch.h"
#include "pixmoor/video.h"
#include "pixmoor/video_frame.h"
