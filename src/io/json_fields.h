// Reading JSON that people may have edited. Errors are InputErrors that give the line and the field.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/fail.h"
#include "pixmoor/names.h"

namespace pixmoor {

struct JsonValue {
  enum class Kind : std::uint8_t { other, truth, number, text, list, object };

  Kind kind = Kind::other;
  int line = 0;
  std::string key{};  ///< The value's key, if it is a member of an object.
  double number = 0;
  std::string text{};
  std::vector<JsonValue> members{};
};

/// Bounds the memory that a file's tree can take.
inline constexpr int max_json_values = 4'000'000;

/// Comments are allowed.
JsonValue parse_json(std::string_view text);

/// A JSON value with its path from the root, such as images[0].seam, for error messages.
class Field {
 public:
  explicit Field(const JsonValue& value, std::string path = {}) : value_(value), path_(std::move(path)) {}

  [[noreturn]] void refuse(std::string_view expected) const;
  int line() const { return value_.line; }

  bool has(const char* key) const { return find(key) != nullptr; }
  Field operator[](const char* key) const;
  std::vector<Field> items(std::size_t most = SIZE_MAX) const;

  bool truth() const;
  double number() const;
  std::uint32_t checksum() const;
  int whole(int least, int most = 1 << 30) const;
  template <std::size_t Count>
  void read(std::array<double, Count>& numbers) const {
    if (value_.members.size() != Count) refuse(fmt::format("a list of {} numbers", Count));
    std::ranges::transform(items(), numbers.begin(), &Field::number);
  }

  const std::string& text() const;
  /// The enumerator that it names. Those before the index `first` are not allowed.
  template <class Enum>
  Enum choice(std::size_t first = 0) const {
    const auto& names = names_of<Enum>;
    const auto found = std::find(names.begin() + first, names.end(), text());
    if (found == names.end())
      refuse(fmt::format("a name such as \"{}\" or \"{}\"", names[first], names.back()));
    return static_cast<Enum>(found - names.begin());
  }
  /// Reads a file's name. JSON strings must be UTF-8, so a name that is not is stored as a list of bytes.
  std::string path() const;

 private:
  const JsonValue* find(const char* key) const;

  const JsonValue& value_;
  std::string path_;
};

}  // namespace pixmoor
