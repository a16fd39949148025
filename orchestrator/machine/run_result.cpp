#include "machine/run_result.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "support/text.h"
#include "vm/host/bounded_text.h"

namespace culprit::machine {
namespace {

model::FailureKind failure_kind_of(vm::Outcome outcome) {
  switch (outcome) {
    case vm::Outcome::BootFailed:
      return model::FailureKind::Boot;
    case vm::Outcome::Panicked:
      return model::FailureKind::Panic;
    case vm::Outcome::TimedOut:
      return model::FailureKind::Timeout;
    case vm::Outcome::TransferFailed:
      return model::FailureKind::Transfer;
    default:
      return model::FailureKind::Workload;
  }
}

std::optional<model::Times> times_of(const std::optional<vm::Times>& times) {
  return times ? std::optional(model::Times{times->real, times->user, times->sys}) : std::nullopt;
}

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
  model::RunResult run;
  if (result.completed()) {
    run.outcome = model::Completed{times_of(result.times), std::move(result.counters)};
    for (vm::Sample& sample : result.earlier_samples) {
      collect_warnings(sample.err, run.warnings);
      run.earlier_samples.push_back(
          {times_of(sample.times), std::move(sample.out), std::move(sample.err)});
    }
  } else if (result.outcome == vm::Outcome::HostFault) {
    model::HostFault fault{.reason = result.reason};
    if (result.if_repeated) {
      fault.if_repeated = failure_kind_of(*result.if_repeated);
    }
    run.outcome = fault;
  } else {
    run.outcome = model::Failure{.kind = failure_kind_of(result.outcome),
                                 .reason = result.reason,
                                 .skipped = result.outcome == vm::Outcome::Skipped};
  }
  collect_warnings(result.err, run.warnings);
  collect_warnings(result.notes, run.warnings);
  run.exit_status = result.completed() ? 0 : result.exit_status;
  run.out_cut = vm::was_cut(result.out);
  run.err_cut = vm::was_cut(result.err);
  if (run.out_cut || run.err_cut) {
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
