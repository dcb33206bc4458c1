/* pixmoor for C99, and for any language that can call it. docs/c.md has the rules in full.
 *
 * Each function returns a status, and after a failure its new handle is NULL. Text is UTF-8. A struct that
 * begins with `size` may grow in later releases; set that to its sizeof, as the _DEFAULTS macros do. Options
 * may be NULL, for the defaults. A list is written up to its `capacity`, and `count` is its whole length.
 *
 * tools/dotnet_declarations.py makes C#'s declarations from these headers. */
#ifndef PIXMOOR_C_API_H
#define PIXMOOR_C_API_H

#include "pixmoor/c/core.h"
#include "pixmoor/c/dicom.h"
#include "pixmoor/c/features.h"
#include "pixmoor/c/frames.h"
#include "pixmoor/c/geometry.h"
#include "pixmoor/c/inspection.h"
#include "pixmoor/c/operators.h"
#include "pixmoor/c/stage_options.h"
#include "pixmoor/c/stages.h"
#include "pixmoor/c/stitch.h"
#include "pixmoor/c/video.h"

#endif
