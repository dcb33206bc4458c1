# Installs packages and builds. Sourced by ./run, ./run-tests and .ci/run, which set $root. Writes to stderr only.

build_packages=(
  g++ cmake ninja-build ccache pkg-config python3 glslang-tools libvulkan-dev opencl-c-headers
  libhwy-dev libtbb-dev libeigen3-dev libjpeg-dev libpng-dev libexif-dev libfmt-dev libcli11-dev
  nlohmann-json3-dev libtiff-dev libdeflate-dev libheif-dev ocl-icd-libopencl1
  libavformat-dev libavcodec-dev libswscale-dev libdcmtk-dev libcharls-dev libopenjp2-7-dev
  libglfw3-dev libimgui-dev libstb-dev
)
test_packages=(
  libgtest-dev libgmock-dev libopencv-features2d-dev pocl-opencl-icd mesa-vulkan-drivers vulkan-validationlayers
  ocl-icd-opencl-dev imagemagick libimage-exiftool-perl libheif-examples hugin-tools chromium ffmpeg
  dcmtk libopenjp2-tools libopencv-imgproc-dev libopencv-calib3d-dev xvfb xdotool openbox
)

fail_setup() {
  echo "pixmoor: $1" >&2
  exit 4
}

install_missing() {
  # Elsewhere than on Debian and its kin, CMake names what is missing.
  command -v dpkg-query >/dev/null || return 0
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null ||
    fail_setup "could not install: ${missing[*]}"
}

# build TARGET [CMAKE_OPTION]: silent when nothing has changed.
build() (
  cd "$root"
  mkdir -p build
  exec 9>build/.lock
  flock 9
  # Relative paths let a fresh clone reuse the cache.
  export CCACHE_BASEDIR=$root
  command -v ccache >/dev/null && export CMAKE_CXX_COMPILER_LAUNCHER=ccache
  if [[ ! -f build/build.ninja || -n ${2:-} ]]; then
    cmake --preset default --log-level=NOTICE "${@:2}" >&2 || fail_setup "CMake failed"
  fi
  # Ninja always has the check for new files to do, so those lines are not news.
  NINJA_STATUS='[%f/%t] ' ninja -C build "$1" </dev/null |
    sed -u -E '/^ninja: (Entering|no work)|Re-checking globbed/d' >&2 || fail_setup "the build failed"
)
