#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <limits>

#include "commands.h"
#include "pixmoor/error.h"
#include "size.h"
#include "stitch/layout.h"

namespace pixmoor::cli {
namespace {

enum Status : std::uint8_t { done = 0, bad_input = 2, no_answer = 3, no_resources = 4 };

struct Flags {
  CommonFlags common;
  StitchFlags stitch;
  MatchFlags match;
  BenchFlags bench;
  std::string demo_folder = "pixmoor-demo";

  std::string features = "sift";
};

CLI::Validator at_least(int least) {
  return CLI::Range(least, std::numeric_limits<int>::max()).description("");
}

// Commands take these too, so they work before and after a command's name, and show in each one's help.
void add_common(CLI::App& app, CommonFlags& flags) {
  app.add_option(
      "--device", flags.device,
      "auto, cuda, vulkan, opencl or cpu, with an optional :N (default: $PIXMOOR_DEVICE, else auto)");
  app.add_option("--report", flags.report, "Write the result, timings and transfers as JSON")
      ->type_name("FILE");
  app.add_option("--trace", flags.trace, "Write the times of stages and kernels, for Perfetto")
      ->type_name("FILE");
  app.add_flag_callback("-q,--quiet", [&flags] { flags.quiet = true; }, "Show no progress");
}

CLI::App& add_command(CLI::App& app, Flags& flags, const char* name, const char* summary,
                      std::function<void()> run) {
  CLI::App& command = *app.add_subcommand(name, summary);
  add_common(command, flags.common);
  command.callback([&flags, run = std::move(run)] { run_traced(flags.common, run); });
  return command;
}

void add_features(CLI::App& command, Flags& flags) {
  command.add_option("--features", flags.features, "The kind of feature")->check(CLI::IsMember({"sift"}));
}

/// An option whose value is one of the names of an enumeration.
template <class Enum, std::size_t Count>
void add_choice(CLI::App& command, const char* flag, Enum& value,
                const std::array<std::string_view, Count>& names, const char* summary) {
  const auto set = [&value, &names](const std::string& name) {
    value = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  };
  command.add_option_function<std::string>(flag, set, summary)
      ->check(CLI::IsMember(std::vector<std::string>(names.begin(), names.end())));
}

void add_stitch(CLI::App& app, Flags& flags) {
  StitchFlags& own = flags.stitch;
  StitchOptions& options = own.options;
  CLI::App& command = add_command(app, flags, "stitch", "Turn photos into a panorama",
                                  [&flags] { run_stitch(flags.common, flags.stitch); });
  command.add_option("photos", own.inputs, "JPEG, PNG, TIFF or HEIC files, or folders of them, in any order");
  command.add_option("-o,--output", own.output, "The panorama: .jpg, .png or .tif")
      ->required()
      ->type_name("FILE");
  add_choice(command, "--projection", options.projection, projection_names, "The surface to draw on");
  command.add_flag("--full-sphere", options.full_sphere, "Write the whole 2:1 equirectangular image");
  command.add_option("--width", options.width, "In pixels (default: the photos' scale)")->check(at_least(1));
  command.add_flag("--crop", options.crop, "Keep the largest rectangle that is wholly covered");
  command.add_option("--quality", own.quality, "Of a JPEG")->check(CLI::Range(1, 100))->capture_default_str();
  add_choice(command, "--model", options.model, model_names, "A camera that turns, or a flat scene");
  add_choice(command, "--lens", options.lens, lens_names, "The kind of lens");
  add_features(command, flags);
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
  command.add_option("--project", own.project, "Take the cameras from this .json or Hugin .pto")
      ->type_name("FILE");
  command.add_option("--save-project", own.saved_projects, "Write the cameras as .json, or as a Hugin .pto")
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
  command.add_option("--max-features", own.max_features, "Keep only the strongest (default: all)")
      ->check(at_least(0));
  command.add_flag("--cross-check", own.cross_check, "Keep only matches that hold both ways");
  add_features(command, flags);
}

void add_bench(CLI::App& app, Flags& flags) {
  BenchFlags& own = flags.bench;
  CLI::App& command = add_command(app, flags, "bench", "Time the main operations",
                                  [&flags] { run_bench(flags.common, flags.bench); });
  command.add_option("--filter", own.filter, "Run only the cases whose name has this text");
  command.add_option("--data", own.data, "A folder that holds panorama/redrock (default: generated images)")
      ->type_name("FOLDER");
  command.add_option("--save", own.save, "Write each case's output here")->type_name("FOLDER");
  command.add_option("--seconds", own.seconds, "How long to repeat each case")
      ->check(CLI::Range(0.0, 3600.0))
      ->capture_default_str();
}

int complain(Status status, const char* message) {
  std::fprintf(stderr, "pixmoor: %s\n", message);
  return status;
}

int parse_and_run(int argc, char** argv) {
  Flags flags;
  CLI::App app("Panoramas and image features on the GPU", "pixmoor");
  app.set_version_flag("--version", "pixmoor " PIXMOOR_VERSION);
  app.require_subcommand(0, 1);
  add_common(app, flags.common);
  add_stitch(app, flags);
  add_match(app, flags);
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
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  if (app.get_subcommands().empty()) {
    throw InputError("name a command: stitch, match, demo, devices, doctor or bench; see --help");
  }
  return done;
}

}  // namespace
}  // namespace pixmoor::cli

int main(int argc, char** argv) {
  using namespace pixmoor::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file size is an error that we can clean up after
  try {
    return parse_and_run(argc, argv);
  } catch (const pixmoor::InputError& error) {
    return complain(bad_input, error.what());
  } catch (const pixmoor::NoAnswerError& error) {
    return complain(no_answer, error.what());
  } catch (const std::bad_alloc&) {
    return complain(no_resources, "out of host memory");
  } catch (const std::exception& error) {
    return complain(no_resources, error.what());
  }
}
