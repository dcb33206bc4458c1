#pragma once

#include <string>
#include <vector>

namespace pixmoor::cli {

struct NetworkFlags {
  std::string model;
  std::string output;
  std::string provider = "auto";
  std::vector<int> size;
  std::vector<float> mean;
  std::vector<float> deviation;
  bool bgr = false;
  bool every_frame = false;
};

}  // namespace pixmoor::cli
