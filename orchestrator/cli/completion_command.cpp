#include <memory>

#include "cli/commands.h"
#include "cli/manual/outline.h"
#include "cli/output.h"

namespace culprit::cli {

Action define_completion(CLI::App& command) {
  const auto shell = std::make_shared<std::string>();
  command.description("Print the script that completes culprit's commands in a shell");
  command.add_option("shell", *shell, "bash or zsh")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh"}).description(""));
  return [&command, shell](const Common& /*common*/) {
    const Outline outline = outline_of(*command.get_parent());
    write_result(*shell == "bash" ? bash_completion(outline) : zsh_completion(outline));
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
