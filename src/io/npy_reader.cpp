#include "io/npy_reader.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>

#include "runtime/fail.h"
#include "runtime/file.h"

namespace pixmoor {
namespace {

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
    if (error != std::errc() || sizes.size() > 32) fail<InputError>("its shape cannot be read");
    at = end - tuple.data();
  }
  return sizes;
}

template <class T>
void convert_values(std::uint8_t* data, bool is_reversed, std::vector<float>& values) {
  for (float& value : values) {
    if (is_reversed) std::reverse(data, data + sizeof(T));
    T stored;
    std::memcpy(&stored, data, sizeof stored);
    value = static_cast<float>(stored);
    data += sizeof stored;
  }
}

NpyArray parse(Bytes& bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (text.size() < 12 || !text.starts_with("\x93NUMPY")) fail<InputError>("it is not a .npy file");
  const std::size_t length_bytes = bytes[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[8], length_bytes);
  const std::size_t start = 8 + length_bytes + length;
  if (start > bytes.size()) fail<InputError>("it is truncated");
  const std::string_view header = text.substr(8 + length_bytes, length);

  static const std::map<std::string_view, void (*)(std::uint8_t*, bool, std::vector<float>&)> converters{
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
  if (!(count * (converter->first[1] - '0') <= static_cast<double>(bytes.size() - start)))
    fail<InputError>("it is truncated");
  array.values.resize(static_cast<std::size_t>(count));
  converter->second(bytes.data() + start, type[0] == '>', array.values);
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
  Bytes bytes = read_file(path);
  try {
    return parse(bytes);
  } catch (const InputError& error) {
    fail<InputError>("{}: {}", path.string(), error.what());
  }
}

}  // namespace pixmoor
