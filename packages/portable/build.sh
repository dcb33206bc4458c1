# Builds pixmoor so that it runs on other machines, and packs it. Sourced after packages/common.sh.
source "$root/packages/portable/toolchain.sh"

# The first release of each major version of FFmpeg, whose later ones keep its ABI.
ffmpeg_releases=(5.0 6.0 7.0 8.0 9.0)

# The options for the Python extension. It is built for the version of $PYTHON, against conda-forge's headers.
use_python() {
  python=$(python_with packages/requirements.txt)
  local minor folder platform=linux-64
  minor=$("$python" -c 'import sys; print(sys.version_info.minor)')
  folder=$cache/portable/$system/python3.$minor
  [[ $system == linux ]] || platform=win-64
  conda_environment "$folder" --platform $platform "python=3.$minor"
  options+=(-DPIXMOOR_PYTHON=ON -DPython_EXECUTABLE="$python")
  python_tag=cp3$minor-cp3$minor
  local stable_abi=
  if ((minor >= 12)); then
    python_tag=cp3$minor-abi3
    stable_abi=Development.SABIModule
  fi
  options+=(-DSKBUILD_SABI_COMPONENT=$stable_abi)
  if [[ $system == linux ]]; then
    options+=(-DPython_INCLUDE_DIR="$folder/include/python3.$minor")
    return
  fi
  printf '#!/bin/sh\nexec wine "$(dirname "$0")/python.exe" "$@"\n' >"$folder/python-in-wine"
  chmod +x "$folder/python-in-wine"
  options+=(-DPython_INCLUDE_DIR="$folder/include" -DPython_LIBRARY="$folder/libs/python3$minor.lib"
    -DPython_SABI_LIBRARY="$folder/libs/python3.lib" -DSKBUILD_SOABI= -DSKBUILD_SOSABI= -DNB_SUFFIX=.pyd
    -DPIXMOOR_TARGET_PYTHON="$folder/python-in-wine")
}

# build_portable SYSTEM [CMAKE_OPTION...]: builds into build-SYSTEM, and sets $built to that.
build_portable() {
  "$root/packages/portable/dependencies" "$1"
  use_toolchain "$1"
  built=$root/build-$system
  local options=() bundled=() shared=("$prefix"/bin/*.dll) library release folders=()
  [[ $system == windows ]] || shared=("$prefix"/lib/lib{heif.so.1,exif.so.12})
  mkdir -p "$prefix/bundled"
  for library in "${shared[@]}"; do
    bundled+=("$prefix/bundled/${library##*/}")
    [[ ${bundled[-1]} -nt $library ]] || "$triplet-strip" --strip-unneeded -o "${bundled[-1]}" "$library"
  done
  if [[ $system == linux ]]; then
    for release in "${ffmpeg_releases[@]}"; do
      folders+=("$cache/portable/linux/ffmpeg${release%.*}")
      conda_environment "${folders[-1]}" --no-deps "ffmpeg=$release"
    done
    # The libraries' folder, as seen from the command, from a .NET program and from Python's extension.
    options+=(-DCMAKE_INSTALL_RPATH='$ORIGIN/../lib/pixmoor;$ORIGIN;$ORIGIN/lib/pixmoor')
  else
    options+=(-DCMAKE_INSTALL_BINDIR:PATH=.)
  fi
  use_python
  # What CMake found earlier may have changed. What was compiled stays.
  rm -f "$built/CMakeCache.txt"
  local IFS=';'
  cmake -S "$root" -B "$built" --log-level=NOTICE "${toolchain[@]}" "${options[@]}" \
    -DPIXMOOR_BUNDLED_LIBRARIES="${bundled[*]}" -DPIXMOOR_FFMPEG_FOLDERS="${folders[*]}" \
    -DPIXMOOR_CUDA_ARCHITECTURES="${PIXMOOR_CUDA_ARCHITECTURES-all}" "${@:2}" >&2
  cmake --build "$built" >&2
}

# copy_licences FOLDER: of the libraries that are bundled or compiled in.
copy_licences() {
  install -D -m 644 -t "$1" "$prefix"/licenses/*.txt "$root"/packages/portable/{notices.txt,recipes.sh}
  rm -f "$1"/{googletest,opencv,mingw-w64}.txt
  [[ $system == linux ]] || sed -i "1a\\
This build leaves out FFmpeg's parts under the GPL, and is under the LGPL, version 2.1 or later.\\
What Debian's text below says of binaries under the GPL is true only of Debian's own.\\
" "$1/ffmpeg.txt"
  # LGPL 3, and the licence of GCC's runtime, are additions to GPL 3.
  cp /usr/share/common-licenses/{Apache-2.0,GPL-3,LGPL-2.1,LGPL-3,MPL-2.0} "$1"
  find "$prefix/../compilers/share/licenses" -name RUNTIME.LIBRARY.EXCEPTION -exec cp {} "$1/gcc-runtime.txt" \;
}

# pack_command FOLDER: the command with all that it needs, and its manual.
pack_command() {
  install_components "$1" command modules
  copy_licences "$1/licenses"
  install -m 644 -t "$1" "$root"/{README,CHANGELOG}.md
  install -D -m 644 -t "$1/docs" "$root"/docs/*.{md,jpg,svg}
}

# pack_wheel PLATFORM_TAG
pack_wheel() {
  local contents=$work/wheel info
  install_components "$contents/pixmoor" modules python
  info=$contents/$(cd "$root" && "$python" -B -c 'import sys; from scikit_build_core import build
print(build.prepare_metadata_for_build_wheel(sys.argv[1]))' "$contents" | tail -n 1)
  printf 'Wheel-Version: 1.0\nGenerator: pixmoor\nRoot-Is-Purelib: false\nTag: %s\n' "$python_tag-$1" >"$info/WHEEL"
  copy_licences "$info/licenses"
  cp "$("$python" -c 'import nanobind; print(nanobind.__path__[0])')"-*.dist-info/licenses/LICENSE \
    "$info/licenses/nanobind.txt"
  "$python" -m wheel pack -d "$work" "$contents" >&2
  publish "$work"/*.whl
}
