#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace culprit::cli {

/// The contract's exit codes.
enum class ExitCode { Done = 0, Regression = 1, BadInput = 2, Unfinished = 3, HostFailed = 4 };

/// The options that every command takes, before or after its name.
struct Common {
  std::filesystem::path config = "culprit.toml";
  std::filesystem::path state_dir;  ///< Empty for .culprit beside the config.
  bool verbose = false;
  bool names_config = false;
  std::vector<std::string> command;  ///< What follows "--", for `run` and `check`.
};

/// What a command does once the command line is parsed. main() turns exceptions into exit codes.
using Action = std::function<ExitCode(const Common&)>;

}  // namespace culprit::cli
