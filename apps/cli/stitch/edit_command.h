#pragma once

#include "cli/commands.h"

namespace pixmoor::cli {

struct EditFlags {
  std::vector<std::string> inputs;
  std::string project;
  std::string output;
  StitchOptions options;
  int panorama = 1;
  std::vector<int> size{1400, 900};
  int offscreen_frames = 0;
  std::string screenshot;
};

void run_edit(const CommonFlags& common, const EditFlags& flags);

}  // namespace pixmoor::cli
