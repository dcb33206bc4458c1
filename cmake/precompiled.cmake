# Nearly every source reads the same standard headers, which takes a third of a build unless they are precompiled.
# Further arguments are headers that most of the target's sources read too.
function(pixmoor_precompile target)
  set(headers algorithm array chrono cmath filesystem functional map memory mutex optional set span string thread vector
              fmt/format.h ${ARGN})
  list(TRANSFORM headers REPLACE "(.+)" "<\\1>")
  target_precompile_headers(${target} PRIVATE ${headers})
  # Without this flag ccache cannot keep what is compiled against them.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>)
endfunction()
