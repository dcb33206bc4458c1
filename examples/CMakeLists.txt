# Also builds on its own, against an installed pixmoor. An example whose API is not installed is left out.
cmake_minimum_required(VERSION 3.25)
project(pixmoor_examples LANGUAGES CXX)

if(NOT TARGET pixmoor::pixmoor)
  find_package(pixmoor REQUIRED)
endif()

function(add_example source)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pixmoor::pixmoor ${ARGN})
endfunction()

add_example(stitch_folder.cpp)
add_example(match_pair.cpp)
add_example(stitch_frames.cpp)

find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_example(own_opencl_kernel.cpp OpenCL::OpenCL)
endif()

find_path(OPENCV_INCLUDE opencv2/core.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE opencv_core)
if(OPENCV_INCLUDE AND OPENCV_CORE)
  add_example(opencv_mat.cpp ${OPENCV_CORE})
  target_include_directories(opencv_mat SYSTEM PRIVATE ${OPENCV_INCLUDE})
  find_library(OPENCV_IMGPROC opencv_imgproc)
  if(OPENCV_IMGPROC)
    add_example(edit_slices.cpp ${OPENCV_CORE} ${OPENCV_IMGPROC})
    target_include_directories(edit_slices SYSTEM PRIVATE ${OPENCV_INCLUDE})
  endif()
endif()

find_package(CUDAToolkit 12 QUIET)  # for C++20
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND (PROJECT_IS_TOP_LEVEL OR PIXMOOR_NVCC))
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 75)
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  # CMake knows this flag only from 3.25.2 on.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  add_example(own_cuda_kernel.cu)
  add_example(vulkan_to_cuda.cu)
endif()
