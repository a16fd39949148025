#include <fmt/format.h>

#include <array>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "model/errors.h"
#include "proof/checkup.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct DoctorOptions {
  std::string commit;
  std::string variant;
  std::size_t runs = 5;
};

void print_diagnosis(proof::Health health, const std::string& text) {
  constexpr std::array labels{"ok", "warning", "MISSING", "FAILED", ""};
  write_result(fmt::format("{:<8}{}\n", labels.at(static_cast<std::size_t>(health)),
                           support::printable(text)));
}

bool examine_setup(const Common& common, const DoctorOptions& options) {
  const config::Settings settings = config::load(common.config, options.variant);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  state::Session session(state, settings, state::Source::fetched(settings, state.folders()));
  return proof::check_up(session, options.commit, options.runs, Progress(session).drive(),
                         print_diagnosis);
}

}  // namespace

Action define_doctor(CLI::App& command) {
  const auto options = std::make_shared<DoctorOptions>();
  command.description(
      "Build, boot and measure one commit; say what is missing and how noisy it is");
  command.add_option("commit", options->commit,
                     "The commit, or a ready-made kernel or image (default: the range's new end)");
  command.add_option("--runs", options->runs, "How often to run each workload (default: 5)")
      ->check(at_least_one())
      ->type_name("N");
  add_variant_option(command, options->variant);
  return [options](const Common& common) {
    if (!examine_setup(common, *options)) {
      throw model::InputError(
          "a search cannot start until what is marked MISSING or FAILED is mended");
    }
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
