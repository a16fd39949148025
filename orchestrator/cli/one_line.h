#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"

// A search without a config: culprit writes one from the command after "--", and keeps it with its
// state outside the clone.
namespace culprit::cli {

struct OneLineOptions {
  std::string build;
  std::vector<std::string> metrics;
  bool incremental = false;
  std::filesystem::path config_to_write;
};

void add_one_line_options(CLI::App& command, OneLineOptions& options);

/// `common` itself if it has no command, or else with the config that stands for that. Nothing if
/// the config was only to be written. Throws model::InputError.
std::optional<Common> with_one_line_config(Common common, const OneLineOptions& options,
                                           const std::string& range);

/// The last such config of the clone that holds the present folder.
std::optional<std::filesystem::path> last_one_line_config();

}  // namespace culprit::cli
