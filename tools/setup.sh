# Installs packages and builds. Sourced by the scripts, which set $root. Writes to stderr only.

tool_packages=(g++ cmake ninja-build ccache pkg-config python3 glslang-tools)
core_packages=(
  libvulkan-dev opencl-c-headers libhwy-dev libtbb-dev libeigen3-dev libjpeg-dev libpng-dev libexif-dev libfmt-dev
  libcli11-dev nlohmann-json3-dev libtiff-dev libdeflate-dev libheif-dev liblcms2-dev libstb-dev
)
build_packages=(
  "${tool_packages[@]}" "${core_packages[@]}" ocl-icd-libopencl1 libdcmtk-dev libcharls-dev libopenjp2-7-dev
  libavformat-dev libavcodec-dev libswresample-dev libswscale-dev libglfw3-dev libimgui-dev
  libraw-dev libopenexr-dev libwebp-dev libminizip-dev
)
reference_packages=(libgtest-dev libgmock-dev libopencv-features2d-dev libopencv-imgproc-dev libopencv-calib3d-dev
  libopencv-video-dev)
packing_packages=(python3-dev python3-venv dpkg-dev file)
test_packages=(
  "${reference_packages[@]}" "${packing_packages[@]}" pocl-opencl-icd mesa-vulkan-drivers vulkan-validationlayers
  ocl-icd-opencl-dev imagemagick libimage-exiftool-perl libheif-examples libheif-plugin-x265 hugin-tools enblend chromium ffmpeg
  dcmtk libopenjp2-tools xvfb xdotool openbox git groff-base mono-devel oclgrind
)

# The same as build_packages, for distributions on which the scripts install nothing.
fedora_packages=(
  gcc-c++ cmake ninja-build ccache pkgconf-pkg-config python3 glslang vulkan-headers vulkan-loader-devel opencl-headers
  highway-devel tbb-devel eigen3-devel libjpeg-turbo-devel libpng-devel libexif-devel fmt-devel cli11-devel json-devel
  libtiff-devel libdeflate-devel libheif-devel lcms2-devel stb_image-devel dcmtk-devel CharLS-devel openjpeg-devel
  minizip-ng-compat-devel ffmpeg-free-devel glfw-devel LibRaw-devel openexr-devel libwebp-devel
)
arch_packages=(
  base-devel cmake ninja ccache python glslang vulkan-headers vulkan-icd-loader opencl-headers highway onetbb eigen
  libjpeg-turbo libpng libexif fmt cli11 nlohmann-json libtiff libdeflate libheif lcms2 stb openjpeg2 minizip ffmpeg glfw
  libraw openexr libwebp
)

fail_setup() {
  echo "pixmoor: $1" >&2
  exit 4
}

# The command that installs what a build needs, if this is Fedora, Arch or one of their kin.
command_for_packages() {
  case " $(source "${OS_RELEASE:-/etc/os-release}" && echo "${ID:-} ${ID_LIKE:-}") " in
    *" fedora "*) echo "sudo dnf install ${fedora_packages[*]}" ;;
    *" arch "*) echo "sudo pacman -S --needed ${arch_packages[*]}" ;;
  esac
}

# Prints those of the packages that apt can install.
known_to_apt() {
  LC_ALL=C apt-cache policy "$@" | awk '/^[^ ]/ { name = $1 } $1 == "Candidate:" && $2 != "(none)" { print name }' | tr -d :
}

