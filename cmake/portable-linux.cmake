# conda-forge's GCC for glibc 2.28, as packages/portable/toolchain.sh installs it.
set(CMAKE_C_COMPILER x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER x86_64-conda-linux-gnu-g++)
# Older systems lack its C++ library. Each file gets a private copy, which the one in the host program cannot replace.
# No static library's symbols are exported, or the system's codecs would bind to them when FFmpeg loads.
set(compiler_flags -fPIC)
set(linker_flags "-static-libstdc++ -Wl,--exclude-libs,ALL -Wl,-Bsymbolic -pthread")
set(CMAKE_CXX_FLAGS_INIT -fno-gnu-unique)
include(${CMAKE_CURRENT_LIST_DIR}/portable.cmake)
