#include "platform/messages.h"

#include <cerrno>
#include <system_error>

namespace pixmoor::platform {

// Microsoft's text for EBUSY is "Resource device".
std::string cause_of(int error) {
  return error == EBUSY ? "another program has it open" : std::generic_category().message(error);
}

const char* advice(const char* /*on_linux*/, const char* on_windows) { return on_windows; }

}  // namespace pixmoor::platform
