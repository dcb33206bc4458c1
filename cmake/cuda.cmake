# Sets PIXMOOR_NVCC if the CUDA back end can be built. Only nvcc and the driver's header are needed, so a cross build can
# use this machine's toolkit.
option(PIXMOOR_CUDA "Build the CUDA back end if the toolkit is found" ON)

function(pixmoor_find_cuda obstacle)
  set(${obstacle} "it needs nvcc 11.8 or later" PARENT_SCOPE)
  find_program(PIXMOOR_NVCC_PROGRAM nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH
               PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
  if(NOT PIXMOOR_NVCC_PROGRAM)
    return()
  endif()
  execute_process(COMMAND ${PIXMOOR_NVCC_PROGRAM} --version OUTPUT_VARIABLE version)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" version "${version}")
  cmake_path(GET PIXMOOR_NVCC_PROGRAM PARENT_PATH folder)
  find_path(PIXMOOR_CUDA_INCLUDE cuda.h HINTS ${folder}/.. PATHS /usr/local/cuda
            PATH_SUFFIXES include targets/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux/include NO_CMAKE_FIND_ROOT_PATH)
  if(NOT PIXMOOR_CUDA_INCLUDE OR version VERSION_LESS 11.8)
    return()
  endif()

  # nvcc refuses a host compiler that is newer than itself, and may stumble over a newer C library's headers.
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/nvcc_probe)
  file(WRITE ${probe}.cu "__global__ void probe(float* value) { *value = sqrtf(*value); }\n")
  execute_process(COMMAND ${PIXMOOR_NVCC_PROGRAM} -std=c++17 --ptx ${probe}.cu -o ${probe}.ptx
                  RESULT_VARIABLE status OUTPUT_VARIABLE printed ERROR_VARIABLE printed)
  if(NOT status EQUAL 0)
    string(REGEX MATCH "(error|fatal)[^\n]*" cause "${printed}")
    set(${obstacle} "nvcc ${version} fails with this machine's compiler: ${cause}; NVCC_CCBIN can name an older g++"
        PARENT_SCOPE)
    return()
  endif()
  set(PIXMOOR_NVCC ${PIXMOOR_NVCC_PROGRAM} PARENT_SCOPE)
endfunction()

set(obstacle "PIXMOOR_CUDA is off")
if(PIXMOOR_CUDA)
  pixmoor_find_cuda(obstacle)
endif()
if(NOT PIXMOOR_NVCC)
  message(NOTICE "pixmoor: building without CUDA (${obstacle}); Vulkan, OpenCL and CPU remain")
endif()
