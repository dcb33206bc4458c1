cmake_minimum_required(VERSION 3.25)
project(pixmoor VERSION 0.1.0 DESCRIPTION "GPU imaging and panorama stitching" LANGUAGES CXX)

option(PIXMOOR_BUILD_TESTS "Build the tests and examples" OFF)
option(PIXMOOR_PYTHON "Build the Python package, which needs nanobind" OFF)
option(PIXMOOR_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Without errno and traps, which nothing reads, loops with square roots and selections can be vectorised.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-unknown-pragmas;-fno-math-errno;-fno-trapping-math>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PIXMOOR_WARNINGS_AS_ERRORS})

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/kernels.cmake)
include(cmake/precompiled.cmake)

# Operators are found by their file names, so adding one edits no list.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp src/*.kernel.h)
set(test_pattern "_test\\.(cpp|kernel\\.h)$|/src/testing/")
set(test_sources ${sources})
list(FILTER test_sources INCLUDE REGEX ${test_pattern})
set(module_pattern "/src/io/(video/ffmpeg|dicom/dcmtk|image/(libraw|libwebp|openexr))/")
list(FILTER test_sources EXCLUDE REGEX ${module_pattern})
list(FILTER sources EXCLUDE REGEX "${test_pattern}|${module_pattern}")
if(NOT PIXMOOR_NVCC)
  list(FILTER sources EXCLUDE REGEX "/src/backends/cuda/")
  list(FILTER test_sources EXCLUDE REGEX "/src/backends/cuda/")
endif()
if(PIXMOOR_ONNXRUNTIME_FOUND)
  list(FILTER sources EXCLUDE REGEX "/src/video/network/no_session")
  set_source_files_properties(src/video/network/onnx_runtime.cpp src/video/network/onnx_session.cpp PROPERTIES
                              COMPILE_OPTIONS "-isystem;${PIXMOOR_ONNXRUNTIME_INCLUDE}" SKIP_PRECOMPILE_HEADERS ON)
else()
  list(FILTER sources EXCLUDE REGEX "/src/video/network/onnx_")
endif()

# Web pages, as string literals.
foreach(page IN ITEMS stitch/project/report_page.html stitch/delivery/web_viewer.html)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${page})
  file(READ src/${page} page_text)
  file(CONFIGURE OUTPUT ${PIXMOOR_GENERATED_DIR}/${page}.inc CONTENT "R\"page(@page_text@)page\"" @ONLY)
endforeach()

# The command and the tests link these objects directly, since they reach below the public API.
add_library(pixmoor_objects OBJECT)
pixmoor_add_sources(pixmoor_objects ${sources})
pixmoor_precompile(pixmoor_objects)
target_include_directories(pixmoor_objects PUBLIC include src ${PIXMOOR_GENERATED_DIR})
target_link_libraries(pixmoor_objects
  PUBLIC fmt::fmt Eigen3::Eigen pixmoor_simd TBB::tbb JPEG::JPEG PNG::PNG ZLIB::ZLIB TIFF::TIFF
         PkgConfig::deflate PkgConfig::exif PkgConfig::lcms Threads::Threads nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(pixmoor_objects SYSTEM PUBLIC ${PIXMOOR_VULKAN_INCLUDE} ${PIXMOOR_OPENCL_INCLUDE}
                                                         ${PIXMOOR_HEIF_INCLUDE})
set_source_files_properties(src/io/image/bitmap_reader.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${PIXMOOR_STB_INCLUDE}"
                                                                      SKIP_PRECOMPILE_HEADERS ON)
if(PIXMOOR_NVCC)
  target_compile_definitions(pixmoor_objects PRIVATE PIXMOOR_HAS_CUDA)
  target_include_directories(pixmoor_objects SYSTEM PUBLIC ${PIXMOOR_CUDA_INCLUDE})
endif()

file(GLOB c_sources CONFIGURE_DEPENDS bindings/c/*.cpp)
set(c_tests ${c_sources})
list(FILTER c_sources EXCLUDE REGEX ${test_pattern})
list(FILTER c_tests INCLUDE REGEX ${test_pattern})
add_library(pixmoor_c OBJECT ${c_sources})
target_link_libraries(pixmoor_c PRIVATE pixmoor_objects)
target_compile_definitions(pixmoor_c PRIVATE PIXMOOR_VERSION="${PROJECT_VERSION}")

add_library(pixmoor SHARED)
add_library(pixmoor::pixmoor ALIAS pixmoor)
target_link_libraries(pixmoor PRIVATE pixmoor_objects pixmoor_c)
target_compile_features(pixmoor PUBLIC cxx_std_20)
target_include_directories(pixmoor PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(pixmoor PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_subdirectory(apps/cli)
include(cmake/modules.cmake)
add_subdirectory(apps/window)
add_subdirectory(apps/viewer)
add_subdirectory(apps/editor)
if(PIXMOOR_PYTHON)
  add_subdirectory(bindings/python)
endif()
include(cmake/install.cmake)
if(PIXMOOR_BUILD_TESTS)
  enable_testing()
  include(cmake/tests.cmake)
endif()
