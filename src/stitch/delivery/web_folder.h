// A pyramid of JPEG tiles, and web_viewer.html to show it.
#pragma once

#include "io/output_folder.h"
#include "stitch/stitch_job.h"

namespace pixmoor {

NamePatterns web_names();

/// Changes a layout and the options to those of the picture that the viewer takes.
void frame_web(Layout& layout, StitchOptions& options);

void write_web_files(StitchJob& job, const Composition& plan, const Panorama& panorama, int jpeg_quality,
                     OutputFolder& folder);

}  // namespace pixmoor
