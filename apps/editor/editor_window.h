#pragma once

#include "editor/request.h"

namespace pixmoor::editor {

Outcome run(const Request& request);

}  // namespace pixmoor::editor
