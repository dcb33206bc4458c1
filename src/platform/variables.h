#pragma once

namespace pixmoor::platform {

/// Sets an environment variable for a library that is about to be loaded, unless the user has set it.
void set_default_variable(const char* name, const char* value);

}  // namespace pixmoor::platform
