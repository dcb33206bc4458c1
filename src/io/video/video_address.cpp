// Redacts stream addresses. Any part of one may be a secret, so only parts known to be harmless are shown.
#include "pixmoor/video_files.h"
#include "platform/paths.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <vector>

namespace pixmoor {
namespace {

using Text = std::string_view;

constexpr Text separator = "://";
constexpr Text hidden = "...";
constexpr Text digits = "0123456789";
constexpr Text name_letters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_";

Text leading(Text text, Text letters) { return text.substr(0, text.find_first_not_of(letters)); }

Text authority_of(Text rest) { return rest.substr(0, rest.find_first_of("/?#")); }

Text without_user(Text authority) { return authority.substr(authority.rfind('@') + 1); }

Text host_of(Text text) {
  if (!text.starts_with('[')) return leading(text, name_letters);
  const std::size_t end = 1 + leading(text.substr(1), "0123456789abcdefABCDEF:.").size();
  return text.substr(end).starts_with(']') ? text.substr(0, end + 1) : Text();
}

/// The host that the text starts with, and its port if that is a number.
Text host_and_port(Text text) {
  const Text host = host_of(text);
  if (!text.substr(host.size()).starts_with(':')) return host;
  const Text port = leading(text.substr(host.size() + 1), name_letters);
  const bool is_port = !port.empty() && port.size() <= 5 && leading(port, digits) == port;
  return is_port ? text.substr(0, host.size() + 1 + port.size()) : host;
}

/// Whether the text is certainly a host, and so neither a user's name nor a piece of a password.
bool is_surely_a_host(Text host) {
  return host == "localhost" || host.starts_with('[') ||
         (leading(host, "0123456789.") == host && std::ranges::count(host, '.') == 3);
}

/// The host and port of an address without its scheme, or "..." if they cannot be told from credentials.
Text harmless_part(Text rest) {
  const Text authority = authority_of(rest);
  const Text place = without_user(authority);
  // A later @ lies in the path or query, or else ends a password that has a slash in it.
  const bool is_in_doubt =
      rest.find('@', authority.size()) != Text::npos && authority.find_first_of(":@") != Text::npos;
  if (!is_in_doubt && host_and_port(place) == place) return place;
  if (is_surely_a_host(host_of(place))) return host_and_port(place);
  const Text last = without_user(rest);
  return is_surely_a_host(host_of(last)) ? host_and_port(last) : hidden;
}

/// Where an address's scheme ends. Empty for a file.
std::optional<std::size_t> end_of_scheme(const std::string& location) {
  if (location.starts_with("file://")) return std::nullopt;
  if (const std::size_t at = location.find(separator); at != Text::npos) return at + separator.size();
  // An address with a missing or mistyped scheme looks like a file that does not exist, and must be redacted
  // too.
  const Text first = Text(location).substr(0, location.find('/'));
  if (path_exists(first)) return std::nullopt;
  constexpr std::array<Text, 7> schemes{"rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "srt"};
  const Text word = host_of(location);
  const Text marks = leading(Text(location).substr(word.size()), ":/");
  if (std::ranges::count(schemes, word) > 0 && !marks.empty() && marks != "/")
    return word.size() + marks.size();
  // The colon of a drive, as in C:\clips\a@2x.mp4, starts no password.
  const bool has_drive = std::filesystem::path(first).has_root_name();
  const bool has_password = !has_drive && first.find('@', first.find(':')) != Text::npos;
  const bool starts_with_host = !marks.empty() && !word.starts_with('[') && is_surely_a_host(word);
  return has_password || starts_with_host ? std::optional<std::size_t>(0) : std::nullopt;
}

void replace_all(std::string& text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != Text::npos; at += to.size())
    text.replace(at, from.size(), to);
}

}  // namespace

std::string public_name(const std::string& location) {
  const std::optional<std::size_t> start = end_of_scheme(location);
  return start ? location.substr(0, *start).append(harmless_part(Text(location).substr(*start))) : location;
}

std::string without_secrets(std::string message, std::span<const std::string> arguments) {
  std::vector<Text> addresses;  // without their schemes
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    if (argument.starts_with("--") && equals != Text::npos)
      replace_all(message, argument, argument.substr(0, equals + 1).append(hidden));
    if (const std::size_t at = argument.find(separator); at != Text::npos && end_of_scheme(argument)) {
      addresses.push_back(Text(argument).substr(at + separator.size()));
    } else if (const std::string name = public_name(argument); name != argument) {
      replace_all(message, argument, name);
    }
  }
  // A parser may echo only the start of an address, such as up to a comma.
  for (std::size_t at = 0; (at = message.find(separator, at)) != Text::npos;) {
    at += separator.size();
    const Text shown = Text(message).substr(at);
    std::size_t echoed = 0;
    std::size_t named = 0;
    Text replacement;
    for (const Text address : addresses) {
      const Text harmless = harmless_part(address);
      // An address that is already redacted may be followed by punctuation, such as a colon, that also
      // matches the full address. One more character is allowed for that.
      if (shown.starts_with(harmless)) named = std::max(named, harmless.size() + 1);
      const std::size_t length = std::ranges::mismatch(address, shown).in1 - address.begin();
      if (length <= echoed) continue;
      echoed = length;
      replacement = harmless;
    }
    if (echoed > named) message.replace(at, echoed, replacement);
  }
  return message;
}

}  // namespace pixmoor
