#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/manual/outline.h"
#include "cli/manual/templates.h"
#include "model/mapped.h"
#include "report/render.h"
#include "vm/host/process.h"

namespace culprit::cli {
namespace {

/// "--flag=VALUE", "--flag=" for one without a value, and "=VALUE" for a positional argument.
std::string bash_words(const CommandOutline& command) {
  std::vector<std::string> words;
  for (const OptionOutline& option : command.options) {
    for (const std::string& flag :
         option.flags.empty() ? std::vector<std::string>(1) : option.flags) {
      words.push_back(flag + "=" + option.value);
    }
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string zsh_action(const std::string& value) {
  if (value == "FORMAT") {
    return fmt::format("({})", fmt::join(report::format_names(), " "));
  }
  static const std::map<std::string, std::string> actions{{"FILE", "_files"},
                                                          {"FOLDER", "_files -/"},
                                                          {"SHELL", "(bash zsh)"},
                                                          {"REVISIONS", "_files"}};
  return actions.contains(value) ? actions.at(value) : " ";
}

std::string zsh_specs(const CommandOutline& command) {
  std::string specs;
  for (const OptionOutline& option : command.options) {
    std::string help;
    for (const char c : option.help) {
      help += std::string_view("[]\\:").find(c) == std::string_view::npos ? "" : "\\";
      help += c;
    }
    const std::string value =
        option.value.empty() ? "" : fmt::format(":{}:{}", option.value, zsh_action(option.value));
    const std::string_view repeats = option.repeats ? "*" : "";
    for (const std::string& flag : option.flags) {
      const bool takes_equals = flag.starts_with("--") && !value.empty();
      specs += "\n      " + vm::shell_quote(fmt::format("{}{}{}[{}]{}", repeats, flag,
                                                        takes_equals ? "=" : "", help, value));
    }
    if (option.flags.empty()) {
      specs += "\n      " + vm::shell_quote(fmt::format("{}{}", repeats, value));
    }
  }
  return specs;
}

}  // namespace

std::string bash_completion(const Outline& outline) {
  const auto commands = mapped(outline.commands, [](const CommandOutline& command) {
    return command.name + " " + bash_words(command);
  });
  return filled_template("culprit.bash",
                         {{"OPTIONS", bash_words(outline.program)},
                          {"COMMANDS", fmt::format("{}", fmt::join(commands, "'\n    '"))},
                          {"FORMATS", fmt::format("{}", fmt::join(report::format_names(), " "))}});
}

std::string zsh_completion(const Outline& outline) {
  std::string commands;
  std::string cases;
  for (const CommandOutline& command : outline.commands) {
    commands += "\n      " + vm::shell_quote(command.name + ":" + command.help);
    cases += fmt::format("\n    {}) own=({}) ;;", command.name, zsh_specs(command));
  }
  return filled_template(
      "culprit.zsh",
      {{"OPTIONS", zsh_specs(outline.program)}, {"COMMANDS", commands}, {"CASES", cases}});
}

}  // namespace culprit::cli
