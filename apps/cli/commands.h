// The commands and their flags. Their arguments are parsed elsewhere.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/video/network_flags.h"
#include "pixmoor/pixmoor.h"
#include "viewer/viewer.h"

namespace pixmoor::cli {

struct CommonFlags {
  std::string device;
  std::string report;
  std::string trace;
  bool quiet = false;
  bool force = false;
};

struct StitchFlags {
  std::vector<std::string> inputs;
  std::string output;
  StitchOptions options;
  std::optional<ExposureMode> exposure;  ///< If given, it takes the place of a project's.
  int quality = 92;
  std::string project;
  std::vector<std::string> saved_projects;
  std::string html;
  bool pyramid = false;
  std::string layers;
  std::string cube;
  CubeOptions cube_options;
  std::string web;
};

struct MatchFlags {
  std::string first;
  std::string second;
  std::string picture;
  FeatureKind features = FeatureKind::sift;
  int max_features = 0;
  bool cross_check = false;
  double data_range = 0;
};

struct VideoFlags {
  std::vector<std::string> inputs;
  std::string output;
  std::string rig;
  VideoOptions options;
  CalibrationOptions calibration;
  int moments = 6;
  std::vector<double> offsets_ms;
  std::string lenses;
  std::string masks;
  int bit_depth = 0;
  Sync sync = Sync::automatic;
  double start = 0;
  double tolerance_ms = 0;
  std::optional<double> stall_ms;
  double deadline_ms = 0;
  double duration = 0;
  bool realtime = false;
  bool software_decoding = false;
  std::vector<std::string> input_options;
  std::optional<int> audio;
  NetworkFlags network;
  int quality = 20;
};

/// The flags that select a volume and control how it is displayed.
struct VolumeFlags {
  std::string path;
  int series = 0;  ///< Counts from 1. The default, 0, takes the first series.
  std::string time;
  bool show_patient = false;
  std::string units;
  std::string window;
  std::optional<WindowFunction> function;
  DisplayOptions display;
  std::vector<double> gsdf;
  std::string overlay;
  int overlay_series = 0;
  std::string overlay_window;
  std::optional<ColourMap> overlay_map;
  double overlay_opacity = 0.5;
  std::string segments;
  bool no_graphics = false;
  std::string transfer;
};

enum class DicomView : std::uint8_t { slice, axial, coronal, sagittal, oblique, volume, sheet };

struct DicomFlags {
  VolumeFlags volume;
  std::string output;
  std::vector<std::string> points;
  DicomView view = DicomView::slice;
  std::string normal;
  int size = 0;
  double pixel_mm = 0;
  double slab_mm = 0;
  Slab slab = Slab::mip;
  bool mip = false;
  bool flat = false;
  std::vector<std::string> clips;
  std::string radii;
  Roi::Form form = Roi::Form::ellipsoid;
  int bins = 0;
  std::string line;
  bool resample = false;
  int slice = 1;
};

struct ViewFlags {
  VolumeFlags volume;
  std::vector<int> size{1400, 900};
  viewer::PresentMode present_mode = viewer::PresentMode::fifo;
  int offscreen_frames = 0;
  std::string screenshot;
  bool follow = false;
  std::string marks = "pixmoor-marks.json";
};

struct BinarizeFlags {
  std::vector<std::string> inputs;
  std::string output;
  std::string format = "png";
  SauvolaOptions options;
};

struct CompareFlags {
  std::string first;
  std::string second;
  std::string difference;
  double gain = 1;
  double data_range = 0;
  bool align = false;
  DifferenceOptions regions;
};

struct ElastographyFlags {
  std::vector<std::string> frames;
  bool demo = false;
  bool samples_first = false;
  std::string output;
  std::string save;
  ElastographyOptions options;
  float largest_strain = 0;
  int size = 512;
};

struct BenchFlags {
  std::string filter;
  std::string data;
  std::string photos;
  double megapixels = 0;
  std::string save;
  double seconds = 1;
};

/// Runs a command with its Console, and under a profiler if --trace was given. The files registered with
/// claim_outputs() are moved into place only after the command has succeeded.
void run_command(const CommonFlags& common, const std::function<void()>& command);

/// The profiler of --trace while the command runs, or null.
std::shared_ptr<const Profiler> tracing_profiler();

void run_stitch(const CommonFlags& common, const StitchFlags& flags);
void run_match(const CommonFlags& common, const MatchFlags& flags);
void run_video_calibrate(const CommonFlags& common, const VideoFlags& flags);
void run_video_stitch(const CommonFlags& common, const VideoFlags& flags);
void run_dicom_info(const CommonFlags& common, const DicomFlags& flags);
void run_dicom_export(const CommonFlags& common, const DicomFlags& flags);
void run_dicom_convert(const CommonFlags& common, const DicomFlags& flags);
void run_dicom_tags(const CommonFlags& common, const DicomFlags& flags);
void run_dicom_probe(const CommonFlags& common, const DicomFlags& flags);
void run_dicom_measure(const CommonFlags& common, const DicomFlags& flags);
void run_dicom_render(const CommonFlags& common, const DicomFlags& flags);
void run_view(const CommonFlags& common, const ViewFlags& flags);
void run_binarize(const CommonFlags& common, const BinarizeFlags& flags);
void run_compare(const CommonFlags& common, const CompareFlags& flags);
void run_elastography(const CommonFlags& common, const ElastographyFlags& flags);
void run_demo(const CommonFlags& common, const std::string& folder);
void run_devices(const CommonFlags& common);
void run_doctor(const CommonFlags& common);
void run_bench(const CommonFlags& common, const BenchFlags& flags);

}  // namespace pixmoor::cli

namespace pixmoor {
PIXMOOR_NAMES(cli::DicomView, "slice", "axial", "coronal", "sagittal", "oblique", "volume", "sheet");
}
