#include "cli/system.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "pixmoor/error.h"
#include "platform/names.h"
#include "platform/paths.h"
#include "platform/windows/win32.h"

// These need windows.h first.
#include <shellapi.h>
#include <shlwapi.h>
#include <timeapi.h>

namespace pixmoor::cli {
namespace {

namespace fs = std::filesystem;
using platform::handle_of;
using platform::utf16;
using platform::utf8;

/// The console outlives the program, so its settings are put back.
class ConsoleSettings {
 public:
  ConsoleSettings() : has_mode_(GetConsoleMode(handle_of(stderr), &mode_) != 0) {
    SetConsoleOutputCP(CP_UTF8);
    if (has_mode_) SetConsoleMode(handle_of(stderr), mode_ | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
  void restore() const {
    if (code_page_ != 0) SetConsoleOutputCP(code_page_);
    if (has_mode_) SetConsoleMode(handle_of(stderr), mode_);
  }

 private:
  UINT code_page_ = GetConsoleOutputCP();
  DWORD mode_ = 0;
  bool has_mode_;
};

const ConsoleSettings& console() {
  static const ConsoleSettings settings;
  return settings;
}

std::atomic<bool> catches_requests = false;
std::atomic<bool> is_requested = false;

BOOL WINAPI on_console_event(DWORD event) {
  if (!catches_requests || is_requested.exchange(true)) {
    console().restore();
    return FALSE;
  }
  // When the window is closed, the process ends as soon as this returns, or else after five seconds.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

bool has_wildcard(const fs::path& name) { return name.native().find_first_of(L"*?") != std::wstring::npos; }

/// The paths that exist and fit the pattern. As in a Unix shell, a wildcard skips what is hidden.
std::vector<fs::path> matches_of(const fs::path& pattern) {
  const fs::path parent = pattern.parent_path();
  const fs::path name = pattern.filename();
  // The question mark of an extended path is no wildcard.
  if (!has_wildcard(absolute_path(pattern)) || parent == pattern) {
    return pattern.empty() || path_exists(pattern) ? std::vector{pattern} : std::vector<fs::path>();
  }
  std::vector<fs::path> matches;
  for (const fs::path& folder : matches_of(parent)) {
    if (!has_wildcard(name)) {
      if (is_folder(folder) && path_exists(folder / name)) matches.push_back(folder / name);
      continue;
    }
    std::error_code unreadable;
    for (const fs::path& entry : entries_of(folder, unreadable)) {
      if (PathMatchSpecExW(entry.filename().c_str(), name.c_str(), PMSF_NORMAL) == S_OK &&
          (name.native()[0] == L'.' || !platform::is_hidden(entry)))
        matches.push_back(entry);
    }
  }
  std::ranges::sort(matches);
  return matches;
}

/// True if the word's first quote closes and does not open, as when the backslash of "D:\my photos\" has
/// escaped it. No path has a quote.
bool has_stray_quote(const std::string& word) {
  const std::size_t quote = word.find('"');
  return quote != std::string::npos && (quote + 1 == word.size() || word[quote + 1] == ' ');
}

std::vector<std::string> words_of(const std::wstring& line) {
  int count = 0;
  wchar_t** words = CommandLineToArgvW(line.c_str(), &count);
  std::vector<std::string> arguments;
  for (int i = 0; i < count; ++i) arguments.push_back(utf8(words[i]));
  LocalFree(static_cast<void*>(words));
  return arguments;
}

}  // namespace

std::vector<std::string> arguments_of(int /*argc*/, char** /*argv*/) {
  std::wstring line = GetCommandLineW();
  if (std::ranges::any_of(words_of(line), has_stray_quote)) {
    // Doubling the backslash lets the quote end its word.
    line += L' ';
    for (std::size_t at = 0; (at = line.find(L"\\\" ", at + 1)) != std::wstring::npos;) {
      if (line[at - 1] != L'\\') line.insert(at, 1, L'\\');
    }
  }
  return words_of(line);
}

std::vector<std::string> expand_wildcards(const std::vector<std::string>& words) {
  std::vector<std::string> expanded;
  for (const std::string& word : words) {
    // Python has split its command line by itself.
    if (has_stray_quote(word))
      throw InputError(
          word + R"(: a backslash has escaped the closing quote; write "D:\my photos", not "D:\my photos\")");
    if (word == "/?") {
      expanded.emplace_back("--help");
      continue;
    }
    const fs::path pattern = utf16(word);
    const bool is_pattern =
        has_wildcard(pattern) && !word.starts_with('-') && word.find("://") == std::string::npos;
    const std::vector<fs::path> matches = is_pattern ? matches_of(pattern) : std::vector<fs::path>();
    for (const fs::path& match : matches) expanded.push_back(utf8(match.native()));
    if (matches.empty()) expanded.push_back(word);
  }
  return expanded;
}

// Consoles from before Windows 10 cannot erase a line, so they get the plain lines of a log.
bool is_terminal(std::FILE* file) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(file), &mode) != 0 && (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

void prepare_process() {
  console();
  std::atexit([] {
    std::fflush(stdout);
    console().restore();
  });
  SetConsoleCtrlHandler(on_console_event, TRUE);
  // Live video waits for a millisecond at a time. By default a wait takes 16.
  timeBeginPeriod(1);
}

const std::atomic<bool>& catch_stop_requests() {
  catches_requests = true;
  return is_requested;
}

}  // namespace pixmoor::cli
