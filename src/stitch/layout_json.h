// What the files of projects and of rigs share. Errors are InputErrors that give the line or the field.
#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "pixmoor/project.h"
#include "runtime/fail.h"

namespace pixmoor {

using Json = nlohmann::ordered_json;

/// A value, with the way to it for messages.
class Field {
 public:
  Field(const Json& value, std::string path) : value_(value), path_(std::move(path)) {}

  [[noreturn]] void refuse(std::string_view expected) const {
    fail<InputError>("{} must be {}", path_.empty() ? "the file" : path_, expected);
  }

  bool has(const char* key) const { return value_.contains(key); }
  Field operator[](const char* key) const {
    if (!value_.is_object()) refuse("an object");
    const std::string path = path_ + (path_.empty() ? "" : ".") + key;
    if (!has(key)) fail<InputError>("{} is missing", path);
    return {value_[key], path};
  }

  std::vector<Field> items() const {
    if (!value_.is_array()) refuse("a list");
    std::vector<Field> all;
    for (const Json& item : value_) all.emplace_back(item, fmt::format("{}[{}]", path_, all.size()));
    return all;
  }

  double number() const {
    if (!value_.is_number()) refuse("a number");
    return value_.get<double>();
  }
  int whole(int least, int most = 1 << 30) const {
    const double value = number();
    if (value != std::floor(value) || value < least || value > most)
      refuse(fmt::format("a whole number from {} to {}", least, most));
    return static_cast<int>(value);
  }
  template <std::size_t Count>
  void read(std::array<double, Count>& numbers) const {
    const std::vector<Field> all = items();
    if (all.size() != Count) refuse(fmt::format("a list of {} numbers", Count));
    std::ranges::transform(all, numbers.begin(), &Field::number);
  }

  std::string text() const {
    if (!value_.is_string()) refuse("text");
    return value_.get<std::string>();
  }
  template <class Enum, std::size_t Count>
  Enum choice(const std::array<std::string_view, Count>& names, std::size_t first) const {
    const auto found = std::find(names.begin() + first, names.end(), text());
    if (found == names.end())
      refuse(fmt::format("a name such as \"{}\" or \"{}\"", names[first], names.back()));
    return static_cast<Enum>(found - names.begin());
  }

  /// A file's name need not be UTF-8, as JSON's text must; then it is a list of bytes.
  std::string path() const {
    if (!value_.is_array()) return text();
    std::string bytes;
    for (const Field& byte : items()) bytes += static_cast<char>(byte.whole(1, 255));
    return bytes;
  }

 private:
  const Json& value_;
  std::string path_;
};

/// Parses a file whose "format" is "pixmoor-`kind`", of up to that version. `remedy` tells how to make one.
Json parse_document(std::string_view text, std::string_view kind, int version, std::string_view remedy);
std::string document_text(const Json& json);

Json path_json(const std::string& path);

/// `indices` gathers those of the photos, which must all differ.
Layout parse_layout(const Field& field, std::set<int>& indices);
Json layout_json(const Layout& layout);

}  // namespace pixmoor
