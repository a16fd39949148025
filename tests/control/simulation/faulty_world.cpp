#include "simulation/faulty_world.h"

#include <fmt/format.h>

#include <stdexcept>

#include "bisect/range_search.h"
#include "model/errors.h"
#include "vm/host/files.h"

namespace culprit::simulation {
namespace {

class FaultyWorld {
 public:
  explicit FaultyWorld(const Trial& trial)
      : faults_(trial.faults),
        repository_(history::Repository::open(trial.repository)),
        random_(trial.seed) {}

  probe::Result operator()(const Work& work) {
    if (happens(faults_.kills)) {
      throw Killed();
    }
    const std::size_t now = time_++;
    runs += work.is_run ? 1 : 0;
    if (now >= faults_.outage_from && now < faults_.outage_from + faults_.outage_length &&
        (work.is_run ? faults_.outage_of_runs : faults_.outage_of_builds)) {
      return failed(work.is_run ? model::Outcome::Workload : model::Outcome::Build, "no network");
    }
    return work.is_run ? run(work) : build(work.commit, now);
  }

  std::size_t runs = 0;

 private:
  bool happens(double chance) { return std::bernoulli_distribution(chance)(random_); }

  probe::Result build(const model::CommitId& commit, std::size_t now) {
    if (faults_.unbuildable.contains(commit)) {
      return failed(model::Outcome::Build);
    }
    double level = 100;
    for (const auto& [culprit, factor] : faults_.steps) {
      level *= repository_.is_ancestor(culprit, commit) ? factor : 1;
    }
    level *= now >= faults_.environment_moves_at.value_or(now + 1) ? faults_.environment_factor : 1;
    level *= happens(faults_.odd_builds) ? faults_.odd_factor : 1;
    const std::size_t rebuild = built_.insert(commit).second ? 0 : ++rebuilds_;
    level *= rebuild == faults_.odd_rebuild ? faults_.odd_factor : 1;
    probe::Result result =
        built(fmt::format("{} {} {}", commit.hex(), level, faults_.stamped ? now : 0));
    if (rebuild == faults_.rebuild_with_odd_run) {
      odd_in_next_run_.insert(result.attempt.artifact);
    }
    const bool flaky = faults_.flaky_from && repository_.is_ancestor(*faults_.flaky_from, commit);
    artifacts_[result.attempt.artifact] = {
        level, flaky ? faults_.later_failure_rate : faults_.failure_rate};
    return result;
  }

  probe::Result run(const Work& work) {
    const auto [level, failure_rate] = artifacts_.at(work.artifact);
    const bool is_bad = happens(failure_rate);
    if (is_bad && !faults_.stalls) {
      return failed(model::Outcome::Boot);
    }
    const double odd = odd_in_next_run_.erase(work.artifact) > 0 ? faults_.odd_factor : 1;
    return ran(level * (is_bad ? 2 : 1) * odd *
               (1 + faults_.noise * std::normal_distribution<>()(random_)));
  }

  Faults faults_;
  history::Repository repository_;
  std::mt19937_64 random_;
  std::size_t time_ = 0;
  std::set<model::CommitId> built_;
  std::size_t rebuilds_ = 0;
  std::set<std::string> odd_in_next_run_;
  std::map<std::string, std::pair<double, double>> artifacts_;  ///< Level and failure rate.
};

}  // namespace

std::set<model::CommitId> Searched::named() const {
  std::set<model::CommitId> commits;
  for (const auto* steps : {&report.steps, &report.minor_steps}) {
    for (const model::Step& step : *steps) {
      if (step.kind != model::Step::Kind::Range) {
        commits.insert(step.span.after);
      }
    }
  }
  for (const model::FailedStretch& failure : report.failures) {
    if (failure.first_is_exact) {
      commits.insert(failure.first);
    }
  }
  return commits;
}

Searched search_to_the_end(const Trial& trial) {
  constexpr std::size_t most_runs = 10'000;
  // In memory, as every result is synced.
  const vm::TemporaryFolder folder("/dev/shm");
  const auto settings =
      settings_for(trial.repository, folder.path() / "culprit.toml", trial.search_settings);
  FaultyWorld world(trial);
  Searched searched;
  while (!searched.report.finished && world.runs < most_runs) {
    const auto state = state::State::to_measure(folder.path() / "state", settings.executor);
    bisect::RangeSearch search(state, settings,
                               {.range = trial.range,
                                .stop_at_merges = trial.stop_at_merges,
                                .failure_rate = trial.asked_failure_rate});
    ScriptedExecutor executor(state.folders(), std::ref(world));
    const auto drive = [&](control::Strategy& strategy, const control::Limits& limits) {
      return control::drive(search.session(), executor, strategy, limits);
    };
    try {
      searched.report = search.run(drive, {.runs = most_runs, .pause = {}}, {});
    } catch (const Killed&) {
      ++searched.kills;
    } catch (const model::HostError&) {
      ++searched.host_errors;
    } catch (const model::InputError&) {
      // In an outage from the very start, nothing in the range works.
      if (trial.faults.outage_length == 0) {
        throw;
      }
    }
  }
  searched.runs_made = world.runs;
  return searched;
}

}  // namespace culprit::simulation
