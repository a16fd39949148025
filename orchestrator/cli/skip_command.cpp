#include "cli/commands.h"
#include "cli/overrule.h"

namespace culprit::cli {

Action define_skip(CLI::App& command) {
  command.description("Have the search step around commits, also during a run");
  return define_overrule(command, state::Overrule::Skip);
}

}  // namespace culprit::cli
