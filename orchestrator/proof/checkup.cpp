#include "proof/checkup.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "build/build.h"
#include "machine/machine.h"
#include "model/errors.h"
#include "proof/boot_noise.h"
#include "proof/direct_run.h"
#include "search/infer/noise.h"
#include "search/stats/scale.h"
#include "state/named_target.h"
#include "state/overrules.h"
#include "state/stored_json.h"
#include "support/text.h"

namespace culprit::proof {
namespace {

/// Builds one target, and runs each workload until it has failed or has run often enough.
class Checkup : public control::Strategy {
 public:
  Checkup(state::Session& session, state::Target target, std::size_t runs)
      : session_(session), target_(std::move(target)), wanted_(runs) {
    for (const config::Workload& workload : session.project.settings().workloads) {
      for (const state::Run* run : runs_of(workload.name)) {
        last_earlier_run_ = std::max(last_earlier_run_, run->attempt.id);
      }
    }
  }

  /// Only those of this checkup: the noise is to be that of the host as it is now.
  std::vector<const state::Run*> runs_of(const std::string& workload) const {
    auto runs = session_.results.runs_of(target_, workload);
    std::erase_if(runs,
                  [&](const state::Run* run) { return run->attempt.id <= last_earlier_run_; });
    return runs;
  }

  std::vector<state::ProbeRequest> next(const std::vector<state::ProbeRequest>& pending,
                                        std::size_t /*slots*/) override {
    // In a shared boot, the last brings runs of all the others.
    std::vector<config::Workload> workloads = session_.project.settings().workloads;
    if (session_.project.settings().machine.share_boots) {
      std::ranges::reverse(workloads);
    }
    for (const config::Workload& workload : workloads) {
      const auto runs = runs_of(workload.name);
      if (pending.empty() && session_.results.build_of(target_).builds() && runs.size() < wanted_ &&
          (runs.empty() || !runs.back()->failure)) {
        return {{state::ProbeRequest::Kind::Run, {target_}, workload.name}};
      }
    }
    return {};
  }

