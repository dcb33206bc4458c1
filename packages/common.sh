# What the packages' scripts share. Each takes the folder to write to, by default dist.

root=$(dirname "$(dirname "$(realpath "$0")")")
source "$root/tools/setup.sh"
output=$(realpath -m "${1:-$root/dist}")
version=$(sed -nE 's/^project\(pixmoor VERSION ([^ ]+).*/\1/p' "$root/CMakeLists.txt")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
install_missing "${tool_packages[@]}" "${packing_packages[@]}"
fetch_onnxruntime_headers || echo "pixmoor: without ONNX Runtime's headers, the package cannot run networks" >&2
use_build_caches
mkdir -p "$output"

# install_components FOLDER COMPONENT...: of the build in $built.
install_components() {
  local component
  for component in "${@:2}"; do cmake --install "$built" --strip --component "$component" --prefix "$1" >/dev/null; done
}

# Shows the package only once it is whole.
publish() {
  cp "$1" "$output/.partial"
  mv "$output/.partial" "$output/${1##*/}"
  echo "$output/${1##*/}"
}
