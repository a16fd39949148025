#include <fmt/format.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <map>
#include <vector>

#include "cli/commands.h"
#include "cli/one_line.h"
#include "config/secrets.h"
#include "control/interrupt.h"
#include "model/errors.h"
#include "probe/notes.h"
#include "support/text.h"

namespace culprit::cli {

namespace {

std::map<const CLI::App*, Action> add_commands(CLI::App& app, Common& common) {
  const auto add_common_options = [&](CLI::App& to) {
    to.add_option("-c,--config", common.config, "The config file (default: ./culprit.toml)")
        ->each([&common](const std::string& /*file*/) { common.names_config = true; })
        ->type_name("FILE");
    to.add_option("--state-dir", common.state_dir,
                  "Where measurements and builds are kept (default: .culprit beside the config)")
        ->type_name("FOLDER");
    to.add_flag("-v,--verbose", common.verbose,
                "Log each decision, and each command that is started");
  };
  std::map<const CLI::App*, Action> actions;
  for (const auto& [name, define] : all_commands) {
    CLI::App* command = app.add_subcommand(name);
    actions[command] = define(*command);
    add_common_options(*command);
    // An option that may be repeated takes one value each time, and leaves the rest to others.
    for (CLI::Option* option : command->get_options(&CLI::Option::nonpositional)) {
      option->allow_extra_args(false);
    }
  }
  add_common_options(app);
  return actions;
}

int fail(ExitCode code, const std::exception& error) {
  std::fputs(fmt::format("culprit: {}\n", support::printable(error.what())).c_str(), stderr);
  return static_cast<int>(code);
}

int run_command_line(int count, char** words) {
  CLI::App app("Finds the commits that made a system slower, or faster.", "culprit");
  app.set_version_flag("--version", "culprit " CULPRIT_VERSION);
  // Not required, or that complaint would hide a mistyped command's.
  app.require_subcommand(0, 1);
  Common common;
  const auto actions = add_commands(app, common);
  // CLI11 would take the first word after "--" for the range.
  const std::vector<std::string> all(words, words + count);
  const auto dashes = std::ranges::find(all, "--");
  if (dashes != all.end() && std::any_of(all.begin(), dashes, [](const std::string& word) {
        return word == "run" || word == "check";
      })) {
    common.command.assign(dashes + 1, all.end());
    count = static_cast<int>(dashes - all.begin());
  }
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : static_cast<int>(ExitCode::BadInput);
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return static_cast<int>(ExitCode::BadInput);
  }
  spdlog::set_default_logger(spdlog::stderr_logger_st("culprit"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S %v");
  spdlog::set_level(common.verbose ? spdlog::level::debug : spdlog::level::info);
  if (common.verbose) {
    vm::observe_commands([](const vm::Command& command) {
      spdlog::debug("$ {}", config::Secrets().hidden_in(probe::line_of(command)));
    });
  }
  const CLI::App* command = app.get_subcommands().front();
  std::error_code unreadable;
  if (!common.names_config && common.state_dir.empty() && command->get_name() != "init" &&
      command->get_name() != "worker" && !std::filesystem::exists(common.config, unreadable) &&
      !std::filesystem::exists(".culprit", unreadable)) {
    common.config = last_one_line_config().value_or(common.config);
  }
  return static_cast<int>(actions.at(command)(common));
}

}  // namespace
}  // namespace culprit::cli

int main(int count, char** words) {
  using culprit::cli::ExitCode;
  // A closed pipe is then an error that can be handled where it happens.
  std::signal(SIGPIPE, SIG_IGN);
  culprit::control::exit_on_signals();
  try {
    return culprit::cli::run_command_line(count, words);
  } catch (const culprit::control::Interrupted& interrupt) {
    std::fputs("culprit: interrupted. The same command goes on from here.\n", stderr);
    return 128 + interrupt.signal;
  } catch (const culprit::model::InputError& error) {
    return culprit::cli::fail(ExitCode::BadInput, error);
  } catch (const std::exception& error) {
    return culprit::cli::fail(ExitCode::HostFailed, error);
  }
}
