#include "cli/manual/outline.h"

namespace culprit::cli {
namespace {

OptionOutline option_outline(const CLI::Option& option) {
  OptionOutline outline{.help = option.get_description(),
                        .required = option.get_required(),
                        .repeats = option.get_expected_max() > 1};
  for (const std::string& name : option.get_snames()) {
    outline.flags.push_back("-" + name);
  }
  for (const std::string& name : option.get_lnames()) {
    outline.flags.push_back("--" + name);
  }
  if (outline.flags.empty()) {
    outline.value = option.get_name();
    for (char& c : outline.value) {
      c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    }
  } else if (option.get_expected_max() > 0) {
    // Validators add their own words after a colon.
    outline.value = option.get_type_name().substr(0, option.get_type_name().find(':'));
  }
  return outline;
}

CommandOutline command_outline(const CLI::App& command) {
  CommandOutline outline{command.get_name(), command.get_description()};
  const CLI::App* parent = command.get_parent();
  for (const CLI::Option* option : command.get_options()) {
    const bool common =
        parent != nullptr && parent->get_option_no_throw(option->get_name()) != nullptr;
    if (!common && !option->get_group().empty()) {
      outline.options.push_back(option_outline(*option));
    }
  }
  return outline;
}

}  // namespace

Outline outline_of(const CLI::App& app) {
  Outline outline{.program = command_outline(app)};
  for (const CLI::App* command :
       app.get_subcommands([](const CLI::App* each) { return !each->get_group().empty(); })) {
    outline.commands.push_back(command_outline(*command));
  }
  return outline;
}

}  // namespace culprit::cli
