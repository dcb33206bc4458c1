#include "platform/variables.h"

#include <cstdlib>

namespace pixmoor::platform {

void set_default_variable(const char* name, const char* value) { setenv(name, value, 0); }

}  // namespace pixmoor::platform
