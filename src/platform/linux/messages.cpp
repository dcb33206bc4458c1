#include "platform/messages.h"

#include <system_error>

namespace pixmoor::platform {

std::string cause_of(int error) { return std::generic_category().message(error); }

const char* advice(const char* on_linux, const char* /*on_windows*/) { return on_linux; }

}  // namespace pixmoor::platform
