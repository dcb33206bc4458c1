set(PIXMOOR_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)
set(PIXMOOR_CUDA_ARCHITECTURES "" CACHE STRING
    "Cards to compile for, such as 86;90, or all. Empty means this machine's card, or 90 where there is none.")

set(cuda_flags)
if(PIXMOOR_NVCC)
  execute_process(COMMAND ${PIXMOOR_NVCC} --list-gpu-code OUTPUT_VARIABLE known_to_nvcc)
  string(REGEX MATCHALL "[0-9]+" known_to_nvcc "${known_to_nvcc}")
  set(architectures ${PIXMOOR_CUDA_ARCHITECTURES})
  if(architectures STREQUAL "all")
    set(architectures)
    foreach(architecture IN ITEMS 75 80 86 87 89 90 100 120)
      if(architecture IN_LIST known_to_nvcc)
        list(APPEND architectures ${architecture})
      endif()
    endforeach()
  elseif(NOT architectures)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE capability ERROR_QUIET)
    string(REGEX REPLACE "^([0-9]+)\\.([0-9]).*" "\\1\\2" architectures "${capability}")
    if(NOT architectures IN_LIST known_to_nvcc OR architectures LESS 75)
      set(architectures 90)
    endif()
  endif()
  message(STATUS "pixmoor: CUDA machine code for ${architectures}, and PTX for other cards")
  list(JOIN architectures "," built_for)
  set_source_files_properties(src/backends/cuda/cuda_api.cpp
                              PROPERTIES COMPILE_DEFINITIONS PIXMOOR_CUDA_BUILT_FOR=${built_for})
  set(cuda_flags --nvcc ${PIXMOOR_NVCC} --architectures ${architectures})
endif()

file(GLOB kernelc_sources ${PROJECT_SOURCE_DIR}/tools/kernelc/*.py)

# Adds C++ sources to a target. Each src/DIR/NAME.kernel.h among them becomes "DIR/NAME.launch.h".
function(pixmoor_add_sources target)
  foreach(source IN LISTS ARGN)
    if(NOT source MATCHES "\\.kernel\\.h$")
      target_sources(${target} PRIVATE ${source})
      continue()
    endif()
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
    string(REPLACE ".kernel.h" "" name ${name})
    set(stem ${PIXMOOR_GENERATED_DIR}/${name})
    add_custom_command(
      OUTPUT ${stem}.launch.cpp ${stem}.launch.h
      COMMAND Python3::Interpreter -B -m kernelc ${PROJECT_SOURCE_DIR}/src ${PIXMOOR_GENERATED_DIR} ${name}
              --glslang ${PIXMOOR_GLSLANG} ${cuda_flags}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tools
      DEPENDS ${source} ${kernelc_sources}
      DEPFILE ${stem}.d
      COMMENT "Compiling kernels of ${name}"
      VERBATIM)
    target_sources(${target} PRIVATE ${stem}.launch.cpp ${stem}.launch.h)
  endforeach()
endfunction()
