#include "platform/names.h"

namespace pixmoor::platform {

namespace fs = std::filesystem;

fs::path fold_case(const fs::path& path) { return path; }

fs::path listed_name(const fs::path& path) { return path.filename(); }

bool is_hidden(const fs::path& path) { return path.filename().native().starts_with('.'); }

std::string objection_to_name(const fs::path& /*path*/) { return {}; }

}  // namespace pixmoor::platform
