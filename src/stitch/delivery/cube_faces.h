// A cube map. The faces are resampled from one equirectangular render, since six renders of their own would
// each blend differently, and differ along their edges.
#pragma once

#include "io/output_folder.h"
#include "stitch/stitch_job.h"

namespace pixmoor {

/// Returns the options with a format. Throws InputError, naming the folder, if they are not valid.
CubeOptions checked_cube(const std::filesystem::path& folder, CubeOptions cube, bool is_linear);

/// These take options that have been checked.
OutputFormat format_of(const CubeOptions& cube);
NamePatterns cube_names(const CubeOptions& cube);

/// Changes a loaded layout and the options to those of the sphere to render. Returns the side of a face.
int frame_cube(const PhotoStore& store, const CubeOptions& cube, Layout& layout, StitchOptions& options);

void write_cube_faces(StitchJob& job, const Composition& plan, Panorama panorama, int size,
                      const CubeOptions& cube, OutputFolder& folder);

}  // namespace pixmoor