 private:
  state::Session& session_;
  state::Target target_;
  std::size_t wanted_;
  db::Id last_earlier_run_ = 0;
};

/// By metric: how much the samples of one boot vary. Empty where that says nothing of `repeats`.
std::vector<double> scatter_in_a_boot(state::Session& session, const state::Target& target,
                                      const config::Workload& workload,
                                      const std::vector<const state::Run*>& runs,
                                      const Diagnose& diagnose) {
  constexpr unsigned trial_repeats = 6;
  const config::Settings& settings = session.project.settings_of(target.variant);
  if (settings.machine.is_this_host() || settings.machine.clock == config::Clock::Instructions ||
      workload.console || workload.counts_instructions || runs.size() < 2) {
    return {};
  }
  std::vector<double> scatter(workload.metrics.size());
  if (workload.repeats > 1) {
    for (const state::Run* run : runs) {
      for (std::size_t i = 0; i < scatter.size(); ++i) {
        scatter[i] = std::hypot(scatter[i], run->readings[i].scatter / std::sqrt(runs.size()));
      }
    }
    return scatter;
  }
  // A boot that is short beside the command leaves little to save.
  if (runs.back()->attempt.seconds < 1.5 * runs.back()->seconds ||
      settings.executor.kind != config::ExecutorKind::Local) {
    return {};
  }
  const DirectRun trial(session.state, session.project, session.results, target, workload.name,
                        "doctor");
  try {
    return nlohmann::json::parse(trial.in_own_process([&] {
      machine::RunRequest request = trial.request();
      request.workload.repeats = trial_repeats;
      const model::RunResult result = trial.machine().run(request);
      trial.require_completed(result);
      std::ranges::transform(config::MetricReader(workload).read(result.samples()), scatter.begin(),
                             &config::Reading::scatter);
      return state::json_text(scatter);
    }));
  } catch (const model::InputError&) {
    diagnose(Health::Hint,
             "The command fails if it is run again in one boot. `repeats` would need a "
             "`reset` that undoes its work.");
    return {};
  }
}

/// `boots` lacks only the noise of runs.
void diagnose_noise(const model::Metric& metric, const std::string& unit,
                    const std::vector<double>& values, std::optional<BootNoise> boots,
                    const Diagnose& diagnose) {
  const double middle = search::median(values);
  const std::string level =
      fmt::format("{}: {}", metric.name, support::format_figure(middle, unit));
  if (values.size() < 2 || middle == 0) {
    diagnose(middle == 0 ? Health::Warning : Health::Ok,
             level + "; its noise cannot be told from that");
    return;
  }
  const search::Scale scale({.threshold = metric.threshold}, {values});
  search::Samples runs;
  std::ranges::transform(values, std::back_inserter(runs),
                         [&](double value) { return search::Sample{.level = scale.level(value)}; });
  const double noise = scale.change(search::fit_noise({runs}).observed);
  // Two samples of this size tell a step at the threshold at about four standard errors.
  const double runs_a_side = std::ceil(2 * std::pow(4 * noise / metric.threshold, 2));
  const bool noisy = metric.bisect && noise > metric.threshold / 2;
  diagnose(noisy ? Health::Warning : Health::Ok,
           fmt::format("{}, noise {:.1f}% from run to run{}", level, 100 * noise,
                       noisy ? fmt::format(". A step of {:g}% will take some {:.0f} runs a side; a "
                                           "longer workload or a quieter host would save most",
                                           100 * metric.threshold, runs_a_side)
                             : ""));
  if (boots && metric.bisect && noise > 0) {
    boots->of_runs = noise;
    diagnose(Health::Hint, boots->describe(metric.threshold));
  }
}

bool diagnose_workload(state::Session& session, const state::Target& target,
                       const config::Workload& workload, const std::vector<const state::Run*>& runs,
                       const Diagnose& diagnose) {
  if (const state::Run& last = *runs.back(); last.failure) {
    diagnose(Health::Failed, fmt::format("{} ({}): {}", workload.name,
                                         model::name_of(*last.failure), last.attempt.reason));
    return false;
  }
  diagnose(Health::Ok, fmt::format("{}: {}, the last in {}", workload.name,
                                   support::count_of(runs.size(), "run"),
                                   support::format_duration(runs.back()->attempt.seconds)));
  const std::vector<double> scatter = scatter_in_a_boot(session, target, workload, runs, diagnose);
  const state::Series& series = session.results.series(target, workload.name);
  const double timed = runs.back()->seconds;
  const double untimed = std::max(0.0, runs.back()->attempt.seconds - workload.repeats * timed);
  bool healthy = true;
  for (std::size_t i = 0; i < workload.metrics.size(); ++i) {
    std::vector<double> values;
    for (const state::Run* run : runs) {
      if (run->readings[i].has_value()) {
        values.push_back(run->readings[i].value);
      }
    }
    if (values.empty()) {
      diagnose(Health::Failed, series.problems[i]);
      healthy = false;
    } else {
      diagnose_noise(
          workload.metrics[i].judged, series.units[i].front(), values,
          scatter.empty() || workload.intervals.contains(workload.metrics[i].judged.name)
              ? std::nullopt
              : std::optional(BootNoise{0, scatter[i], workload.repeats, untimed, timed}),
          diagnose);
    }
  }
  return healthy;
}

/// Makes every check, so that one visit tells all that is missing.
std::optional<state::Target> diagnose_setup(const state::Session& session, const std::string& named,
                                            const Diagnose& diagnose) {
  const state::Project& project = session.project;
  const config::Settings& settings = project.settings();
  std::optional<model::CommitId> commit;
  std::optional<std::string> ready_made;
  bool complete = true;
  const auto check = [&](const std::string& what, const std::function<void()>& attempt) {
    try {
      attempt();
      diagnose(Health::Ok, what);
    } catch (const model::InputError& problem) {
      diagnose(Health::Missing, problem.what());
      complete = false;
    }
  };
  check(settings.build ? "the repository" : "what is to be run", [&] {
    const config::Source& source = settings.source;
    if (!named.empty()) {
      ready_made = state::ready_made_named(
          session.state, settings,
          [&] { commit = project.repository().resolve(named, source.branch); }, named);
    } else if (!source.range.empty() && !source.range.ends_with("..")) {
      commit = project.repository().resolve_range(source.range, source.branch).new_end;
    } else {
      commit = project.repository().tip_of(source.branch);
    }
  });
  const auto machine = machine::machine_for(settings);
  check("the machine's tools", [&] { machine->check(); });
  if (!ready_made) {
    check("the build's tools", [&] { build::check_tools(settings); });
  }
  for (const std::string& source : machine->noise_sources()) {
    diagnose(Health::Warning, source);
  }
  if (!complete) {
    return std::nullopt;
  }
  return ready_made ? state::Target{.ready_made = *ready_made, .variant = settings.variant}
                    : project.target_at(*commit, settings.variant);
}

}  // namespace

bool check_up(state::Session& session, const std::string& commit, std::size_t runs,
              const control::Drive& drive, const Diagnose& diagnose) {
  const config::Settings& settings = session.project.settings();
  diagnose(Health::Ok, "the config, " + settings.file.string());
  const auto chosen = diagnose_setup(session, commit, diagnose);
  if (!chosen) {
    return false;
  }
  const state::Target& target = *chosen;
  const std::string name = target.commit ? target.commit->brief() : target.ready_made.substr(0, 8);
  diagnose(Health::Ok, "the machine: " + session.project.setup(settings.variant).machine);
  // The trouble was likely with the setup: before, and if it fails now.
  const auto forgive = [&] {
    state::forgive_failures(session.state, session.results, {target}, "doctor");
  };
  forgive();
  Checkup checkup(session, target, runs);
  drive(checkup, {});

  const state::BuildStatus built = session.results.build_of(target);
  bool healthy = built.builds();
  if (healthy) {
    diagnose(Health::Ok, (target.commit ? "the build of " : "the ready-made ") + name);
    for (const config::Workload& workload : settings.workloads) {
      healthy =
          diagnose_workload(session, target, workload, checkup.runs_of(workload.name), diagnose) &&
          healthy;
    }
  } else {
    diagnose(Health::Failed, fmt::format("the build of {}: {}", name, built.reason));
  }
  if (!healthy) {
    diagnose(Health::Hint, fmt::format("`culprit log {}` has the whole output.", name));
    forgive();
  }
  return healthy;
}

}  // namespace culprit::proof
