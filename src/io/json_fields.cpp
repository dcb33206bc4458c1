#include "io/json_fields.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

namespace pixmoor {
namespace {

using Kind = JsonValue::Kind;

constexpr std::size_t max_depth = 16;

/// nlohmann's parser does not report line numbers, so the iterator that feeds it counts them.
struct LineCount {
  int next = 1;
  int of_last_token = 1;
};

struct CountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  char operator*() const { return *at; }
  bool operator==(const CountingIterator&) const = default;
  CountingIterator& operator++() {
    if (*at == '\n') ++lines->next;
    if (static_cast<unsigned char>(*at) > ' ') lines->of_last_token = lines->next;
    ++at;
    return *this;
  }

  const char* at;
  LineCount* lines;
};

/// Builds a JsonValue from the parser's events. nlohmann's own tree has no line numbers, and takes quadratic
/// time for an object with many keys.
class TreeBuilder final : public nlohmann::json::json_sax_t {
 public:
  bool null() override { return add({}); }
  bool boolean(bool value) override { return add({.kind = Kind::truth, .number = value ? 1.0 : 0.0}); }
  bool binary(binary_t& /*value*/) override { return add({}); }
  bool number_integer(std::int64_t value) override { return add_number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) override { return add_number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) override { return add_number(value); }
  bool string(std::string& value) override { return add({.kind = Kind::text, .text = value}); }
  bool key(std::string& value) override {
    key_ = value;
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::list); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    std::string_view cause = error.what();
    // The message's "last read" part is cut off, since it can be the whole rest of the file, and may be
    // binary.
    cause = cause.substr(0, cause.find("; last read")).substr(0, 300);
    const std::size_t start = cause.find(" - ");
    fail<InputError>("line {}: it is not valid JSON:{}", lines.of_last_token,
                     cause.substr(start != std::string_view::npos ? start + 2 : cause.find(']') + 1));
  }

  LineCount lines;
  JsonValue top;

 private:
  bool add(JsonValue value) {
    if (++count_ > max_json_values)
      fail<InputError>("it has more than {} values, which is the limit", max_json_values);
    value.line = lines.of_last_token;
    value.key = std::exchange(key_, {});
    open_.back()->members.push_back(std::move(value));
    return true;
  }
  bool add_number(double value) { return add({.kind = Kind::number, .number = value}); }
  bool open(Kind kind) {
    if (open_.size() > max_depth)
      fail<InputError>("line {}: it is nested more than {} deep, which is the limit", lines.next, max_depth);
    add({kind});
    open_.push_back(&open_.back()->members.back());
    return true;
  }

  std::vector<JsonValue*> open_{&top};
  std::string key_;
  int count_ = 0;
};

}  // namespace

JsonValue parse_json(std::string_view text) {
  TreeBuilder tree;
  nlohmann::json::sax_parse(CountingIterator{std::to_address(text.begin()), &tree.lines},
                            CountingIterator{std::to_address(text.end()), &tree.lines}, &tree,
                            nlohmann::json::input_format_t::json, true, true);
  return std::move(tree.top.members.at(0));
}

void Field::refuse(std::string_view expected) const {
  fail<InputError>("line {}: {} must be {}", line(), path_.empty() ? "the file" : path_, expected);
}

const JsonValue* Field::find(const char* key) const {
  const auto last = std::find_if(value_.members.rbegin(), value_.members.rend(),
                                 [&](const JsonValue& member) { return member.key == key; });
  return last != value_.members.rend() ? &*last : nullptr;
}

Field Field::operator[](const char* key) const {
  if (value_.kind != Kind::object) refuse("an object");
  std::string path = path_ + (path_.empty() ? "" : ".") + key;
  const JsonValue* member = find(key);
  if (member == nullptr) fail<InputError>("line {}: {} is missing", line(), path);
  return Field(*member, std::move(path));
}

std::vector<Field> Field::items(std::size_t most) const {
  if (value_.kind != Kind::list) refuse("a list");
  if (value_.members.size() > most) refuse(fmt::format("a list of at most {}, which is the limit", most));
  std::vector<Field> all;
  all.reserve(value_.members.size());
  for (const JsonValue& item : value_.members)
    all.emplace_back(item, fmt::format("{}[{}]", path_, all.size()));
  return all;
}

bool Field::truth() const {
  if (value_.kind != Kind::truth) refuse("true or false");
  return value_.number != 0;
}

double Field::number() const {
  if (value_.kind != Kind::number) refuse("a number");
  return value_.number;
}

std::uint32_t Field::checksum() const {
  const double value = number();
  if (value < 0 || value > UINT32_MAX || value != std::floor(value)) refuse("a whole number of 32 bits");
  return static_cast<std::uint32_t>(value);
}

int Field::whole(int least, int most) const {
  const double value = number();
  if (value != std::floor(value) || value < least || value > most)
    refuse(fmt::format("a whole number from {} to {}", least, most));
  return static_cast<int>(value);
}

const std::string& Field::text() const {
  if (value_.kind != Kind::text || value_.text.find('\0') != std::string::npos) refuse("text");
  return value_.text;
}

std::string Field::path() const {
  if (value_.kind != Kind::list) return text();
  std::string bytes;
  for (const Field& byte : items()) bytes += static_cast<char>(byte.whole(1, 255));
  return bytes;
}

}  // namespace pixmoor
