find_package(Threads REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
pkg_check_modules(exif REQUIRED IMPORTED_TARGET libexif)

# The CPU code needs vectors of a size known when compiling, and at least four floats in one.
add_library(pixmoor_simd INTERFACE)
target_link_libraries(pixmoor_simd INTERFACE hwy::hwy)
target_compile_definitions(pixmoor_simd INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SCALAR|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(pixmoor_simd INTERFACE -mssse3)
endif()

# Only headers: the drivers are loaded at run time.
find_path(PIXMOOR_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED)
find_path(PIXMOOR_OPENCL_INCLUDE CL/cl.h REQUIRED)
find_program(PIXMOOR_GLSLANG glslangValidator REQUIRED)

option(PIXMOOR_CUDA "Build the CUDA back end if the toolkit is found" ON)
if(PIXMOOR_CUDA)
  find_package(CUDAToolkit 11.8 QUIET)
endif()
if(PIXMOOR_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(PIXMOOR_NVCC ${CUDAToolkit_NVCC_EXECUTABLE})
else()
  message(NOTICE "pixmoor: building without CUDA (it needs nvcc 11.8 or later); Vulkan, OpenCL and CPU remain")
endif()
