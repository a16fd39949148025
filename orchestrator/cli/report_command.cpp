#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/workplace.h"
#include "report/render.h"

namespace culprit::cli {

Action define_report(CLI::App& command) {
  const auto output = std::make_shared<OutputOptions>();
  command.description("Print the latest search's findings, also during a run");
  add_output_options(command, *output);
  return [output](const Common& common) {
    const report::Format format = output->format();
    write_result(report::render(read_latest_search(common).report, format), output->file);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
