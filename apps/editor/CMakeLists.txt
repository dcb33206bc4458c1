# The editor is a part of the viewer's module, so that the window's code is there once.
if(TARGET pixmoor_viewer)
  file(GLOB editor_sources CONFIGURE_DEPENDS *.cpp)
  target_sources(pixmoor_viewer PRIVATE ${editor_sources})
endif()
