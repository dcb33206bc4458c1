// The commands, apart from the parsing of their arguments.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pixmoor/stitch.h"
#include "pixmoor/video.h"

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
  FeatureKind features = FeatureKind::sift;
  int max_features = 0;
  bool cross_check = false;
};

struct VideoFlags {
  std::vector<std::string> inputs;
  std::string output;
  std::string rig;
  VideoOptions options;
  CalibrationOptions calibration;
  int moments = 6;
  std::vector<double> offsets_ms;
  double tolerance_ms = 0;
  std::optional<double> stall_ms;
  double deadline_ms = 0;
  double duration = 0;
  bool realtime = false;
  bool software_decoding = false;
  std::vector<std::string> input_options;
  std::optional<int> audio;
  int quality = 20;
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
void run_video_calibrate(const CommonFlags& common, const VideoFlags& flags);
void run_video_stitch(const CommonFlags& common, const VideoFlags& flags);
void run_demo(const CommonFlags& common, const std::string& folder);
void run_devices(const CommonFlags& common);
void run_doctor(const CommonFlags& common);
void run_bench(const CommonFlags& common, const BenchFlags& flags);

}  // namespace pixmoor::cli
