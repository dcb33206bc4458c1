// The commands, apart from the parsing of their arguments.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pixmoor/stitch.h"

namespace pixmoor::cli {

struct CommonFlags {
  std::string device;
  std::string report;
  std::string trace;
  bool quiet = false;
};

struct StitchFlags {
  std::vector<std::string> inputs;
  std::string output;
  StitchOptions options;
  int quality = 92;
  std::string project;
  std::vector<std::string> saved_projects;
  std::string html;
};

struct MatchFlags {
  std::string first;
  std::string second;
  std::string picture;
  int max_features = 0;
  bool cross_check = false;
};

struct BenchFlags {
  std::string filter;
  std::string data;
  std::string save;
  double seconds = 1;
};

/// Runs a command, under a profiler if --trace was given.
void run_traced(const CommonFlags& common, const std::function<void()>& command);

void run_stitch(const CommonFlags& common, const StitchFlags& flags);
void run_match(const CommonFlags& common, const MatchFlags& flags);
void run_demo(const CommonFlags& common, const std::string& folder);
void run_devices(const CommonFlags& common);
void run_doctor(const CommonFlags& common);
void run_bench(const CommonFlags& common, const BenchFlags& flags);

}  // namespace pixmoor::cli
