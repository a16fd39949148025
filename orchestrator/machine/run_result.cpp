#include "machine/run_result.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "support/text.h"
#include "vm/host/bounded_text.h"

namespace culprit::machine {
namespace {

void collect_warnings(const std::string& output, std::vector<std::string>& warnings) {
  constexpr std::string_view prefix = "culprit-warning: ";
  constexpr std::size_t most = 10;
  constexpr std::size_t longest = 500;
  if (output.find(prefix) == std::string::npos) {
    return;
  }
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line) && warnings.size() < most;) {
    if (line.starts_with(prefix)) {
      std::string warning = support::one_line(line.substr(prefix.size(), longest));
      if (std::ranges::count(warnings, warning) == 0) {
        warnings.push_back(std::move(warning));
      }
    }
  }
}

}  // namespace

model::RunResult run_result_of(vm::SessionResult result) {
  model::RunResult run{result.outcome, std::move(result.reason), result.if_repeated};
  if (result.completed()) {
    run.times = result.times;
    run.counters = std::move(result.counters);
    run.earlier_samples = std::move(result.earlier_samples);
  }
  for (const model::Sample& sample : run.earlier_samples) {
    collect_warnings(sample.err, run.warnings);
  }
  collect_warnings(result.err, run.warnings);
  collect_warnings(result.notes, run.warnings);
  run.exit_status = result.completed() ? 0 : result.exit_status;
  if (vm::was_cut(result.out) || vm::was_cut(result.err)) {
    run.warnings.push_back(
        fmt::format("the workload printed more than {}; only the start and the end were kept",
                    support::format_size(vm::output_limit)));
  }
  if (!result.kernel.clock_source.empty()) {
    run.conditions["clock source"] = support::one_line(result.kernel.clock_source);
  }
  run.out = std::move(result.out);
  run.err = std::move(result.err);
  return run;
}

}  // namespace culprit::machine
