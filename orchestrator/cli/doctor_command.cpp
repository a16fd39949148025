#include <fmt/format.h>

#include <cmath>
#include <memory>
#include <numeric>

#include "build/build.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/workplace.h"
#include "machine/machine.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct DoctorOptions {
  std::string commit;
  std::string variant;
  std::size_t runs = 5;
};

void diagnose(std::string_view verdict, const std::string& text) {
  write_result(fmt::format("{:<8}{}\n", verdict, support::printable(text)));
}

/// Builds one target, and runs each workload until it has failed or has run often enough.
class Checkup : public run::Strategy {
 public:
  Checkup(run::Lab& lab, run::Target target, std::size_t runs)
      : lab_(lab), target_(std::move(target)), wanted_(runs) {
    for (const config::Workload& workload : lab.settings().workloads) {
      const auto earlier = lab.runs_of(target_, workload.name);
      for (const run::LedgerRun* run : earlier) {
        last_earlier_run_ = std::max(last_earlier_run_, run->attempt.id);
      }
    }
  }

  /// Only those of this checkup: the noise is to be that of the host as it is now.
  std::vector<const run::LedgerRun*> runs_of(const std::string& workload) const {
    auto runs = lab_.runs_of(target_, workload);
    std::erase_if(runs,
                  [&](const run::LedgerRun* run) { return run->attempt.id <= last_earlier_run_; });
    return runs;
  }

  std::vector<run::Order> next(const std::vector<run::Order>& pending,
                               std::size_t /*slots*/) override {
    const auto state = lab_.build_of(target_).state;
    for (const config::Workload& workload : lab_.settings().workloads) {
      const auto runs = runs_of(workload.name);
      if (pending.empty() && state.value_or(model::BuildState::Built) == model::BuildState::Built &&
          runs.size() < wanted_ && (runs.empty() || !runs.back()->failure)) {
        return {{run::Order::Kind::Run, {target_}, workload.name}};
      }
    }
    return {};
  }

 private:
  run::Lab& lab_;
  run::Target target_;
  std::size_t wanted_;
  db::Id last_earlier_run_ = 0;
};

void diagnose_noise(const model::Metric& metric, const std::string& unit,
                    const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
  }
  const std::string level =
      fmt::format("{}: {:.5g}{}{}", metric.name, mean, unit.empty() ? "" : " ", unit);
  if (values.size() < 2 || mean == 0) {
    diagnose(mean == 0 ? "warning" : "ok", level + "; its noise cannot be told from that");
    return;
  }
  const double noise = std::sqrt(squares / (count - 1)) / std::abs(mean);
  // Two samples of this size tell a step at the threshold at about four standard errors.
  const double runs_a_side = std::ceil(2 * std::pow(4 * noise / metric.threshold, 2));
  const bool noisy = metric.bisect && noise > metric.threshold / 2;
  diagnose(noisy ? "warning" : "ok",
           fmt::format("{}, noise {:.1f}% from run to run{}", level, 100 * noise,
                       noisy ? fmt::format(". A step of {:g}% will take some {:.0f} runs a side; a "
                                           "longer workload or a quieter host would save most",
                                           100 * metric.threshold, runs_a_side)
                             : ""));
}

bool diagnose_workload(run::Lab& lab, const run::Target& target, const config::Workload& workload,
                       const std::vector<const run::LedgerRun*>& runs) {
  if (const run::LedgerRun& last = *runs.back(); last.failure) {
    diagnose("FAILED", fmt::format("{} ({}): {}", workload.name, model::name_of(*last.failure),
                                   last.attempt.reason));
    return false;
  }
  diagnose("ok", fmt::format("{}: {}, the last in {}", workload.name,
                             support::count_of(runs.size(), "run"),
                             support::format_duration(runs.back()->attempt.seconds)));
  const run::Series& series =
      lab.ledger().series(lab.catalog().series_of(target, workload.name), workload);
  bool healthy = true;
  for (std::size_t i = 0; i < workload.metrics.size(); ++i) {
    std::vector<double> values;
    for (const run::LedgerRun* run : runs) {
      if (run->values[i]) {
        values.push_back(*run->values[i]);
      }
    }
    if (values.empty()) {
      diagnose("FAILED", series.problems[i]);
      healthy = false;
    } else {
      diagnose_noise(workload.metrics[i].judged, series.units[i], values);
    }
  }
  return healthy;
}

