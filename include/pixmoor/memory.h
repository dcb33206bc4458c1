#pragma once

#include "pixmoor/device.h"
#include "pixmoor/export.h"

namespace pixmoor {

/// Turns guarded memory on or off for the devices opened, and the Images allocated, from now on. It starts on
/// if $PIXMOOR_CHECK_MEMORY is set and not 0.
///
/// A guarded block has canaries on both sides, and when freed is filled with 0xFE and held back for a while.
/// Both are checked in stream order, and a fault makes the next Stream::synchronize throw MemoryError. Faults
/// that nobody collected, and leaks, are listed on stderr at exit.
PIXMOOR_API void set_memory_guards(bool on);

/// Checks every guarded block of the stream's device and of the host now, in use or held back, and waits.
/// Throws MemoryError.
PIXMOOR_API void check_memory(Stream& stream);

}  // namespace pixmoor
