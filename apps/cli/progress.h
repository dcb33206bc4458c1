#pragma once

#include <string>
#include <string_view>

namespace pixmoor::cli {

/// Progress on stderr: a bar on a terminal, which it wipes when it ends, and otherwise a line for each stage.
class Progress {
 public:
  explicit Progress(bool quiet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(std::string_view stage, double done);
  void clear();

 private:
  bool quiet_;
  bool on_terminal_;
  std::string stage_;
};

}  // namespace pixmoor::cli
