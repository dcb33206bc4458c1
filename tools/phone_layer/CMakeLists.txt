add_library(phone_layer MODULE cached_memory.cpp layer.cpp old_version.cpp)
target_include_directories(phone_layer PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(phone_layer SYSTEM PRIVATE ${PIXMOOR_VULKAN_INCLUDE})
set_target_properties(phone_layer PROPERTIES CXX_VISIBILITY_PRESET default
                                             LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/phone.json INPUT ${CMAKE_CURRENT_SOURCE_DIR}/manifest.json)
