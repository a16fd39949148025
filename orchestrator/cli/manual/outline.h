#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

// The man page and the shells' completion, made from the command line's own definition so that
// they cannot fall behind it.
namespace culprit::cli {

struct OptionOutline {
  std::vector<std::string> flags;  ///< Such as "-o" and "--output"; none for a positional argument.
  std::string value;               ///< Such as "FILE"; empty if it takes none.
  std::string help;
  bool required = false;
  bool repeats = false;
};

struct CommandOutline {
  std::string name;
  std::string help;
  std::vector<OptionOutline> options;  ///< Those that every command takes are not repeated here.
};

struct Outline {
  CommandOutline program;
  std::vector<CommandOutline> commands;  ///< Without the hidden ones.
};

Outline outline_of(const CLI::App& app);

std::string man_page(const Outline& outline);
std::string bash_completion(const Outline& outline);
std::string zsh_completion(const Outline& outline);

}  // namespace culprit::cli
