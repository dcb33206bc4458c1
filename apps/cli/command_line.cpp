#include "cli/command_line.h"

#include <fmt/format.h>

#include <cstdio>
#include <sstream>

#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/size.h"
#include "cli/system.h"
#include "cli/video/network_options.h"

namespace pixmoor::cli {
namespace {

enum Status : std::uint8_t { done = 0, bad_input = 2, no_answer = 3, no_resources = 4 };

std::array<int, 2> parse_grid(const std::string& text) {
  std::array<int, 2> grid{};
  char times = 0;
  std::istringstream words(text);
  words >> grid[0] >> times >> grid[1];
  if (words.fail() || !(words >> std::ws).eof() || (times != 'x' && times != 'X') ||
      std::min(grid[0], grid[1]) < 1)
    throw InputError(fmt::format("--grid {}: expected the columns and rows, such as 5x4", text));
  return grid;
}

void add_tile_hints(CLI::App& command, StitchOptions& options) {
  command
      .add_option_function<std::string>(
          "--grid", [&options](const std::string& text) { options.grid = parse_grid(text); },
          "For tiles: the size of the scan, such as 5x4; its order is found")
      ->type_name("COLUMNSxROWS");
  command
      .add_option_function<std::string>(
          "--positions", [&options](const std::string& file) { options.positions = file; },
          "For tiles: their rough places, as Fiji's TileConfiguration.txt")
      ->type_name("FILE");
}

std::array<double, 2> parse_fov(const std::string& text) {
  std::array<double, 2> fov{};
  char times = 'x';
  std::istringstream words(text);
  words >> fov[0];
  const bool has_two = !words.eof();
  if (has_two) words >> times >> fov[1];
  if (words.fail() || !words.eof() || (times != 'x' && times != 'X') || fov[0] <= 0 ||
      (has_two && fov[1] <= 0))
    throw InputError(
        fmt::format("--fov {}: expected degrees across, or across and down, such as 90 or 90x60", text));
  return fov;
}

template <class Options>
void add_framing(CLI::App& command, Options& options) {
  command.add_flag("--crop", options.crop, "Keep the largest rectangle that is wholly covered");
  const auto add_angle = [&](const char* flag, std::optional<double>& angle, const char* summary) {
    command.add_option(flag, angle, summary)->check(within(-360, 360))->type_name("DEGREES");
  };
  add_angle("--yaw", options.yaw, "Turn the view to the right");
  add_angle("--pitch", options.pitch, "Turn the view up");
  add_angle("--roll", options.roll, "Turn the view clockwise, and so the picture the other way");
  command
      .add_option_function<std::string>(
          "--fov", [&options](const std::string& text) { options.fov = parse_fov(text); },
          "The field of view in degrees, such as 90 or 90x60 (default: all that is seen)")
      ->type_name("H[xV]");
}

void add_other_outputs(CLI::App& command, StitchFlags& own) {
  command.add_flag("--pyramid", own.pyramid, "Write the .tif in tiles, with reduced levels");
  command
      .add_option("--layers", own.layers, "Write each warped photo and its seam mask, for GIMP or enblend")
      ->type_name("FOLDER");
  command.add_option("--web", own.web, "Write tiles, and a viewer that opens without a server")
      ->type_name("FOLDER");
  CLI::Option* cube =
      command.add_option("--cube", own.cube, "Write the six faces of a cube")->type_name("FOLDER");
  command
      .add_option("--cube-size", own.cube_options.size,
                  "A face's side in pixels (default: the sphere's scale)")
      ->check(at_least(1))
      ->needs(cube);
  command
      .add_option("--cube-format", own.cube_options.format,
                  "Of the faces (default: jpg, or tif for linear light)")
      ->check(CLI::IsMember({"jpg", "png", "tif", "exr"}))
      ->needs(cube);
}

void add_stitch(CLI::App& app, Flags& flags) {
  StitchFlags& own = flags.stitch;
  StitchOptions& options = own.options;
  CLI::App& command = add_command(app, flags, "stitch", "Turn photos into a panorama",
                                  [&flags] { run_stitch(flags.common, flags.stitch); });
  command.add_option(
      "photos", own.inputs,
      "Photos (JPEG, raw, HEIC, TIFF and more), or folders of them, in any order; or one panning video");
  command.add_option("-o,--output", own.output, "The panorama: .jpg, .png, .tif or .exr")->type_name("FILE");
  add_other_outputs(command, own);
  add_choice(command, "--projection", options.projection, "The surface to draw on");
  command.add_flag("--full-sphere", options.full_sphere, "Write the whole 2:1 equirectangular image");
  command.add_option("--width", options.width, "In pixels (default: the photos' scale)")->check(at_least(1));
  add_framing(command, options);
  command.add_flag("--fill", options.fill, "Inpaint what no photo covers");
  command.add_option("--quality", own.quality, "Of a JPEG")->check(CLI::Range(1, 100))->capture_default_str();
  add_choice(command, "--model", options.model, "A camera that turns, or a flat scene");
  add_choice(command, "--lens", options.lens, "The kind of lens");
  add_choice(command, "--features", options.features, "The kind of feature");
  add_choice(command, "--parallax", options.parallax, "Warp the photos to align them along the seams");
  add_choice(command, "--exposure", own.exposure,
             "Vary it where the scene needs that, use one for all, or change no value");
  command.add_flag("--linear", options.rendering.linear,
                   "Keep the scene's linear light, in a float TIFF (an .exr always does)");
  command.add_flag("--keep-location", options.keep_location,
                   "Keep the GPS position, and write the compass heading");
  add_tile_hints(command, options);
  command
      .add_option_function<std::string>(
          "--masks", [&options](const std::string& folder) { options.masks = folder; },
          "Masks named as the photos; black hides")
      ->type_name("FOLDER");
  command
      .add_option_function<std::string>(
          "--max-memory",
          [&options](const std::string& size) {
            options.max_memory_bytes = parse_size("--max-memory", size);
          },
          "Device memory to compose in, such as 2G (default: what is free)")
      ->type_name("SIZE");
  command
      .add_option("--project", own.project,
                  "Take the cameras, exposures and seams from this .json or Hugin .pto")
      ->type_name("FILE");
  command.add_option("--save-project", own.saved_projects, "Write the project as .json, or as a Hugin .pto")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_option("--html", own.html, "Write a page that shows how the photos were joined")
      ->type_name("FILE");
}

void add_match(CLI::App& app, Flags& flags) {
  MatchFlags& own = flags.match;
  CLI::App& command = add_command(app, flags, "match", "Find matching points in two images",
                                  [&flags] { run_match(flags.common, flags.match); });
  command.add_option("first", own.first, "An image file")->required();
  command.add_option("second", own.second, "Another")->required();
  command.add_option("-o,--output", own.picture, "A picture of the matches, .jpg or .png")->type_name("FILE");
  command
      .add_option("--max-features", own.max_features,
                  "Keep only the strongest (default: all of SIFT, 5000 of ORB)")
      ->check(at_least(0));
  command.add_flag("--cross-check", own.cross_check, "Keep only matches that hold both ways");
  add_data_range(command, own.data_range);
  add_choice(command, "--features", own.features, "The kind of feature");
}

// Adds the input options that the commands for calibrating and for stitching video share.
void add_video_inputs(CLI::App& command, VideoFlags& own) {
  command
      .add_option("inputs", own.inputs,
                  "2 to 16 files, pipes, V4L2 devices or addresses such as rtsp://...; or one from a "
                  "360-degree camera")
      ->required();
  add_choice(command, "--sync", own.sync, "What tells which frames belong together, without --offsets-ms");
  command.add_option("--start", own.start, "Skip so many seconds of video")->check(a_time());
  command.add_option("--offsets-ms", own.offsets_ms, "What to add to each input's times, such as 0,-40,12")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(-1e9, 1e9).description(""));
  command
      .add_option("--tolerance-ms", own.tolerance_ms,
                  "How far apart frames of one panorama may be (default: half a frame)")
      ->check(a_time());
  command
      .add_option("--stall-ms", own.stall_ms,
                  "Go on without a source that is silent for so long; 0 never (default: 1000, pipes 3000)")
      ->check(a_time());
  command
      .add_option("--input-option", own.input_options, "For FFmpeg's demuxer, such as video_size=1280x720")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command
      .add_option("--masks", own.masks,
                  "Masks named as the files, or 1, 2, ... for other inputs; black hides")
      ->type_name("FOLDER");
  command.add_flag("--software-decoding", own.software_decoding, "Do not use the card's decoder");
  add_choice(command, "--model", own.calibration.model, "Cameras on one spot, or over a flat scene");
  add_choice(command, "--lens", own.calibration.lens, "The kind of lens");
  command.add_option("--lenses", own.lenses, "Calibrate with the intrinsics of this rig or Hugin .pto")
      ->type_name("FILE");
  add_choice(command, "--features", own.calibration.features, "The kind of feature to calibrate with");
}

void add_video(CLI::App& app, Flags& flags) {
  VideoFlags& own = flags.video;
  CLI::App& video =
      *app.add_subcommand("video", "Stitch the frames of several cameras")->require_subcommand(1);
  add_common(video, flags.common);
  CLI::App& calibrate = add_command(video, flags, "calibrate", "Find how the cameras are fixed to each other",
                                    [&flags] { run_video_calibrate(flags.common, flags.video); });
  calibrate.add_option("-o,--output", own.output, "The rig, as JSON")->required()->type_name("FILE");
  calibrate.add_option("--moments", own.moments, "How many frames of each camera to pool")
      ->check(CLI::Range(1, 16))
      ->capture_default_str();
  add_video_inputs(calibrate, own);

  CLI::App& command = add_command(video, flags, "stitch", "Turn the cameras' frames into a panoramic video",
                                  [&flags] { run_video_stitch(flags.common, flags.video); });
  command
      .add_option("-o,--output", own.output,
                  "Such as .mp4, .mkv or .y4m; - for Y4M on standard output; or an address")
      ->required()
      ->type_name("FILE");
  command
      .add_option("--rig", own.rig,
                  "From video calibrate, or a Hugin .pto (default: calibrate from the inputs)")
      ->type_name("FILE");
  add_choice(command, "--projection", own.options.projection, "The surface to draw on");
  command.add_flag("--full-sphere", own.options.full_sphere, "Write the whole 2:1 equirectangular image");
  command.add_option("--width", own.options.width, "In pixels (default: the cameras' scale)")
      ->check(at_least(1));
  add_framing(command, own.options);
  command.add_flag("--steady", own.options.steady, "Take out the shake of a rig that turns as a whole");
  command
      .add_option("--bit-depth", own.bit_depth,
                  "8 tone-maps HDR (default: 10 for HDR, if the output can hold it)")
      ->check(CLI::IsMember({8, 10}));
  add_choice(command, "--seams", own.options.seams,
             "Seams that move and bend for each frame, or the rig's fixed ones");
  command.add_flag("--track", own.options.track,
                   "Register every frame, for cameras that move against each other");
  command.add_option("--deadline-ms", own.deadline_ms, "Count the frames whose latency is more")
      ->check(a_time());
  command.add_option("--duration", own.duration, "Stop after so many seconds of video")->check(a_time());
  command.add_flag("--realtime", own.realtime, "Play files at their own pace, as live cameras");
  command
      .add_option("--audio", own.audio,
                  "Keep the audio of this input, from 1; 0 for none (default: the first that has any)")
      ->check(at_least(0));
  command.add_option("--crf", own.quality, "The encoder's quality; lower is better")
      ->check(CLI::Range(1, 51))
      ->capture_default_str();
  add_network_options(command, own.network);
  add_video_inputs(command, own);
  command.get_option("--lenses")->excludes("--rig");
}

void add_bench(CLI::App& app, Flags& flags) {
  BenchFlags& own = flags.bench;
  CLI::App& command = add_command(app, flags, "bench", "Time the main operations",
                                  [&flags] { run_bench(flags.common, flags.bench); });
  command.add_option("--filter", own.filter, "Run only the cases whose name has this text");
  command
      .add_option("--data", own.data,
                  "A folder that holds panorama/redrock and dicom/ct-hip (default: generated inputs)")
      ->type_name("FOLDER");
  command.add_option("--photos", own.photos, "Other photos of one panorama, in place of redrock")
      ->type_name("FOLDER");
  command
      .add_option("--megapixels", own.megapixels, "Resize the photos, and the other pictures in proportion")
      ->check(within(0.1, 100));
  command.add_option("--save", own.save, "Write each case's output here")->type_name("FOLDER");
  command.add_option("--seconds", own.seconds, "How long to repeat each case")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
}

int parse_and_run(const std::vector<std::string>& words) {
  Flags flags;
  CLI::App app("Panoramas, image features and DICOM volumes on the GPU", "pixmoor");
  app.allow_windows_style_options(false);  // A path may start with a slash.
  app.set_version_flag("--version", "pixmoor " PIXMOOR_VERSION);
  app.require_subcommand(0, 1);
  add_common(app, flags.common);
  add_stitch(app, flags);
  add_edit(app, flags);
  add_match(app, flags);
  add_video(app, flags);
  add_dicom(app, flags);
  add_view(app, flags);
  add_image_commands(app, flags);
  add_command(app, flags, "demo", "Render views of a made-up scene and stitch them",
              [&] { run_demo(flags.common, flags.demo_folder); })
      .add_option("-o,--output", flags.demo_folder, "Where the views and the panorama go")
      ->type_name("FOLDER")
      ->capture_default_str();
  add_command(app, flags, "devices", "List what can run here, and why the rest cannot",
              [&] { run_devices(flags.common); });
  add_command(app, flags, "doctor", "Check drivers and versions, and test each device",
              [&] { run_doctor(flags.common); });
  add_bench(app, flags);
  if (const std::string first = words.size() > 1 ? words[1] : "";
      first == "--manual" || first == "--complete") {
    first == "--manual" ? print_manual(app) : print_completions(app, {words.begin() + 2, words.end()});
    return done;
  }
  try {
    // CLI11 takes the arguments last first, without the program's name.
    app.parse(std::vector<std::string>(words.rbegin(), words.rend() - 1));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  if (app.get_subcommands().empty()) {
    throw InputError("name a command, such as stitch, video, view or demo; see --help");
  }
  return done;
}

}  // namespace

int run(const std::vector<std::string>& words) {
  prepare_process();
  // Messages are redacted, since any of them may echo an argument such as a camera URL with a password.
  const auto complain = [&](Status status, const char* message) {
    std::fprintf(stderr, "pixmoor: %s\n", with_flags(without_secrets(message, words)).c_str());
    return status;
  };
  try {
    const int status = parse_and_run(expand_wildcards(words));
    require_standard_output_written();
    return status;
  } catch (const InputError& error) {
    return complain(bad_input, error.what());
  } catch (const NoAnswerError& error) {
    return complain(no_answer, error.what());
  } catch (const std::bad_alloc&) {
    return complain(no_resources, "out of host memory");
  } catch (const std::exception& error) {
    return complain(no_resources, error.what());
  }
}

}  // namespace pixmoor::cli
