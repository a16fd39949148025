#include "cli/commands.h"
#include "cli/overrule.h"

namespace culprit::cli {

Action define_retry(CLI::App& command) {
  command.description("Forget that commits failed or were skipped, also during a run");
  return define_overrule(command, state::Overrule::Retry);
}

}  // namespace culprit::cli