install_missing() {
  # Elsewhere than on Debian and its kin, CMake names what is missing.
  command -v dpkg-query >/dev/null && [[ -z $(command_for_packages) ]] || return 0
  local installed package missing=() available=() as_root=() absent_list=$cache/absent-packages
  # What apt lacks is remembered for a day, so that not every run asks for a password.
  find "$absent_list" -mtime +0 -delete 2>/dev/null || true
  installed=$(dpkg-query -W -f='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed $package"$'\n'* ]] ||
      grep -qxs -- "$package" "$absent_list" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
  # Other releases lack a few. CMake then leaves out the part that needs one, or names it.
  mapfile -t available < <(known_to_apt "${missing[@]}")
  [[ -n $(known_to_apt cmake) ]] || fail_setup "could not install: ${missing[*]}"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${available[@]}" >&2 </dev/null ||
    fail_setup "could not install: ${available[*]}"
  for package in "${missing[@]}"; do
    [[ " ${available[*]} " != *" $package "* ]] || continue
    echo "pixmoor: this system has no package $package" >&2
    mkdir -p "$cache" && echo "$package" >>"$absent_list"
  done
}

cache=${XDG_CACHE_HOME:-$HOME/.cache}/pixmoor

# use_private_apt FOLDER deb|deb-src SUITE...: sets $apt to an apt-get for other suites of this Debian's mirror. It keeps
# its lists in the folder, so the system's packages and sources do not change.
use_private_apt() {
  local suite release keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  release=$(source /etc/os-release && echo "$VERSION_CODENAME")
  mkdir -p "$1/lists/partial"
  for suite in "${@:3}"; do
    apt-get indextargets --no-release-info --format "$2 [signed-by=$keyring] \$(REPO_URI) $suite main" \
      "Release: $release" 'Component: main'
  done | sort -u >"$1/private.list"
  apt=(apt-get -qq -o Dir::Etc::SourceList="$1/private.list" -o Dir::Etc::SourceParts=/dev/null
    -o Dir::State::Lists="$1/lists" -o Dir::Cache="$1" -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=1
    -o Acquire::http::Timeout=15)
  "${apt[@]}" update </dev/null
}

# Debian 12's libheif cannot read recent iPhones' photos. This unpacks that of its backports into the cache, where
# CMake finds it. A failure is only a warning.
fetch_libheif() (
  folder=$cache/libheif
  version=$(dpkg-query -W -f='${Version}\n' libheif1 2>/dev/null | head -n 1) || true
  if [[ -z $version ]] || dpkg --compare-versions "$version" ge 1.18 ||
    ! grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
    rm -rf "$folder"
    return
  fi
  # After a failure it waits an hour, so that a machine without a network is not slow on every run.
  [[ ! -d $folder && -z $(find "$folder.failed" -mmin -60 2>/dev/null) ]] || return 0
  mkdir -p "$cache" && work=$(mktemp -d -p "$cache") || return 0
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  mkdir libheif
  use_private_apt "$work" deb bookworm-backports >log 2>&1 || true
  if ! "${apt[@]}" download libheif{1,-plugin-libde265,-plugin-dav1d}/bookworm-backports >>log 2>&1 </dev/null; then
    mv log "$folder.failed"
    echo "pixmoor: without libheif from bookworm-backports, recent iPhones' HEIC is not read; see $folder.failed" >&2
    return
  fi
  for package in *.deb; do dpkg-deb --extract "$package" unpacked; done
  cp -L unpacked/usr/lib/*/{libheif.so.1,libheif/plugins/*.so} unpacked/usr/share/doc/libheif1/copyright libheif
  mv -T libheif "$folder" 2>/dev/null || true  # another run may have been first
)

# Relative paths let a fresh clone, or another build folder, reuse what has been compiled.
use_build_caches() {
  export CCACHE_BASEDIR=$root PIXMOOR_BUILD_CACHE=$cache/build
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime  # for precompiled headers
  if command -v ccache >/dev/null; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
}

use_test_data() {
  PIXMOOR_TEST_DATA=$(realpath -m "${PIXMOOR_TEST_DATA:-$root/../shared/data}")
  export PIXMOOR_TEST_DATA
}

# python_with REQUIREMENTS...: prints the interpreter of an environment that has them. $PYTHON makes it.
python_with() {
  local base=${PYTHON:-python3} folder file
  folder=$cache/$("$base" -c 'import sys; print(sys.implementation.cache_tag)')
  [[ -x $folder/bin/pip ]] || "$base" -m venv --clear "$folder" >&2
  for file in "$@"; do
    "$folder/bin/pip" install --quiet --disable-pip-version-check -r "$root/$file" >&2 ||
      fail_setup "could not install what $file lists"
  done
  echo "$folder/bin/python"
}

# Puts the .NET SDK on the path, from conda-forge if micromamba is here. Fails if there is neither.
find_dotnet() {
  export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
  command -v dotnet >/dev/null && return
  export DOTNET_ROOT=$cache/dotnet/lib/dotnet
  if [[ ! -x $DOTNET_ROOT/dotnet ]]; then
    command -v micromamba >/dev/null || return
    micromamba create --yes --quiet --prefix "$cache/dotnet" --override-channels -c conda-forge dotnet-sdk=8 >&2 || return
  fi
  PATH=$DOTNET_ROOT:$PATH
}

# Debian 12 lacks ONNX Runtime's headers. This puts conda-forge's into the cache, where CMake finds them. It fails
# without micromamba.
fetch_onnxruntime_headers() (
  folder=$cache/onnxruntime
  [[ ! -d $folder/include && ! -d /usr/include/onnxruntime ]] || return 0
  command -v micromamba >/dev/null && mkdir -p "$folder" && work=$(mktemp -d -p "$cache") || return
  trap 'rm -rf "$work"' EXIT
  micromamba create --yes --quiet --no-deps --prefix "$work/package" --override-channels -c conda-forge \
    'onnxruntime-cpp=1.24.2=*cpu' >&2 </dev/null || return
  mv -T "$work/package/include" "$folder/include" 2>/dev/null || [[ -d $folder/include ]]  # another run may be first
)

# build TARGETS [CMAKE_OPTION...]: silent when nothing has changed.
build() (
  cd "$root"
  mkdir -p build
  exec 9>build/.lock
  flock 9
  fetch_libheif
  use_build_caches
  if [[ ! -f build/build.ninja || -n ${2:-} ]]; then
    advice=$(command_for_packages)
    [[ -z $advice || -f build/build.ninja ]] || echo "pixmoor: the build needs these packages: $advice" >&2
    cmake --preset default --log-level=NOTICE "${@:2}" >&2 || fail_setup "CMake failed${advice:+; first run: $advice}"
  fi
  # Ninja always has the check for new files to do, so those lines are not news.
  read -ra targets <<<"$1"
  NINJA_STATUS='[%f/%t] ' ninja -C build "${targets[@]}" </dev/null |
    sed -u -E '/^ninja: (Entering|no work)|Re-checking globbed/d' >&2 || fail_setup "the build failed"
)
