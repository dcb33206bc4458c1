# Nearly every source reads the same standard headers, which takes a third of a build unless they are precompiled.
# Further arguments are headers that most of the target's sources read too.
function(pixmoor_precompile target)
  set(headers algorithm array chrono cmath filesystem functional map memory mutex optional set span string thread vector
              fmt/format.h ${ARGN})
  list(TRANSFORM headers REPLACE "(.+)" "<\\1>")
  target_precompile_headers(${target} PRIVATE ${headers})
  # After a precompiled header, GCC 11 declares the vector instructions wrongly for a build without optimisation.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
    get_target_property(vector_sources ${target} SOURCES)
    list(FILTER vector_sources INCLUDE REGEX "_cpu\\.cpp$")
    set_source_files_properties(${vector_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endif()
  # Without this flag ccache cannot keep what is compiled against them.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>)
endfunction()
