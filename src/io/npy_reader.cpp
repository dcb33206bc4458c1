#include "pixmoor/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "base/fail.h"
#include "base/file.h"
#include "io/video/byte_input.h"

namespace pixmoor {
namespace {

constexpr std::size_t max_axes = 32;
constexpr std::size_t max_header_bytes = 1 << 16;

Bytes take(ByteInput& input, std::size_t count) {
  Bytes bytes(count);
  if (input.read(bytes) < count) fail<InputError>("it is truncated");
  return bytes;
}

std::string read_header(ByteInput& input) {
  if (input.peek(6) != "\x93NUMPY") fail<InputError>("it is not a .npy file");
  const int version = take(input, 8)[6];
  const Bytes stated = take(input, version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, stated.data(), stated.size());
  if (length > max_header_bytes) fail<InputError>("its header is longer than {} bytes", max_header_bytes);
  const Bytes header = take(input, length);
  return {header.begin(), header.end()};
}

/// What follows a key of the header's dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t at =
      header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
  if (at == std::string_view::npos) fail<InputError>("its header has no {}", key);
  return header.substr(at);
}

std::vector<std::size_t> sizes_of(std::string_view tuple) {
  tuple = tuple.substr(0, tuple.find(')'));
  std::vector<std::size_t> sizes;
  for (std::size_t at = 0; (at = tuple.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    const auto [end, error] = std::from_chars(&tuple[at], tuple.data() + tuple.size(), sizes.emplace_back());
    if (error != std::errc()) fail<InputError>("its shape cannot be read");
    if (sizes.size() > max_axes) fail<InputError>("it has more than {} axes", max_axes);
    at = end - tuple.data();
  }
  return sizes;
}

template <class T>
void convert_values(std::uint8_t* data, bool is_reversed, std::span<float> values) {
  for (float& value : values) {
    if (is_reversed) std::reverse(data, data + sizeof(T));
    T stored;
    std::memcpy(&stored, data, sizeof stored);
    value = static_cast<float>(stored);
    data += sizeof stored;
  }
}

NpyArray parse(ByteInput& input) {
  const std::string header = read_header(input);
  static const std::map<std::string_view, void (*)(std::uint8_t*, bool, std::span<float>)> converters{
      {"i1", convert_values<std::int8_t>},  {"u1", convert_values<std::uint8_t>},
      {"i2", convert_values<std::int16_t>}, {"u2", convert_values<std::uint16_t>},
      {"i4", convert_values<std::int32_t>}, {"u4", convert_values<std::uint32_t>},
      {"i8", convert_values<std::int64_t>}, {"f4", convert_values<float>},
      {"f8", convert_values<double>}};
  const std::string_view type = value_of(header, "descr");
  const auto converter = converters.find(type.substr(1, type.find_first_of("'\"") - 1));
  if (converter == converters.end()) fail<InputError>("its values are not real integers, floats or doubles");
  NpyArray array{sizes_of(value_of(header, "shape")), {}};
  double count = 1;
  for (const std::size_t size : array.sizes) count *= static_cast<double>(size);
  if (!(count <= INT32_MAX)) fail<InputError>("it is too large: the limit is {} values", INT32_MAX);
  // The values are read in pieces, so that a header with a false shape cannot cause a huge allocation.
  for (auto left = static_cast<std::size_t>(count); left > 0;) {
    const std::size_t piece = std::min<std::size_t>(left, 1 << 18);
    Bytes bytes = take(input, piece * (converter->first[1] - '0'));
    array.values.resize(array.values.size() + piece);
    converter->second(bytes.data(), type[0] == '>', std::span(array.values).last(piece));
    left -= piece;
  }
  if (!value_of(header, "fortran_order").starts_with("True")) return array;
  std::ranges::reverse(array.sizes);
  return transposed(array);
}

}  // namespace

NpyArray transposed(const NpyArray& array) {
  NpyArray result{{array.sizes.rbegin(), array.sizes.rend()}, std::vector<float>(array.values.size())};
  for (std::size_t from = 0; from < array.values.size(); ++from) {
    std::size_t to = 0;
    for (std::size_t rest = from; const std::size_t size : result.sizes) {
      to = to * size + rest % size;
      rest /= size;
    }
    result.values[to] = array.values[from];
  }
  return result;
}

NpyArray read_npy(const std::filesystem::path& path) {
  ByteInput input(path.string(), [] { return false; });
  try {
    return parse(input);
  } catch (const InputError& error) {
    fail<InputError>("{}: {}", path.string(), error.what());
  }
}

}  // namespace pixmoor
