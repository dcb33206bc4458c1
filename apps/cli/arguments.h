// What the commands' argument parsers share.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <limits>

#include "cli/commands.h"
#include "cli/stitch/edit_command.h"

namespace pixmoor::cli {

struct Flags {
  CommonFlags common;
  StitchFlags stitch;
  EditFlags edit;
  MatchFlags match;
  VideoFlags video;
  DicomFlags dicom;
  ViewFlags view;
  BinarizeFlags binarize;
  CompareFlags compare;
  ElastographyFlags elastography;
  BenchFlags bench;
  std::string demo_folder = "pixmoor-demo";
};

inline CLI::Validator at_least(int least) {
  return CLI::Range(least, std::numeric_limits<int>::max()).description("");
}

/// Checks that a value is in [low, high]. Unlike CLI::Range, it also rejects NaN.
inline CLI::Validator within(double low, double high) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool fits = CLI::detail::lexical_cast(text, value) && value >= low && value <= high;
            return fits ? std::string() : fmt::format("{} is not a number from {} to {}", text, low, high);
          },
          ""};
}

inline CLI::Validator a_time() { return CLI::Range(0.0, 1e9).description(""); }

// Adds the global flags. Each command gets them too, so that they work before or after its name and appear in
// its help.
inline void add_common(CLI::App& app, CommonFlags& flags) {
  app.add_option(
      "--device", flags.device,
      "auto, cuda, vulkan, opencl or cpu, with an optional :N (default: $PIXMOOR_DEVICE, else auto)");
  app.add_option("--report", flags.report,
                 "Write the result, timings and transfers as JSON; - for standard output")
      ->type_name("FILE");
  app.add_option("--trace", flags.trace, "Write the times of stages and kernels, for Perfetto")
      ->type_name("FILE");
  app.add_flag_callback("-q,--quiet", [&flags] { flags.quiet = true; }, "Show no progress");
  app.add_flag_callback(
      "--force", [&flags] { flags.force = true; },
      "Replace even a read-only file, or a photo or video that pixmoor did not write");
}

inline void add_data_range(CLI::App& command, double& value) {
  command.add_option("--data-range", value, "The value of white, such as 4095 (default: the range in use)")
      ->check(within(1, 65535));
}

inline CLI::App& add_command(CLI::App& app, Flags& flags, const char* name, const char* summary,
                             std::function<void()> run) {
  CLI::App& command = *app.add_subcommand(name, summary);
  add_common(command, flags.common);
  command.callback([&flags, run = std::move(run)] { run_command(flags.common, run); });
  return command;
}

/// An option whose value is one of the names of an enumeration.
template <class Target>
void add_choice(CLI::App& command, const char* flag, Target& value, const char* summary) {
  using Enum = typename decltype(std::optional(value))::value_type;
  static constexpr auto names = names_of<Enum>;
  const auto set = [&value](const std::string& name) {
    value = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  };
  command.add_option_function<std::string>(flag, set, summary)
      ->check(CLI::IsMember(std::vector<std::string>(names.begin(), names.end())));
}

/// Returns the option --offscreen.
inline CLI::Option* add_window_flags(CLI::App& command, std::vector<int>& size, int& offscreen_frames,
                                     std::string& screenshot) {
  command.add_option("--size", size, "Of the window (default: 1400x900)")
      ->delimiter('x')
      ->expected(2)
      ->allow_extra_args(false)
      ->check(CLI::Range(64, 4096).description(""))
      ->type_name("WxH");
  command.add_option("--screenshot", screenshot, "Write the last frame")->type_name("FILE");
  return command.add_option("--offscreen", offscreen_frames, "Open no window; draw and time so many frames")
      ->check(at_least(1))
      ->type_name("FRAMES");
}

void add_edit(CLI::App& app, Flags& flags);
void add_dicom(CLI::App& app, Flags& flags);
void add_view(CLI::App& app, Flags& flags);
void add_image_commands(CLI::App& app, Flags& flags);

void print_manual(const CLI::App& app);
/// Prints the shell completions of the last word, one per line. No output asks the shell to complete file
/// names.
void print_completions(const CLI::App& app, const std::vector<std::string>& words);

}  // namespace pixmoor::cli
