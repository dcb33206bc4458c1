# The compilers for packages that run on other machines. Sourced after tools/setup.sh.

# conda_environment FOLDER ARGUMENT...: makes it from conda-forge, unless it was made with the same arguments.
conda_environment() {
  [[ $(cat "$1/.arguments" 2>/dev/null) != "${*:2}" ]] || return 0
  command -v micromamba >/dev/null || fail_setup "install micromamba, which fetches the compilers from conda-forge"
  rm -rf "$1"
  CONDA_OVERRIDE_WIN=10 micromamba create --yes --quiet --prefix "$1" --override-channels -c conda-forge "${@:2}" \
    >&2 </dev/null || fail_setup "could not fetch ${*:2}"
  echo "${*:2}" >"$1/.arguments"
}

# Wine, with a drive of its own. It installs neither Mono nor Gecko, and adds no menu entries.
use_wine() {
  install_missing wine wine64
  export WINEPREFIX=$cache/wine WINEDEBUG=${WINEDEBUG:--all} WINEDLLOVERRIDES='mshtml,winemenubuilder.exe=' LC_ALL=C.UTF-8
  [[ -d $WINEPREFIX ]] || WINEDLLOVERRIDES="mscoree,$WINEDLLOVERRIDES" wine winecfg -v win10 >&2
}

# use_toolchain SYSTEM: GCC 15 for `linux` with glibc 2.28, or for `windows` with the Universal C Runtime. It sets
# $system, $triplet, $prefix (where the dependencies go) and $toolchain (CMake's options).
use_toolchain() {
  system=$1
  local folder=$cache/portable/$system compilers=(gxx_impl_linux-64=15 sysroot_linux-64=2.28)
  triplet=x86_64-conda-linux-gnu
  if [[ $system == windows ]]; then
    compilers=(gxx_impl_win-64=15)
    triplet=x86_64-w64-mingw32
    use_wine
  fi
  conda_environment "$folder/compilers" "${compilers[@]}" cmake=3.31
  # This file would put the compilers' folder on the search path of every library that they link.
  rm -f "$folder"/compilers/lib/gcc/*-linux-gnu/*/specs
  export PATH=$folder/compilers/bin:$PATH
  prefix=$folder/prefix
  toolchain=(-G Ninja --toolchain "$root/cmake/portable-$system.cmake" -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_FIND_ROOT_PATH="$prefix;$folder/compilers/$triplet/sysroot" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_INSTALL_LIBDIR:PATH=lib)
  export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
}