/// Makes every check, so that one visit tells all that is missing.
std::optional<model::CommitId> diagnose_setup(run::Lab& lab, const DoctorOptions& options) {
  const config::Settings& settings = lab.settings();
  std::optional<model::CommitId> commit;
  bool complete = true;
  const auto check = [&](const std::string& what, const std::function<void()>& attempt) {
    try {
      attempt();
      diagnose("ok", what);
    } catch (const model::InputError& problem) {
      diagnose("MISSING", problem.what());
      complete = false;
    }
  };
  check("the repository", [&] {
    const config::Source& source = settings.source;
    if (!options.commit.empty()) {
      commit = lab.repository().resolve(options.commit, source.branch);
    } else if (!source.range.empty()) {
      commit = lab.repository().resolve_range(source.range, source.branch).new_end;
    } else {
      commit = lab.repository().resolve(source.branch.empty() ? "HEAD" : source.branch);
    }
  });
  check("the build's tools", [&] { build::check_tools(settings); });
  check("the machine's tools", [&] { run::check_machine(settings); });
  if (settings.machine.clock == config::Clock::Real &&
      settings.machine.kind != config::MachineKind::Command) {
    for (const std::string& source : run::host_noise_sources()) {
      diagnose("warning", source);
    }
  }
  return complete ? commit : std::nullopt;
}

/// The trouble was likely with the setup, and must not count against the commit later.
void forgive_failures(run::Lab& lab, const run::Target& target) {
  if (lab.build_of(target).reason != run::skipped_by_hand) {
    lab.store().add_overrule(target.commit_hex(), false, "doctor");
    lab.ledger().refresh();
  }
}

bool examine_setup(const Common& common, const DoctorOptions& options) {
  const auto lab = open_lab(common, run::Lab::Access::Measure, options.variant);
  diagnose("ok", "the config, " + lab->settings().file.string());
  const auto commit = diagnose_setup(*lab, options);
  if (!commit) {
    return false;
  }
  const run::Target target = lab->target_at(*commit, options.variant);
  diagnose("ok", "the machine: " + lab->setup(options.variant).machine);
  lab->take_up("doctor", commit->hex(), "{}");
  forgive_failures(*lab, target);
  Checkup checkup(*lab, target, options.runs);
  measure(*lab, checkup);

  const run::BuildStatus built = lab->build_of(target);
  bool healthy = built.state == model::BuildState::Built;
  if (healthy) {
    diagnose("ok", "the build of " + commit->brief());
    for (const config::Workload& workload : lab->settings().workloads) {
      healthy =
          diagnose_workload(*lab, target, workload, checkup.runs_of(workload.name)) && healthy;
    }
  } else {
    diagnose("FAILED", fmt::format("the build of {}: {}", commit->brief(), built.reason));
  }
  if (!healthy) {
    diagnose("", fmt::format("`culprit log {}` has the whole output.", commit->brief()));
    forgive_failures(*lab, target);
  }
  return healthy;
}

}  // namespace

Action define_doctor(CLI::App& command) {
  const auto options = std::make_shared<DoctorOptions>();
  command.description(
      "Build, boot and measure one commit; say what is missing and how noisy it is");
  command.add_option("commit", options->commit, "The commit (default: the range's new end)");
  command.add_option("--runs", options->runs, "How often to run each workload (default: 5)")
      ->check(at_least_one())
      ->type_name("N");
  command.add_option("--variant", options->variant, "Use this [variant.NAME] of the config")
      ->type_name("NAME");
  return [options](const Common& common) {
    if (!examine_setup(common, *options)) {
      throw model::InputError(
          "a search cannot start until what is marked MISSING or FAILED is mended");
    }
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
