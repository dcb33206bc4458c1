#pragma once

#include <string>
#include <vector>

namespace pixmoor::cli {

/// The whole `pixmoor` command, whose name is the first word. Returns its exit status.
int run(const std::vector<std::string>& words);

}  // namespace pixmoor::cli
