# A window with Dear ImGui that shows DeviceArrays, for the modules that need one.
option(PIXMOOR_VIEWER "Build the viewer if its libraries are found" ON)
if(PIXMOOR_VIEWER)
  pkg_check_modules(window QUIET IMPORTED_TARGET GLOBAL glfw3>=3.3 imgui>=1.86 vulkan)
endif()
if(NOT PIXMOOR_VIEWER OR NOT window_FOUND)
  message(NOTICE "pixmoor: building without the viewer (it needs GLFW 3.3, Dear ImGui 1.86 and Vulkan's loader, or later)")
  return()
endif()

# Such a module calls the command's own copy of the library, so the command must export its symbols.
set_target_properties(pixmoor_cli PROPERTIES ENABLE_EXPORTS ON)
file(GLOB window_sources CONFIGURE_DEPENDS *.cpp)
add_library(pixmoor_window OBJECT ${window_sources})
pixmoor_precompile(pixmoor_window)
foreach(name IN ITEMS backends/vulkan/vulkan_features backends/vulkan/vulkan_listing backends/visible_cards)
  target_sources(pixmoor_window PRIVATE ${PROJECT_SOURCE_DIR}/src/${name}.cpp)
endforeach()
target_include_directories(pixmoor_window PUBLIC ${PROJECT_SOURCE_DIR}/apps ${PROJECT_SOURCE_DIR}/include
                                                 ${PROJECT_SOURCE_DIR}/src
                                          PRIVATE ${PIXMOOR_GENERATED_DIR}/window)
target_link_libraries(pixmoor_window PUBLIC pixmoor_platform PkgConfig::window)
# Vulkan's structures are meant to be zero in the fields that an initialiser leaves out.
target_compile_options(pixmoor_window PUBLIC $<$<NOT:$<BOOL:${MSVC}>>:-Wno-missing-field-initializers>)

file(MAKE_DIRECTORY ${PIXMOOR_GENERATED_DIR}/window)
foreach(stage IN ITEMS vert frag)
  set(header ${PIXMOOR_GENERATED_DIR}/window/painter.${stage}.h)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${PIXMOOR_GLSLANG} --quiet --target-env vulkan1.1 -S ${stage} -DSTAGE_${stage} --vn painter_${stage}
            -o ${header} ${CMAKE_CURRENT_SOURCE_DIR}/painter.glsl
    DEPENDS painter.glsl
    VERBATIM)
  target_sources(pixmoor_window PRIVATE ${header})
endforeach()
