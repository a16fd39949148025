#include "vm/session/lasting_command.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "vm/host/bounded_text.h"
#include "vm/host/files.h"

namespace culprit::vm {
namespace {

Process start_into_file(const Command& command, const std::filesystem::path& output) {
  const auto file = Descriptor::open(output, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  return Process(command, {.out = file.number(), .err = file.number()});
}

}  // namespace

LastingCommand::LastingCommand(const Command& command, std::chrono::milliseconds timeout,
                               std::filesystem::path output)
    : output_(std::move(output)),
      process_(start_into_file(command, output_)),
      exit_(process_.wait(timeout).value_or(Exit{.timed_out = true})) {}

std::string LastingCommand::output() const {
  const std::uintmax_t size = std::filesystem::file_size(output_);
  std::ifstream file(output_, std::ios::binary);
  std::string text(std::min<std::uintmax_t>(size, output_limit), '\0');
  file.seekg(static_cast<std::streamoff>(size - text.size()));
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  return text;
}

}  // namespace culprit::vm
