#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/arguments.h"

namespace pixmoor::cli {
namespace {

void add_source(CLI::App& command, VolumeFlags& own) {
  command.add_option("path", own.path, "A DICOM file, a folder or zip of them, or a NIfTI or NRRD file")
      ->required();
  command.add_option("--series", own.series, "Which one, as dicom info numbers them (default: 1)")
      ->check(at_least(1));
  command.add_flag("--show-patient", own.show_patient, "Show the patient's name and ID");
}

void add_units(CLI::App& command, VolumeFlags& own) {
  command.add_option("--units", own.units, "For PET: suv gives uptake by body weight")
      ->check(CLI::IsMember({"suv"}));
}

CLI::Option* add_segments(CLI::App& command, VolumeFlags& own, const char* summary) {
  return command.add_option("--segments", own.segments, summary)->type_name("PATH");
}

void add_display(CLI::App& command, VolumeFlags& own) {
  add_units(command, own);
  command
      .add_option("--window", own.window,
                  fmt::format("C,W, or auto, {} (default: the file's)", fmt::join(window_presets, ", ")))
      ->type_name("C,W");
  add_choice(command, "--window-function", own.function, "(default: the file's, else linear)");
  command.add_flag("--invert", own.display.invert, "Swap black and white");
  command.add_flag("--nearest", own.display.nearest, "Do not interpolate");
  command.add_option("--gamma", own.display.gamma, "More than 1 brightens")->check(within(0.1, 10));
  command.add_option("--sharpen", own.display.sharpen, "Enhance edges; try 1")->check(within(0, 100));
  add_choice(command, "--colour-map", own.display.colour_map, "For the levels");
  command.add_option("--gsdf", own.gsdf, "DICOM's greyscale, for a screen of this range in cd/m2")
      ->delimiter(',')
      ->expected(2)
      ->allow_extra_args(false)
      ->type_name("BLACK,WHITE");
  command.add_option("--overlay", own.overlay, "A second series or segments, to lay over in colour")
      ->type_name("PATH");
  command.add_option("--overlay-series", own.overlay_series, "As --series")->check(at_least(1));
  command.add_option("--overlay-window", own.overlay_window, "As --window")->type_name("C,W");
  add_choice(command, "--overlay-map", own.overlay_map, "(default: hot)");
  command.add_option("--overlay-opacity", own.overlay_opacity, "From 0 to 1")
      ->check(within(0, 1))
      ->capture_default_str();
  add_segments(command, own, "SEG, RTSTRUCT or a label map, to lay over in their colours");
  command.add_flag("--no-graphics", own.no_graphics, "Leave out the files' overlay planes and shutters");
  command.add_option("--preset", own.transfer, "Of the volume view (default: bone for CT, else a ramp)")
      ->check(CLI::IsMember(std::vector<std::string>(transfer_presets.begin(), transfer_presets.end())));
}

CLI::App& add_verb(CLI::App& dicom, Flags& flags, const char* name, const char* summary,
                   void (*run)(const CommonFlags&, const DicomFlags&), const char* about_time) {
  CLI::App& command =
      add_command(dicom, flags, name, summary, [&flags, run] { run(flags.common, flags.dicom); });
  add_source(command, flags.dicom.volume);
  if (about_time != nullptr)
    command.add_option("--time", flags.dicom.volume.time, about_time)->type_name("N");
  return command;
}

CLI::Option* add_points(CLI::App& command, DicomFlags& own, const char* summary) {
  return command.add_option("--at", own.points, summary)->type_name("X,Y,Z");
}

void add_render(CLI::App& command, DicomFlags& own) {
  command.add_option("-o,--output", own.output, "The picture: .png, .jpg or .tif")
      ->required()
      ->type_name("FILE");
  add_choice(command, "--view", own.view, "(default: slice, a source slice as it is stored)");
  add_points(command, own, "The picture's centre (default: the volume's)")
      ->expected(1)
      ->allow_extra_args(false);
  command
      .add_option("--normal", own.normal,
                  "Of an oblique plane (default: the slices'), or where the volume view looks")
      ->type_name("X,Y,Z");
  command.add_option("--size", own.size, "The picture's side in pixels")->check(CLI::Range(1, 16384));
  command.add_option("--pixel-mm", own.pixel_mm, "A pixel's side (default: so that all fits)")
      ->check(within(1e-6, 1e6));
  command.add_option("--slab-mm", own.slab_mm, "The plane's thickness")->check(within(0, 1e6));
  add_choice(command, "--slab", own.slab, "How a slab is shown (default: mip)");
  command.add_flag("--mip", own.mip, "In the volume view, show each ray's largest value");
  command.add_flag("--no-shading", own.flat, "In the volume view");
  command.add_option("--clip", own.clips, "In the volume view, hide what lies beyond a point in a direction")
      ->type_name("X,Y,Z,DX,DY,DZ")
      ->allow_extra_args(false);
  add_display(command, own.volume);
}

void add_writing(CLI::App& command, DicomFlags& own, const char* about_output, const char* type) {
  command.add_option("-o,--output", own.output, about_output)->required()->type_name(type);
  command.add_flag("--resample", own.resample, "Put tilted slices on an upright grid, as ITK needs");
  add_units(command, own.volume);
}

void add_measure(CLI::App& command, DicomFlags& own) {
  CLI::Option* centre = add_points(command, own, "A region's centre (default: the whole volume)");
  CLI::Option* radii =
      command.add_option("--radii", own.radii, "Of the region, in millimetres")->type_name("X,Y,Z");
  centre->expected(1)->allow_extra_args(false)->needs(radii);
  radii->needs(centre);
  add_choice(command, "--form", own.form, "Of the region (default: ellipsoid)");
  CLI::Option* bins = command.add_option("--bins", own.bins, "Add a histogram")->check(CLI::Range(1, 4096));
  CLI::Option* segments =
      add_segments(command, own.volume, "Measure inside each segment of a SEG, RTSTRUCT or label map")
          ->excludes(centre, bins);
  command
      .add_option("--line", own.line, "Print the length from one pixel to another, by column and row from 0")
      ->type_name("C,R,C,R")
      ->excludes(centre, bins, segments);
  add_units(command, own.volume);
}

}  // namespace

void add_dicom(CLI::App& app, Flags& flags) {
  DicomFlags& own = flags.dicom;
  constexpr const char* which_time = "Which time point, from 1";
  CLI::App& dicom =
      *app.add_subcommand("dicom", "Read CT, MR, PET and ultrasound (not a certified medical device)")
           ->require_subcommand(1);
  add_common(dicom, flags.common);
  add_verb(dicom, flags, "info", "List the series, with their geometry", run_dicom_info, nullptr);
  add_verb(dicom, flags, "tags", "List the attributes of a slice's file", run_dicom_tags, which_time)
      .add_option("--slice", own.slice, "Which slice, from 1")
      ->check(at_least(1));
  add_writing(add_verb(dicom, flags, "export", "Write the values on the source grid", run_dicom_export,
                       "Which time point, from 1, or all (default: all of a clip, else 1)"),
              own, ".npy, .nii or .nii.gz", "FILE");
  add_writing(add_verb(dicom, flags, "convert", "Write every series as NIfTI, with JSON, bval and bvec",
                       run_dicom_convert, nullptr),
              own, "The folder to write to", "FOLDER");
  CLI::App& probe =
      add_verb(dicom, flags, "probe", "Print the values at points", run_dicom_probe, which_time);
  add_points(probe, own, "In the patient's LPS millimetres")->required()->allow_extra_args(false);
  add_units(probe, own.volume);
  add_measure(add_verb(dicom, flags, "measure", "Print statistics of the source voxels, or a length",
                       run_dicom_measure, which_time),
              own);
  add_render(add_verb(dicom, flags, "render", "Draw a plane or the volume", run_dicom_render, which_time),
             own);
}

void add_view(CLI::App& app, Flags& flags) {
  ViewFlags& own = flags.view;
  CLI::App& command =
      add_command(app, flags, "view", "Open DICOM in a window (not a certified medical device)",
                  [&flags] { run_view(flags.common, flags.view); });
  add_source(command, own.volume);
  CLI::Option* offscreen = add_window_flags(command, own.size, own.offscreen_frames, own.screenshot);
  add_choice(command, "--present", own.present_mode, "Vulkan's present mode (default: fifo)");
  command.add_flag("--follow", own.follow, "Append slices and time points as their files arrive")
      ->excludes(offscreen);
  command.add_option("--marks", own.marks, "Where rulers, angles and areas are kept")
      ->type_name("FILE")
      ->capture_default_str();
  add_display(command, own.volume);
}

}  // namespace pixmoor::cli
