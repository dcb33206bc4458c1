# Optional parts that bring in many libraries, and are loaded only when a file needs them.
file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(src/runtime/module.cpp PROPERTIES COMPILE_DEFINITIONS
  "PIXMOOR_VERSION=\"${PROJECT_VERSION}\";PIXMOOR_LIBRARY_FOLDER=\"${library_folder}\"")

option(PIXMOOR_FFMPEG "Build the FFmpeg module if its libraries are found" ON)
if(PIXMOOR_FFMPEG)
  pkg_check_modules(ffmpeg QUIET IMPORTED_TARGET libavformat>=59 libavcodec libavutil libswscale)
endif()
if(PIXMOOR_FFMPEG AND ffmpeg_FOUND)
  file(GLOB ffmpeg_sources CONFIGURE_DEPENDS src/io/ffmpeg/*.cpp)
  add_library(pixmoor_ffmpeg MODULE ${ffmpeg_sources})
  target_include_directories(pixmoor_ffmpeg PRIVATE include src)
  target_link_libraries(pixmoor_ffmpeg PRIVATE PkgConfig::ffmpeg fmt::fmt ${CMAKE_DL_LIBS})
  target_link_options(pixmoor_ffmpeg PRIVATE LINKER:--no-undefined)
  set_target_properties(pixmoor_ffmpeg PROPERTIES PREFIX "" OUTPUT_NAME ffmpeg-${PROJECT_VERSION}
                                                  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pixmoor)
  add_dependencies(pixmoor_cli pixmoor_ffmpeg)
  install(TARGETS pixmoor_ffmpeg DESTINATION ${CMAKE_INSTALL_LIBDIR}/pixmoor)
else()
  message(NOTICE "pixmoor: building without FFmpeg (it needs the libraries of 5.0 or later); video is Y4M only")
endif()
