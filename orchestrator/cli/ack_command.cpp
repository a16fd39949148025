#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "nightly/acceptance.h"

namespace culprit::cli {
namespace {

struct AckOptions {
  std::string name;
  std::string note;
  std::string variant;
  bool undo = false;
};

void acknowledge(const Common& common, const AckOptions& options) {
  const config::Settings settings = config::load(common.config, options.variant);
  const auto state = state::State::to_edit(state_folder(common), settings.executor);
  for (const nightly::Finding& finding :
       nightly::accept(state, settings, options.name,
                       options.undo ? std::nullopt : std::optional(options.note))) {
    write_result(fmt::format("{} {}: {}\n", options.undo ? "Open again" : "Accepted", finding.id,
                             describe(finding)));
  }
  std::optional<model::Report> stored;
  publish_nightly_files(state, settings, stored);
}

}  // namespace

Action define_ack(CLI::App& command) {
  const auto options = std::make_shared<AckOptions>();
  command.description("Accept a regression that `nightly` found, so that it is no longer open");
  command.add_option("commit", options->name, "The culprit, or the finding's id, such as F3")
      ->required();
  CLI::Option* note = command.add_option("--note", options->note, "Why; the reports show it");
  command.add_flag("--undo", options->undo, "Take the acceptance back")->excludes(note);
  add_variant_option(command, options->variant);
  return [options](const Common& common) {
    acknowledge(common, *options);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
