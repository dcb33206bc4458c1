// Each warped photo as a cropped TIFF that states its place in the panorama, as Hugin's nona writes them.
#pragma once

#include "io/output_folder.h"
#include "stitch/stitch_job.h"

namespace pixmoor {

NamePatterns layer_names();

/// Writes a layer and a seam mask for each view that the plan's window shows. Between them, the masks take
/// each pixel that any layer has exactly once.
void write_layer_files(StitchJob& job, const Composition& plan, Metadata metadata, OutputFolder& folder);

}  // namespace pixmoor
