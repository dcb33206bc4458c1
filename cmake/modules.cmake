# Optional parts that bring in many libraries, and are loaded only when a file needs them.
file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(src/base/module.cpp PROPERTIES COMPILE_DEFINITIONS
  "PIXMOOR_VERSION=\"${PROJECT_VERSION}\";PIXMOOR_LIBRARY_FOLDER=\"${library_folder}\"")

# ./run builds only those that its command may load. The target of a module that cannot be built does nothing.
foreach(name IN ITEMS ffmpeg dicom viewer raw exr webp)
  add_custom_target(${name}_module)
endforeach()

# Builds the sources of a folder as lib/pixmoor/NAME-VERSION.so. Further arguments are libraries.
function(pixmoor_add_module name folder)
  file(GLOB module_sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER module_sources EXCLUDE REGEX ${test_pattern})
  add_library(pixmoor_${name} MODULE ${module_sources} ${PROJECT_SOURCE_DIR}/src/platform/linux/libraries.cpp)
  list(LENGTH module_sources source_count)
  if(source_count GREATER 2)
    pixmoor_precompile(pixmoor_${name})
  endif()
  target_include_directories(pixmoor_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(pixmoor_${name} PRIVATE fmt::fmt ${CMAKE_DL_LIBS} ${ARGN})
  set_target_properties(pixmoor_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}-${PROJECT_VERSION}
                                                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pixmoor)
  add_dependencies(${name}_module pixmoor_${name})
  install(TARGETS pixmoor_${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pixmoor COMPONENT modules)
endfunction()

option(PIXMOOR_FFMPEG "Build the FFmpeg module if its libraries are found" ON)
if(PIXMOOR_FFMPEG)
  pkg_check_modules(ffmpeg QUIET IMPORTED_TARGET libavformat>=59 libavcodec libavutil libswresample libswscale)
endif()
if(PIXMOOR_FFMPEG AND ffmpeg_FOUND)
  pixmoor_add_module(ffmpeg src/io/video/ffmpeg PkgConfig::ffmpeg)
  target_sources(pixmoor_ffmpeg PRIVATE src/io/video/video_clock.cpp)
  target_link_options(pixmoor_ffmpeg PRIVATE LINKER:--no-undefined)
else()
  message(NOTICE "pixmoor: building without FFmpeg (it needs the libraries of 5.0 or later); video is Y4M only")
endif()

option(PIXMOOR_DICOM "Build the DICOM module if its libraries are found" ON)
if(PIXMOOR_DICOM)
  find_package(DCMTK 3.6.7 QUIET CONFIG)
  pkg_check_modules(dicom_codecs QUIET IMPORTED_TARGET charls>=2.2 libopenjp2>=2.5 minizip)
endif()
if(PIXMOOR_DICOM AND DCMTK_FOUND AND dicom_codecs_FOUND)
  pixmoor_add_module(dicom src/io/dicom/dcmtk DCMTK::dcmdata DCMTK::dcmjpeg PkgConfig::dicom_codecs)
  target_link_options(pixmoor_dicom PRIVATE LINKER:--no-undefined LINKER:--as-needed)
  # For the packages that bundle DCMTK.
  file(GLOB dictionaries /usr/share/*dcmtk*/dicom.dic)
  install(FILES ${dictionaries} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pixmoor COMPONENT dictionary EXCLUDE_FROM_ALL)
else()
  message(NOTICE "pixmoor: building without DICOM (it needs DCMTK 3.6.7, CharLS 2.2, OpenJPEG 2.5 and minizip, or later)")
endif()

# Whatever reads a picture may need these, and they are quick to build, so the command and the library depend on them.
add_custom_target(picture_modules)
add_dependencies(pixmoor_cli picture_modules)
add_dependencies(pixmoor picture_modules)

# The further arguments are pkg-config's names of the libraries.
function(pixmoor_add_picture_module name folder)
  pkg_check_modules(${name} QUIET IMPORTED_TARGET ${ARGN})
  if(NOT ${name}_FOUND)
    list(JOIN ARGN ", " needed)
    message(NOTICE "pixmoor: building without the ${name} module (it needs ${needed})")
    return()
  endif()
  pixmoor_add_module(${name} src/io/image/${folder} PkgConfig::${name})
  target_link_options(pixmoor_${name} PRIVATE LINKER:--no-undefined LINKER:--as-needed)
  add_dependencies(picture_modules pixmoor_${name})
endfunction()

pixmoor_add_picture_module(exr openexr OpenEXR>=3.1)
pixmoor_add_picture_module(webp libwebp libwebp libwebpdemux)
pixmoor_add_picture_module(raw libraw libraw_r>=0.20)

# tools/setup.sh fetches a newer libheif where the system's is too old. It goes among the modules, with its decoders.
set(PIXMOOR_LIBHEIF_FOLDER ${user_cache}/pixmoor/libheif CACHE PATH "Holds a libheif to use in place of the system's")
if(PIXMOOR_LIBHEIF_FOLDER AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB own_libheif CONFIGURE_DEPENDS ${PIXMOOR_LIBHEIF_FOLDER}/libheif*.so*)
endif()
file(GLOB earlier_libheif ${PROJECT_BINARY_DIR}/lib/pixmoor/libheif*)
if(own_libheif)
  file(COPY ${own_libheif} DESTINATION ${PROJECT_BINARY_DIR}/lib/pixmoor)
  install(FILES ${own_libheif} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pixmoor COMPONENT modules)
elseif(earlier_libheif)
  file(REMOVE ${earlier_libheif})
endif()
