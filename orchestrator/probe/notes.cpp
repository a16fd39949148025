#include "probe/notes.h"

#include <fcntl.h>

#include <sstream>

#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::probe {

void note_waiting(const std::filesystem::path& folder, const std::string& for_what) {
  vm::publish_file(folder / "waiting", for_what);
}

std::string waiting_in(const std::filesystem::path& folder) {
  return support::one_line(vm::read_if_present(folder / "waiting"));
}

std::string line_of(const vm::Command& command) {
  std::string line;
  for (const std::string& word : command.arguments) {
    line += vm::shell_quote(word) + " ";
  }
  return support::one_line(line);
}

void note_command(const std::filesystem::path& folder, const vm::Command& command) {
  vm::Descriptor::open(folder / "commands", O_WRONLY | O_CREAT | O_APPEND)
      .write(line_of(command) + "\n");
}

std::vector<std::string> commands_in(const std::filesystem::path& folder) {
  std::vector<std::string> commands;
  std::istringstream lines(vm::read_if_present(folder / "commands"));
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    commands.push_back(line);
  }
  return commands;
}

}  // namespace culprit::probe
