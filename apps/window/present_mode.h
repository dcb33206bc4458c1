#pragma once

#include "pixmoor/names.h"

namespace pixmoor {

namespace window {
enum class PresentMode : std::uint8_t { fifo, mailbox, immediate };
}

PIXMOOR_NAMES(window::PresentMode, "fifo", "mailbox", "immediate");

}  // namespace pixmoor
