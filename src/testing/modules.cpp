#include "testing/modules.h"

namespace pixmoor::testing {

// Asked of the build and not of the loader, so that a module which does not load fails its tests.
bool has_dicom() { return PIXMOOR_HAS_DICOM != 0; }

}  // namespace pixmoor::testing
