#pragma once

namespace pixmoor::runtime {

/// Call after a driver has started, so that our exit handler runs before the driver's own.
void watch_process_exit();

/// True once drivers may have shut down. Destructors then make no driver call.
bool process_is_exiting();

}  // namespace pixmoor::runtime
