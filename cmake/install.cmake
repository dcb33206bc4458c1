include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pixmoor)
install(TARGETS pixmoor_cli)
install(TARGETS pixmoor EXPORT pixmoor)
install(DIRECTORY include/pixmoor TYPE INCLUDE)
# Every dependency is private to the shared library, so the exported target is the whole package.
install(EXPORT pixmoor NAMESPACE pixmoor:: FILE pixmoorConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(pixmoorConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/pixmoorConfigVersion.cmake DESTINATION ${package_dir})
