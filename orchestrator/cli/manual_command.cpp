#include "cli/commands.h"
#include "cli/manual/outline.h"
#include "cli/output.h"

namespace culprit::cli {

Action define_manual(CLI::App& command) {
  command.description("Print the man page; the build does this to install it")->group("");
  return [&command](const Common& /*common*/) {
    write_result(man_page(outline_of(*command.get_parent())));
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
