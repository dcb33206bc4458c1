#include "features/orb.h"

namespace pixmoor {

std::span<const OrbTest> own_orb_pattern() {
  static constexpr std::array<OrbTest, orb_tests> tests{{
#include "features/orb_pattern.inc"
  }};
  return tests;
}

}  // namespace pixmoor
