#include "cli/arguments.h"

namespace pixmoor::cli {
namespace {

template <class T>
CLI::Option* add_number(CLI::App& command, const char* flag, T& value, double low, double high,
                        const char* summary) {
  return command.add_option(flag, value, summary)->check(within(low, high))->capture_default_str();
}

void add_binarize(CLI::App& app, Flags& flags) {
  BinarizeFlags& own = flags.binarize;
  CLI::App& command =
      add_command(app, flags, "binarize", "Turn scans into black and white, by Sauvola's method",
                  [&flags] { run_binarize(flags.common, flags.binarize); });
  command.add_option("scans", own.inputs, "Image files, or folders of them")->required();
  command.add_option("-o,--output", own.output, "A .png or .tif; for several scans, a folder")
      ->required()
      ->type_name("PATH");
  command.add_option("--format", own.format, "Of the files in that folder")
      ->check(CLI::IsMember({"png", "tif", "tiff"}))
      ->capture_default_str();
  add_number(command, "--radius", own.options.radius, 1, 2047, "Of the window, in pixels");
  add_number(command, "--k", own.options.k, -10, 10, "More gives less ink");
  add_number(command, "--gamma", own.options.gamma, 0.1, 10, "More than 1 brightens the scan first");
  add_number(command, "--offset", own.options.offset, -255, 255,
             "Levels added to the threshold; more gives more ink");
  add_data_range(command, own.options.data_range);
}

void add_compare(CLI::App& app, Flags& flags) {
  CompareFlags& own = flags.compare;
  CLI::App& command = add_command(app, flags, "compare", "Say how alike two images are",
                                  [&flags] { run_compare(flags.common, flags.compare); });
  command.add_option("first", own.first, "An image file")->required();
  command.add_option("second", own.second, "Another")->required();
  command.add_option("-o,--output", own.difference, "A picture of their difference")->type_name("FILE");
  add_number(command, "--gain", own.gain, 0, 65535, "By which that is brightened");
  CLI::Option* align = command.add_flag("--align", own.align,
                                        "Register the second on the first, and list the regions that differ");
  DifferenceOptions& regions = own.regions;
  add_number(command, "--max-degrees", regions.max_degrees, 0, 180, "The largest turn that is tried")
      ->needs(align);
  add_number(command, "--threshold", regions.threshold, 0, 1, "The least difference, as a share of white")
      ->needs(align);
  add_number(command, "--tolerance", regions.tolerance, 0, 100, "Pixels by which an edge may be out of place")
      ->needs(align);
  add_number(command, "--least-area", regions.least_area, 0, 1e9, "Of a region, in pixels")->needs(align);
  add_data_range(command, own.data_range);
}

void add_elastography(CLI::App& app, Flags& flags) {
  ElastographyFlags& own = flags.elastography;
  ElastographyOptions& options = own.options;
  CLI::App& command = add_command(app, flags, "elastography",
                                  "Find strain in ultrasound RF frames (checked on simulation only)",
                                  [&flags] { run_elastography(flags.common, flags.elastography); });
  CLI::Option* frames = command
                            .add_option("frames", own.frames,
                                        "Before and after compression: .npy of [channels x] lines x samples")
                            ->expected(2);
  command.add_flag("--demo", own.demo, "Simulate a phantom with a stiff inclusion instead")->excludes(frames);
  command.add_flag("--samples-first", own.samples_first, "The frames are samples x lines [x channels]");
  command.add_option("-o,--output", own.output, "The picture (default: elastography.png)")->type_name("FILE");
  command.add_option("--save", own.save, "Write the arrays here, as .npy")->type_name("FOLDER");
  add_number(command, "--window", options.window, 8, 1024, "Samples that are correlated");
  add_number(command, "--step", options.step, 1, 1024, "Samples from one window to the next");
  add_number(command, "--search", options.search, 1, 127, "The largest displacement at the top, in samples");
  add_number(command, "--strain-window", options.strain_window, 2, 1 << 19,
             "Samples over which the slope is fitted");
  add_number(command, "--least-correlation", options.least_correlation, -1, 1, "Below it there is no colour");
  add_number(command, "--dynamic-range", options.dynamic_range_db, 1, 200,
             "Of the B-mode picture, in decibels");
  command.add_option("--largest-strain", own.largest_strain, "That is red (default: 1.5 times the median)")
      ->check(within(1e-6, 1));
  add_number(command, "--size", own.size, 1, 4096, "The side of each channel's picture");
}

}  // namespace

void add_image_commands(CLI::App& app, Flags& flags) {
  add_binarize(app, flags);
  add_compare(app, flags);
  add_elastography(app, flags);
}

}  // namespace pixmoor::cli
