# conda-forge's MinGW-w64, as packages/portable/toolchain.sh installs it.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
# GCC spills AVX vectors as if the stack were aligned for them, which on Windows it is not (GCC bug 54412).
set(compiler_flags -Wa,-muse-unaligned-vector-move)
# The compiler's own DLLs would clash with the copies that other packages in a process bring.
set(linker_flags -static)
include(${CMAKE_CURRENT_LIST_DIR}/portable.cmake)
