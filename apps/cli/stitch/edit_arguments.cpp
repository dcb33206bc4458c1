#include "cli/arguments.h"

namespace pixmoor::cli {

void add_edit(CLI::App& app, Flags& flags) {
  EditFlags& own = flags.edit;
  CLI::App& command = add_command(app, flags, "edit", "Frame and retouch a panorama in a window",
                                  [&flags] { run_edit(flags.common, flags.edit); });
  command.add_option("photos", own.inputs, "A folder or photos; or a project, as .json or Hugin's .pto")
      ->required();
  command.add_option("--save-project", own.project, "Where Save writes (default: beside what is opened)")
      ->type_name("FILE");
  command.add_option("-o,--output", own.output, "Where Export writes (default: the project's name, as .jpg)")
      ->type_name("FILE");
  command.add_option("--panorama", own.panorama, "Which to edit, if the photos make several")
      ->check(at_least(1));
  add_choice(command, "--model", own.options.model, "A camera that turns, or a flat scene");
  add_choice(command, "--lens", own.options.lens, "The kind of lens");
  command
      .add_option_function<std::string>(
          "--masks", [&own](const std::string& folder) { own.options.masks = folder; },
          "Masks named as the photos; black hides")
      ->type_name("FOLDER");
  command.add_flag("--keep-location", own.options.keep_location, "Keep the GPS position in what is exported");
  add_window_flags(command, own.size, own.offscreen_frames, own.screenshot);
}

}  // namespace pixmoor::cli
