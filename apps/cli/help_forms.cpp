// The commands and their options, as a manual page and as completions for a shell.

#include <fmt/format.h>

#include "cli/arguments.h"

namespace pixmoor::cli {
namespace {

/// The values of an option that takes one of a few.
std::vector<std::string> choices_of(const CLI::Option& option) {
  if (option.check_lname("device")) return {"auto", "cuda", "vulkan", "opencl", "cpu"};
  const std::string type = option.get_type_name();
  const std::size_t open = type.find('{');
  if (open == std::string::npos) return {};
  return CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
}

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App*) { return true; });
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text)
    escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
  return escaped;
}

void print_options(const CLI::App& command, const CLI::App* common) {
  for (const CLI::Option* option : command.get_options()) {
    if (common != nullptr && common->get_option_no_throw(option->get_name()) != nullptr) continue;
    const std::vector<std::string> choices = choices_of(*option);
    const std::string type = option->get_type_name();
    const bool takes_value = option->nonpositional() && option->get_expected_min() > 0;
    const std::string value =
        !choices.empty() ? CLI::detail::join(choices, "|") : type.substr(0, type.find(':'));
    const std::string usual = option->get_default_str();
    fmt::print(".TP\n\\fB{}\\fR {}\n{}{}{}\n", roff(option->get_name(true, true)),
               takes_value ? roff(value) : "", roff(option->get_description()),
               option->get_required() ? " (required)" : "",
               takes_value && !usual.empty() ? roff(" (default: " + usual + ")") : "");
  }
}

void print_commands(const CLI::App& parent, const std::string& prefix, const CLI::App& root) {
  for (const CLI::App* command : commands_of(parent)) {
    const std::string name = prefix + " " + command->get_name();
    fmt::print(".SS {}\n{}.\n", name, roff(command->get_description()));
    print_options(*command, &root);
    print_commands(*command, name, root);
  }
}

}  // namespace

void print_manual(const CLI::App& app) {
  fmt::print(".TH PIXMOOR 1 \"\" \"pixmoor {}\"\n.SH NAME\npixmoor \\- {}\n", PIXMOOR_VERSION,
             roff(app.get_description()));
  fmt::print(
      ".SH SYNOPSIS\n.B pixmoor\n.I command\n[\\fIoptions\\fR]\n.SH OPTIONS\nEvery command takes these.\n");
  print_options(app, nullptr);
  fmt::print(".SH COMMANDS\n");
  print_commands(app, "pixmoor", app);
  fmt::print(
      ".SH EXIT STATUS\n.TP\n0\nDone.\n.TP\n2\nBad usage or input.\n.TP\n3\nThe input is fine but has no "
      "answer.\n"
      ".TP\n4\nThe device failed, or resources ran out.\n"
      ".SH ENVIRONMENT\n.TP\n.B PIXMOOR_DEVICE\nThe default of \\fB\\-\\-device\\fR.\n"
      ".TP\n.B PIXMOOR_CHECK_MEMORY\n1 turns guarded memory on.\n"
      ".SH EXAMPLES\npixmoor stitch my\\-photos/ \\-o pano.jpg\n");
}

void print_completions(const CLI::App& app, const std::vector<std::string>& words) {
  const CLI::App* command = &app;
  const CLI::Option* wants_value = nullptr;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == "=") continue;  // bash splits --flag=value there
    const bool is_value = wants_value != nullptr;
    wants_value = !is_value && words[i].starts_with('-') ? command->get_option_no_throw(words[i]) : nullptr;
    if (wants_value != nullptr && wants_value->get_expected_min() == 0) wants_value = nullptr;
    for (const CLI::App* inner : commands_of(*command)) {
      if (!is_value && inner->get_name() == words[i]) command = inner;
    }
  }
  const std::string start = words.empty() || words.back() == "=" ? "" : words.back();
  std::vector<std::string> candidates;
  if (wants_value != nullptr) {
    candidates = choices_of(*wants_value);
  } else if (start.starts_with('-')) {
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) candidates.push_back("--" + name);
    }
  } else {
    for (const CLI::App* inner : commands_of(*command)) candidates.push_back(inner->get_name());
  }
  for (const std::string& candidate : candidates) {
    if (candidate.starts_with(start)) fmt::print("{}\n", candidate);
  }
}

}  // namespace pixmoor::cli
