// The whole public API.
#pragma once

#include "pixmoor/device.h"
#include "pixmoor/device_array.h"
#include "pixmoor/error.h"
#include "pixmoor/features.h"
#include "pixmoor/image.h"
#include "pixmoor/image_file.h"
#include "pixmoor/memory.h"
#include "pixmoor/stitch.h"
