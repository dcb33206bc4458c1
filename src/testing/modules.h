// Which optional modules this build has.
#pragma once

namespace pixmoor::testing {

bool has_dicom();

}  // namespace pixmoor::testing
