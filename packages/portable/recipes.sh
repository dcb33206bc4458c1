# How `dependencies` builds each of Debian's source packages. A recipe runs in the unpacked source.

# In the order of building.
sources_for() {
  echo zlib libdeflate libzstd xz-utils libjpeg-turbo libpng1.6 libwebp lerc tiff lcms2 libexif
  echo highway onetbb fmtlib eigen3 cli11 nlohmann-json3 glfw3 imgui
  echo imath openexr libde265 dav1d libheif charls openjpeg2 dcmtk libraw
  [[ $1 == linux ]] || echo nv-codec-headers openh264 ffmpeg mingw-w64
}

# static_library NAME COMPILER ARGUMENT...: for libraries whose own builds would need more tools.
static_library() {
  local source flags=()
  for source in "${@:3}"; do [[ $source != -* ]] || flags+=("$source"); done
  for source in "${@:3}"; do
    [[ $source == -* ]] || ccache "$triplet-$2" -O2 -fPIC -w "${flags[@]}" -c "$source" -o "$1-${source##*/}.o"
  done
  "$triplet-ar" rcs "$prefix/lib/lib$1.a" "$1"-*.o
}

build_zlib() {
  static_library z gcc -DHAVE_UNISTD_H -D_LARGEFILE64_SOURCE ./*.c
  static_library minizip gcc -I. contrib/minizip/{unzip,ioapi}.c
  cp zlib.h zconf.h contrib/minizip/{unzip,ioapi}.h "$prefix/include"
  describe zlib 1.3 -lz
  describe minizip 1.3 '-lminizip -lz'
}

build_libdeflate() { with_cmake . LIBDEFLATE_BUILD_{SHARED_LIB,GZIP}; }

build_libzstd() { with_cmake build/cmake ZSTD_BUILD_{SHARED,PROGRAMS,TESTS} ZSTD_{LEGACY,MULTITHREAD}_SUPPORT; }

build_xz-utils() { with_cmake . XZ_{NLS,DOC} XZ_TOOL_{XZ,XZDEC,LZMADEC,LZMAINFO,SCRIPTS} XZ_THREADS=no; }

build_libjpeg-turbo() { with_cmake . ENABLE_SHARED WITH_TURBOJPEG REQUIRE_SIMD=ON CMAKE_POSITION_INDEPENDENT_CODE=ON; }

build_libpng1.6() { with_cmake . PNG_{SHARED,TESTS,TOOLS}; }

build_libwebp() { with_cmake . WEBP_BUILD_{ANIM_UTILS,CWEBP,DWEBP,GIF2WEBP,IMG2WEBP,VWEBP,WEBPINFO,WEBPMUX,EXTRAS}; }

build_lerc() {
  with_cmake .
  describe Lerc "${version%%+*}" -lLerc
}

build_tiff() { CFLAGS=-DLERC_STATIC with_cmake . tiff-{tools,tests,contrib,docs} jbig cxx lerc=ON; }

build_lcms2() { with_meson -Djpeg=disabled -Dtiff=disabled; }

build_libexif() {
  echo '#define GETTEXT_PACKAGE "libexif"' >config.h
  echo '#include <stdint.h>' >libexif/_stdint.h
  local output=(-fPIC -Wl,-soname,libexif.so.12 -o "$prefix/lib/libexif.so.12" -lm)
  [[ $system == linux ]] || output=(-static -Wl,--out-implib,"$prefix/lib/libexif.dll.a" -o "$prefix/bin/libexif-12.dll")
  "$triplet-gcc" -O2 -std=gnu17 -w -shared -I. libexif/*.c libexif/{canon,fuji,olympus,pentax}/*.c "${output[@]}"
  [[ $system == windows ]] || ln -sf libexif.so.12 "$prefix/lib/libexif.so"
  install -D -m 644 -t "$prefix/include/libexif" libexif/*.h
  describe libexif 0.6 -lexif
}

build_highway() { with_cmake . HWY_ENABLE_{EXAMPLES,TESTS,CONTRIB} && cp -r hwy/contrib "$prefix/include/hwy"; }

build_onetbb() { with_cmake . TBB_{TEST,STRICT,ENABLE_IPO} TBBMALLOC_BUILD TBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON; }

build_fmtlib() { with_cmake . FMT_{DOC,TEST}; }

build_eigen3() { with_cmake . EIGEN_BUILD_DOC CMAKE_Fortran_COMPILER=NOTFOUND; }

build_cli11() { with_cmake . CLI11_BUILD_{TESTS,EXAMPLES,DOCS}; }

build_nlohmann-json3() { with_cmake . JSON_BuildTests; }

# GLFW loads the X11 libraries at run time, so it needs only their headers. On Wayland it runs through XWayland.
build_glfw3() {
  local x11=()
  if [[ $system == linux ]]; then
    cp -r /usr/include/X11 "$prefix/include"
    x11=(X11_X11_LIB=/usr/lib/x86_64-linux-gnu/libX11.so)
  fi
  with_cmake . GLFW_BUILD_{EXAMPLES,TESTS,DOCS,WAYLAND} "${x11[@]}"
}

build_imgui() {
  static_library imgui g++ -DNDEBUG imgui{,_draw,_tables,_widgets}.cpp
  cp im*.h "$prefix/include"
  describe imgui "${version%%+*}" -limgui
}

build_imath() { with_cmake .; }

build_openexr() { with_cmake . OPENEXR_{BUILD_TOOLS,INSTALL_TOOLS,INSTALL_EXAMPLES} OPENEXR_INSTALL_PKG_CONFIG=ON; }

build_libde265() { with_cmake . ENABLE_{SDL,DECODER,ENCODER}; }

build_dav1d() { with_meson -Denable_tools=false -Denable_tests=false; }

build_libheif() {
  CXXFLAGS=-DLIBDE265_STATIC_BUILD with_cmake . BUILD_SHARED_LIBS=ON WITH_{LIBDE265,DAV1D}=ON WITH_{LIBDE265,DAV1D}_PLUGIN \
    ENABLE_PLUGIN_LOADING BUILD_DOCUMENTATION WITH_{EXAMPLES,GDK_PIXBUF,LIBSHARPYUV,OpenH264_DECODER}
}

build_charls() {
  with_cmake . CHARLS_BUILD_{TESTS,FUZZ_TEST,SAMPLES}
  describe charls "${version%%-*}" -lcharls -DCHARLS_STATIC
}

build_openjpeg2() { with_cmake . BUILD_CODEC; }

# With its dictionary and its character sets compiled in, DCMTK needs no files beside it.
build_dcmtk() {
  with_cmake . 'DCMTK_MODULES=oficonv;ofstd;oflog;dcmdata;dcmimgle;dcmimage;dcmjpeg' BUILD_APPS \
    DCMTK_WITH_{TIFF,PNG,XML,OPENSSL,SNDFILE,ICONV,OPENJPEG,DOXYGEN,WRAP} DCMTK_DEFAULT_DICT=builtin DCMTK_USE_DCMDICTPATH \
    DCMTK_{ENABLE_BUILTIN_OFICONV_DATA,ENABLE_STL,USE_FIND_PACKAGE,WIDE_CHAR_FILE_IO_FUNCTIONS}=ON \
    WINE_CPP_RUNTIME=C:/ DCMTK_WINEPREFIX="$cache/wine" CMAKE_CXX_STANDARD=17 'CMAKE_CXX_FLAGS_RELEASE=-O1 -DNDEBUG'
}

build_libraw() {
  local sources libraries='-lraw_r -llcms2 -ljpeg -lz'
  mapfile -t sources < <(find src -name '*.cpp' ! -name '*_ph.cpp')
  static_library raw_r g++ -I. -I"$prefix/include" -DLIBRAW_NODLL -DUSE_{ZLIB,JPEG,JPEG8} "${sources[@]}"
  cp libraw/*.h "$prefix/include"
  [[ $system == linux ]] || libraries+=' -lws2_32'
  describe libraw_r "${version%%-*}" "$libraries"
}

build_googletest() { with_cmake .; }

# The tests' reference. It is never packed, and need not be fast.
build_opencv() {
  with_cmake . BUILD_LIST=calib3d,video OPENCV_DLLVERSION= CPU_DISPATCH= 'CMAKE_CXX_FLAGS_RELEASE=-O1 -DNDEBUG' \
    CV_{ENABLE_INTRINSICS,TRACE} ENABLE_PRECOMPILED_HEADERS BUILD_{ZLIB,TESTS,PERF_TESTS,opencv_apps,JAVA} \
    WITH_{IPP,ITT,OPENCL,EIGEN,LAPACK,PROTOBUF,FLATBUFFERS,ADE,QUIRC,FFMPEG,JPEG,PNG,TIFF,WEBP,OPENEXR,OPENJPEG,JASPER} \
    OPENCV_LIB_INSTALL_PATH=lib OPENCV_LIB_ARCHIVE_INSTALL_PATH=lib
}

build_nv-codec-headers() { make install PREFIX="$prefix"; }

build_openh264() { with_meson -Dtests=disabled; }

# Windows has no FFmpeg of its own. This one reads what cameras record, and writes H.264.
build_ffmpeg() {
  ./configure --prefix="$prefix" --target-os=mingw32 --arch=x86_64 --cross-prefix="$triplet-" --cc="ccache $triplet-gcc" \
    --pkg-config=pkg-config --pkg-config-flags=--static --extra-ldflags='-static-libgcc -Wl,-Bstatic' --extra-libs=-lstdc++ \
    --enable-shared --disable-{static,programs,doc,debug,avdevice,avfilter,autodetect,everything} \
    --enable-{w32threads,zlib,schannel,libdav1d,libopenh264,ffnvcodec,nvdec,nvenc} \
    --enable-decoder='h264,hevc,libdav1d,vp8,vp9,mjpeg,mpeg4,mpeg2video,prores,dnxhd,ffv1,rawvideo' \
    --enable-decoder='aac,aac_latm,ac3,eac3,mp2,mp3,opus,vorbis,flac,alac,pcm_*' \
    --enable-encoder='h264_nvenc,hevc_nvenc,libopenh264,mpeg4,mjpeg,prores_ks,ffv1,rawvideo,aac' \
    --enable-hwaccel='*_nvdec' --enable-parser='h264,hevc,av1,vp8,vp9,mjpeg,mpeg4video,mpegvideo,aac*,ac3,mpegaudio,opus' \
    --enable-bsf='aac_adtstoasc,*_mp4toannexb,extract_extradata,vp9_superframe*' \
    --enable-demuxer='mov,matroska,avi,mpegts,mpegps,flv,mxf,nut,h264,hevc,mjpeg,mpjpeg,rtsp,rtp,sdp,hls,yuv4mpegpipe' \
    --enable-muxer='mp4,mov,matroska,avi,mpegts,flv,nut,rtsp,rtp,hls,null' \
    --enable-protocol='file,pipe,tcp,udp,rtp,http,https,tls,rtmp,rtmps,crypto'
  make -j "$(nproc)" install
}

# The compiler brings this runtime, of the same major version, but not the notices that programs must carry.
build_mingw-w64() {
  cat COPYING.MinGW-w64-runtime/*.txt mingw-w64-libraries/winpthreads/COPYING >"$prefix/licenses/mingw-w64-runtime.txt"
}

# These headers suit any system. The window links Vulkan's loader, for which a list of its functions is enough.
add_system_headers() {
  cp -ru /usr/include/{vulkan,vk_video,CL,stb} "$prefix/include"
  cp /usr/share/doc/libstb-dev/copyright "$prefix/licenses/stb.txt"
  cp /usr/share/doc/libvulkan-dev/copyright "$prefix/licenses/vulkan-headers.txt"
  cp /usr/share/doc/opencl-c-headers/copyright "$prefix/licenses/opencl-headers.txt"
  local loader=/usr/lib/x86_64-linux-gnu/libvulkan.so
  if [[ $system == linux ]]; then
    ln -sf "$loader" "$prefix/lib"
  elif [[ ! -f $prefix/lib/libvulkan.dll.a ]]; then
    { echo EXPORTS; nm -D --defined-only -j "$loader" | grep ^vk; } >"$work/vulkan.def"
    "$triplet-dlltool" -d "$work/vulkan.def" -D vulkan-1.dll -l "$prefix/lib/libvulkan.dll.a"
  fi
  describe vulkan 1.3 -lvulkan
}
