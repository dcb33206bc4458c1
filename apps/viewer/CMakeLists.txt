if(NOT TARGET pixmoor_window)
  return()
endif()
# The editor is a part of the viewer's module, so that the window's code is there once.
file(GLOB viewer_sources CONFIGURE_DEPENDS *.cpp ../editor/*.cpp)
add_library(pixmoor_viewer_objects OBJECT ${viewer_sources})
pixmoor_precompile(pixmoor_viewer_objects)
target_link_libraries(pixmoor_viewer_objects PRIVATE pixmoor_window)
set(parts pixmoor_viewer_objects pixmoor_window)
pixmoor_add_module(viewer "" ${parts} $<$<BOOL:${WIN32}>:pixmoor_cli>)

# A DLL names the file that it imports from, so Python's extension needs a viewer of its own.
if(WIN32 AND TARGET pixmoor_python)
  add_library(pixmoor_python_viewer MODULE)
  get_target_property(exports pixmoor_python PIXMOOR_IMPORT_LIBRARY)
  target_link_libraries(pixmoor_python_viewer PRIVATE ${parts} ${exports})
  add_dependencies(pixmoor_python_viewer pixmoor_python)
  get_target_property(package pixmoor_python LIBRARY_OUTPUT_DIRECTORY)
  set_target_properties(pixmoor_python_viewer PROPERTIES PREFIX "" OUTPUT_NAME viewer-${PROJECT_VERSION}
                                                         LIBRARY_OUTPUT_DIRECTORY ${package})
  add_dependencies(viewer_module pixmoor_python_viewer)
  install(TARGETS pixmoor_python_viewer DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
endif()
