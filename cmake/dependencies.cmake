find_package(Threads REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(TIFF 4.5 REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(exif REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(lcms REQUIRED IMPORTED_TARGET lcms2)
find_path(PIXMOOR_STB_INCLUDE stb_image.h PATH_SUFFIXES stb REQUIRED)

# The CPU code needs vectors of a size known when compiling, and at least four floats in one.
add_library(pixmoor_simd INTERFACE)
target_link_libraries(pixmoor_simd INTERFACE hwy::hwy)
target_compile_definitions(pixmoor_simd INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SCALAR|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(pixmoor_simd INTERFACE -mssse3)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Highway's NEON functions carry this target, and GCC inlines them only into code that has it too.
  target_compile_options(pixmoor_simd INTERFACE -march=armv8-a+crypto)
endif()

# Only headers: the drivers and libheif are loaded at run time.
find_path(PIXMOOR_HEIF_INCLUDE libheif/heif.h REQUIRED)
find_path(PIXMOOR_VULKAN_INCLUDE vulkan/vulkan_core.h REQUIRED)
find_path(PIXMOOR_OPENCL_INCLUDE CL/cl.h REQUIRED)
find_program(PIXMOOR_GLSLANG glslangValidator REQUIRED)

# Where tools/setup.sh puts what the system lacks.
set(user_cache "$ENV{XDG_CACHE_HOME}")
if(NOT user_cache)
  set(user_cache "$ENV{HOME}/.cache")
endif()

# Only the header, which suits any processor. The glob makes a build notice when it has been fetched.
option(PIXMOOR_NETWORKS "Build the network stage if ONNX Runtime's headers are found" ON)
if(PIXMOOR_NETWORKS)
  file(GLOB fetched_onnxruntime CONFIGURE_DEPENDS ${user_cache}/pixmoor/onnxruntime/include)
  if(NOT EXISTS "${PIXMOOR_ONNXRUNTIME_INCLUDE}/onnxruntime_c_api.h")
    unset(PIXMOOR_ONNXRUNTIME_INCLUDE CACHE)
  endif()
  find_path(PIXMOOR_ONNXRUNTIME_INCLUDE onnxruntime_c_api.h PATHS ${fetched_onnxruntime}
            PATH_SUFFIXES onnxruntime onnxruntime/core/session CMAKE_FIND_ROOT_PATH_BOTH)
endif()
if(PIXMOOR_NETWORKS AND PIXMOOR_ONNXRUNTIME_INCLUDE)
  set(PIXMOOR_ONNXRUNTIME_FOUND ON)
else()
  message(NOTICE "pixmoor: building without networks (they need the headers of ONNX Runtime 1.16 or later)")
endif()

# Only nvcc and the driver's header are needed, so a cross build can use this machine's toolkit.
option(PIXMOOR_CUDA "Build the CUDA back end if the toolkit is found" ON)
if(PIXMOOR_CUDA)
  find_program(PIXMOOR_NVCC_PROGRAM nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH
               PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(PIXMOOR_CUDA AND PIXMOOR_NVCC_PROGRAM)
  execute_process(COMMAND ${PIXMOOR_NVCC_PROGRAM} --version OUTPUT_VARIABLE nvcc_version)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" nvcc_version "${nvcc_version}")
  cmake_path(GET PIXMOOR_NVCC_PROGRAM PARENT_PATH nvcc_folder)
  find_path(PIXMOOR_CUDA_INCLUDE cuda.h HINTS ${nvcc_folder}/.. PATHS /usr/local/cuda
            PATH_SUFFIXES include targets/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux/include NO_CMAKE_FIND_ROOT_PATH)
endif()
if(PIXMOOR_CUDA AND PIXMOOR_CUDA_INCLUDE AND nvcc_version VERSION_GREATER_EQUAL 11.8)
  set(PIXMOOR_NVCC ${PIXMOOR_NVCC_PROGRAM})
else()
  message(NOTICE "pixmoor: building without CUDA (it needs nvcc 11.8 or later); Vulkan, OpenCL and CPU remain")
endif()
