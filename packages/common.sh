# What the packages' scripts share. Each takes the folder to write to, by default dist.

root=$(dirname "$(dirname "$(realpath "$0")")")
source "$root/tools/setup.sh"
output=$(realpath -m "${1:-$root/dist}")
version=$(sed -nE 's/^project\(pixmoor VERSION ([^ ]+).*/\1/p' "$root/CMakeLists.txt")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
install_missing "${build_packages[@]}" "${packing_packages[@]}"
fetch_libheif
fetch_onnxruntime_headers || echo "pixmoor: without ONNX Runtime's headers, the package cannot run networks" >&2
use_build_caches
mkdir -p "$output"

# Builds the `package` preset, unless $PIXMOOR_BUILD_DIR names a build to take as it is.
build_for_packages() {
  built=${PIXMOOR_BUILD_DIR:-$root/build-package}
  [[ -n ${PIXMOOR_BUILD_DIR:-} ]] || (cd "$root" && cmake --preset package && cmake --build --preset package) >&2
}

replace_jbig() {
  mkdir "$work/jbig"
  cc -shared -fPIC -Wl,-soname,libjbig.so.0 -o "$work/jbig/libjbig.so.0" "$root/packages/no_jbig.c"
  export LD_LIBRARY_PATH=$work/jbig
}

# The libraries that these files need, but for those that every Linux has. The system's libheif links GPL
# encoders, so only that of fetch_libheif is ever bundled, and it lies among the modules already.
libraries_of() {
  LD_LIBRARY_PATH=$cache/libheif${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ldd "$@" |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|heif)\.so/ { print $3 }' | sort -u
}

# copy_licences FOLDER FILE...: of the libraries that are bundled with these files, and of those compiled in.
copy_licences() {
  local library package packages=(libeigen3-dev libcli11-dev nlohmann-json3-dev libimgui-dev libstb-dev)
  for library in $(libraries_of "${@:2}" | grep -v "^$work"); do
    packages+=("$(dpkg-query -S "*/${library##*/}" | sed -n '1s/:.*//p')")
  done
  for package in "${packages[@]}"; do install -D -m 644 "/usr/share/doc/$package/copyright" "$1/$package.txt"; done
  [[ ! -d $cache/libheif ]] || cp "$cache/libheif/copyright" "$1/libheif1.txt"
  # LGPL 3, and the licence of OpenMP's runtime, are additions to GPL 3.
  for library in Apache-2.0 GPL-3 LGPL-2.1 LGPL-3 MPL-2.0; do cp "/usr/share/common-licenses/$library" "$1"; done
}

# bundled_modules FOLDER: those that get their libraries bundled.
bundled_modules() {
  find "$1" -regextype posix-extended -regex '.*/((dicom|exr|raw|webp)-.*\.so|libheif.*\.so(\.1)?)'
}

# Shows the package only once it is whole.
publish() {
  cp "$1" "$output/.partial"
  mv "$output/.partial" "$output/${1##*/}"
  echo "$output/${1##*/}"
}
