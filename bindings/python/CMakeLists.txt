# The package is laid out in python/pixmoor of the build folder as it is in a wheel, so tests import it there.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(package ${PROJECT_BINARY_DIR}/python/pixmoor)
file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp parts/*.cpp)
nanobind_add_module(pixmoor_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN pixmoor ${binding_sources})
foreach(library IN ITEMS nanobind-static nanobind-static-abi3)
  if(TARGET ${library} AND NOT MSVC)
    target_compile_options(${library} PRIVATE -Wno-shadow)
  endif()
endforeach()
set_target_properties(pixmoor_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
pixmoor_precompile(pixmoor_python)
target_compile_definitions(pixmoor_python PRIVATE PIXMOOR_VERSION="${PROJECT_VERSION}")
target_include_directories(pixmoor_python PRIVATE .)
target_link_libraries(pixmoor_python PRIVATE pixmoor_commands pixmoor_objects)
if(WIN32)
  # For the viewer. CMake makes no import library for a module.
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/_core.lib)
  if(MSVC)
    target_link_options(pixmoor_python PRIVATE /IMPLIB:${exports})
  else()
    target_link_options(pixmoor_python PRIVATE LINKER:--out-implib,${exports})
  endif()
  add_custom_command(TARGET pixmoor_python POST_BUILD COMMAND ${CMAKE_COMMAND} -E true BYPRODUCTS ${exports})
  set_target_properties(pixmoor_python PROPERTIES PIXMOOR_IMPORT_LIBRARY ${exports})
  file(COPY ${bundled_libraries} DESTINATION ${package})
else()
  # Its copy of the library must not mix with a libpixmoor in the same process.
  target_link_options(pixmoor_python PRIVATE LINKER:-Bsymbolic)
endif()

file(GLOB python_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/pixmoor pixmoor/*.py pixmoor/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(name IN LISTS python_files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/pixmoor/${name} ${package}/${name} SYMBOLIC COPY_ON_ERROR)
  install(FILES pixmoor/${name} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
if(NOT WIN32)
  file(CREATE_LINK ../../lib ${package}/lib SYMBOLIC)
endif()

# Making the stub imports the package, so a cross build names a program that runs the target's Python.
if(PIXMOOR_TARGET_PYTHON)
  set(Python_EXECUTABLE ${PIXMOOR_TARGET_PYTHON})
endif()
nanobind_add_stub(pixmoor_stub MODULE pixmoor OUTPUT ${package}/__init__.pyi PYTHON_PATH ${PROJECT_BINARY_DIR}/python
                  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt
                  DEPENDS pixmoor_python pixmoor/__init__.py stub_patterns.txt)
install(TARGETS pixmoor_python DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package}/__init__.pyi DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
