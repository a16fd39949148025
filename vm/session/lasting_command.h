#pragma once

#include <chrono>
#include <filesystem>
#include <string>

#include "vm/host/process.h"

namespace culprit::vm {

/// Runs a command to its end, like run(), but what it started in the background, such as a server,
/// lives as long as this object.
class LastingCommand {
 public:
  /// Both of its streams go to the file `output`.
  LastingCommand(const Command& command, std::chrono::milliseconds timeout,
                 std::filesystem::path output);

  const Exit& exit() const { return exit_; }
  /// At most the last `output_limit` bytes so far.
  std::string output() const;

 private:
  std::filesystem::path output_;
  Process process_;
  Exit exit_;
};

}  // namespace culprit::vm
