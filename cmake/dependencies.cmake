find_package(Threads REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
# Eigen 5 would refuse a request for 3.4.
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "pixmoor needs Eigen 3.4 or later, and found ${Eigen3_VERSION}")
endif()
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(tiff REQUIRED IMPORTED_TARGET libtiff-4>=4.3)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(exif REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(lcms REQUIRED IMPORTED_TARGET lcms2)
find_path(PIXMOOR_STB_INCLUDE stb_image.h PATH_SUFFIXES stb REQUIRED)

# The CPU code needs vectors of a size known when compiling, and at least four floats in one. Naming the targets to keep
# leaves out those that a later Highway adds.
add_library(pixmoor_simd INTERFACE)
target_link_libraries(pixmoor_simd INTERFACE hwy::hwy)
target_compile_definitions(pixmoor_simd INTERFACE "HWY_DISABLED_TARGETS=~(HWY_EMU128|HWY_SSSE3|HWY_AVX2|HWY_AVX3|HWY_NEON)")
if(MSVC)
  target_compile_definitions(pixmoor_simd INTERFACE HWY_WANT_SSSE3)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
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
