#pragma once

#include "runtime/backend.h"

namespace pixmoor::backend {

/// Commands::copy as a kernel, for the copies that an API's own command does badly.
void copy_by_kernel(Commands& commands, const Rows& source, const Rows& target, std::size_t row_bytes,
                    std::size_t rows);

}  // namespace pixmoor::backend
