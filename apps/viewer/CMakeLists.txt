if(TARGET pixmoor_window)
  pixmoor_add_module(viewer ${CMAKE_CURRENT_SOURCE_DIR} pixmoor_window)
endif()
