// Each function binds one part of the library. A type must be bound before any default argument that uses it.
#pragma once

#include "casters.h"

namespace pixmoor::python {

void bind_devices(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_files(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_filters(nb::module_& module);
void bind_inspection(nb::module_& module);
void bind_networks(nb::module_& module);
void bind_features(nb::module_& module);
void bind_detectors(nb::module_& module);
void bind_drawing(nb::module_& module);
void bind_two_view(nb::module_& module);
void bind_flow(nb::module_& module);
void bind_stage_options(nb::module_& module);
void bind_stage_results(nb::module_& module);
void bind_projects(nb::module_& module);
void bind_stitching(nb::module_& module);
void bind_frames(nb::module_& module);
void bind_video(nb::module_& module);
void bind_video_io(nb::module_& module);
void bind_network_stage(nb::module_& module);
void bind_volumes(nb::module_& module);
void bind_views(nb::module_& module);
void bind_dicom(nb::module_& module);
void bind_elastography(nb::module_& module);

}  // namespace pixmoor::python
