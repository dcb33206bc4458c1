find_package(CLI11 REQUIRED)

# The Python extension links these too, so that a wheel has one copy of the library and its kernels.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/(main|linux/system|windows/system)\\.cpp$")
add_library(pixmoor_commands OBJECT ${cli_sources} ${PIXMOOR_SYSTEM}/system.cpp)
pixmoor_precompile(pixmoor_commands future nlohmann/json.hpp)
target_compile_definitions(pixmoor_commands PRIVATE PIXMOOR_VERSION="${PROJECT_VERSION}")
target_include_directories(pixmoor_commands PUBLIC ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(pixmoor_commands PRIVATE pixmoor_objects CLI11::CLI11)
# The argument parser and the reports are slow to optimise, and run once.
pixmoor_optimise_less(pixmoor_commands)

add_executable(pixmoor_cli main.cpp)
set_target_properties(pixmoor_cli PROPERTIES OUTPUT_NAME pixmoor)
target_link_libraries(pixmoor_cli PRIVATE pixmoor_commands pixmoor_objects)

if(WIN32)
  target_link_libraries(pixmoor_commands PUBLIC shell32 shlwapi winmm)
  # The import library must not take the name of pixmoor.dll's.
  set_target_properties(pixmoor_cli PROPERTIES ARCHIVE_OUTPUT_NAME pixmoor_command PDB_NAME pixmoor_command)
  if(MSVC)
    target_sources(pixmoor_cli PRIVATE windows/pixmoor.manifest)
  else()
    enable_language(RC)
    # In a target of its own, since windres cannot take the definitions of the others.
    add_library(pixmoor_manifest OBJECT windows/pixmoor.rc)
    target_link_libraries(pixmoor_cli PRIVATE pixmoor_manifest)
  endif()
endif()
