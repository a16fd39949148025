#include <fmt/format.h>

#include "cli/manual/outline.h"
#include "cli/manual/templates.h"

namespace culprit::cli {
namespace {

std::string roff(const std::string& text) {
  static const std::map<char, std::string> escapes{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                   {'`', "\\(ga"}, {'~', "\\(ti"}, {'\n', " "}};
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    escaped += escapes.contains(c) ? escapes.at(c) : std::string(1, c);
  }
  return escaped;
}

std::string roff_options(const CommandOutline& command) {
  std::string text;
  for (const OptionOutline& option : command.options) {
    std::string tag;
    for (const std::string& flag : option.flags) {
      tag += fmt::format("{}\\fB{}\\fR", tag.empty() ? "" : ", ", roff(flag));
    }
    if (!option.value.empty()) {
      tag += fmt::format("{}\\fI{}\\fR", tag.empty() ? "" : " ", roff(option.value));
    }
    text += fmt::format(".TP\n{}\n{}.\n", tag, roff(option.help));
  }
  return text;
}

std::string roff_command(const CommandOutline& command) {
  std::string usage = "culprit " + command.name;
  for (const OptionOutline& option : command.options) {
    if (option.flags.empty()) {
      const std::string argument = option.value + (option.repeats ? " ..." : "");
      usage += option.required ? " " + argument : " [" + argument + "]";
    }
  }
  return fmt::format(".SS {}\n{}.\n{}", roff(usage), roff(command.help), roff_options(command));
}

}  // namespace

std::string man_page(const Outline& outline) {
  std::string commands;
  for (const CommandOutline& command : outline.commands) {
    commands += roff_command(command);
  }
  return filled_template("culprit.1", {{"VERSION", CULPRIT_VERSION},
                                       {"OPTIONS", roff_options(outline.program)},
                                       {"COMMANDS", commands}});
}

}  // namespace culprit::cli
