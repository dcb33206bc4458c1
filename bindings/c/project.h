// The object behind a project's handle.
#pragma once

#include "stitch.h"

namespace pixmoor::c {

/// A project's lists keep their lengths and its names never change, so the text that C has been given stays
/// valid.
template <>
struct Kind<pixmoor_project> {
  using Object = Shared<Project>;
};

template <class Body>
auto with_layout(pixmoor_project handle, int layout, const Body& body) {
  return with_locked(handle, "project",
                     [&](Project& project) { return body(element(project.layouts, layout, "layout")); });
}

inline Project copy_of(pixmoor_project handle) {
  return with_locked(handle, "project", [](const Project& project) { return project; });
}

}  // namespace pixmoor::c
