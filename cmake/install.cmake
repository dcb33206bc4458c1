# The components are `command`, `modules`, `library`, `help`, and on request `python`.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pixmoor)
install(TARGETS pixmoor_cli COMPONENT command)
install(TARGETS pixmoor EXPORT pixmoor)
install(DIRECTORY include/pixmoor TYPE INCLUDE)
# Every dependency is private to the shared library, so the exported target is the whole package.
install(EXPORT pixmoor NAMESPACE pixmoor:: FILE pixmoorConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(pixmoorConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/pixmoorConfigVersion.cmake DESTINATION ${package_dir})

# Its paths are relative to itself, so they hold under any --prefix.
file(RELATIVE_PATH include_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packages/pixmoor.pc.in pixmoor.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pixmoor.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME help)
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT pixmoor.1 COMMAND pixmoor_cli --manual > pixmoor.1 DEPENDS pixmoor_cli)
  add_custom_target(pixmoor_manual ALL DEPENDS pixmoor.1)
  install(FILES ${PROJECT_BINARY_DIR}/pixmoor.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
set(completions packages/completions)
install(FILES ${completions}/pixmoor.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME pixmoor)
install(FILES ${completions}/pixmoor.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _pixmoor)
install(FILES ${completions}/pixmoor.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
