#include "io/overwrite_rule.h"

#include "base/fail.h"
#include "base/file.h"
#include "io/provenance.h"
#include "platform/files.h"
#include "platform/paths.h"

namespace pixmoor {

std::string objection_to_replacing(const std::filesystem::path& path, Consent consent) {
  if (consent == Consent::forced || !is_file(path)) return {};
  if (platform::is_read_only(path)) return "it is read-only";
  if (consent == Consent::named_picture) return {};
  Provenance provenance;
  try {
    provenance = provenance_of(path);
  } catch (const InputError&) {
    return "it cannot be read, so nothing shows that it may be replaced";
  }
  if (provenance.is_ours || (provenance.medium.empty() && consent == Consent::named)) return {};
  return fmt::format("it is {} that pixmoor did not write, and would be lost",
                     provenance.medium.empty() ? "a file" : provenance.medium);
}

void require_replaceable(const std::filesystem::path& path, Consent consent) {
  require_writable(path);
  if (OutputBatch::holds(path)) return;
  if (const std::string objection = objection_to_replacing(path, consent); !objection.empty())
    fail<InputError>("{}: {}; write elsewhere, or remove it first", path.string(), objection);
}

}  // namespace pixmoor
