# The flags of each compiler and system.
if(MSVC)
  # Conversions between numeric types are meant (4244, 4267, 4305), and so are GCC's pragmas (4068). Exported classes
  # hold and extend the standard library's (4251, 4275).
  set(flags /W3 /wd4244 /wd4267 /wd4305 /wd4068 /wd4251 /wd4275 /permissive- /utf-8 /bigobj /Zc:preprocessor /Zc:__cplusplus)
  set(strict_flag /WX)
  set(system_include_flag /external:I)
  set(quick_flag /O1)
else()
  # Without errno and traps, which nothing reads, loops with square roots and selections can be vectorised.
  set(flags -Wall -Wextra -Wshadow -Wno-unknown-pragmas -fno-math-errno -fno-trapping-math)
  set(strict_flag -Werror)
  # CI's compiler also refuses the extensions that MSVC lacks.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    list(APPEND strict_flag -Wpedantic -Wno-overlength-strings)
  endif()
  set(system_include_flag -isystem)
  set(quick_flag -O1)
endif()
# Another compiler may warn of more, which should not stop a user's build.
if(PIXMOOR_WARNINGS_AS_ERRORS)
  list(APPEND flags ${strict_flag})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

if(WIN32)
  set(PIXMOOR_SYSTEM windows)
  add_compile_definitions(PIXMOOR_EXPORTING NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00 _CRT_SECURE_NO_WARNINGS
                          _USE_MATH_DEFINES)
else()
  set(PIXMOOR_SYSTEM linux)
endif()

# Gives only these sources a folder of another library's headers.
function(pixmoor_include_for folder)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${system_include_flag};${folder}"
                                                 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# For code that is slow to optimise and gains nothing from it.
function(pixmoor_optimise_less target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${quick_flag}>)
endfunction()
