#include "compare/rounds.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "search/failures/always_fails.h"
#include "state/figures.h"

namespace culprit::compare {
namespace {

/// By column; null where the column was not run.
using RoundOfRuns = std::vector<const state::Run*>;

class RoundSorter {
 public:
  RoundSorter(state::Session& session, state::SearchId search, const Layout& layout,
              const std::string& workload)
      : session_(session),
        search_(search),
        layout_(layout),
        workload_(state::workload_named(session.project.settings(), workload)) {
    sorted_.workload = workload;
  }

  WorkloadRounds sort() {
    const std::vector<RoundOfRuns> probes = runs_by_probe();
    read_metrics(probes);
    sorted_.probes = probes.size();
    model::FailureCount intermittent;
    for (std::size_t column = 0; column < layout_.columns.size(); ++column) {
      const ColumnRuns& runs = sorted_.columns.emplace_back(count_runs(column, probes));
      intermittent.add(runs.has_passed() && runs.last_failure ? runs.count : model::FailureCount());
    }
    for (ColumnRuns& runs : sorted_.columns) {
      if (!runs.given_up && runs.last_failure &&
          (runs.last_failure->skipped || search::always_fails(runs.count, intermittent))) {
        runs.given_up = runs.last_failure;
      }
    }
    const bool contested = std::ranges::count_if(sorted_.columns, [](const ColumnRuns& column) {
                             return !column.given_up;
                           }) > 1;
    for (const RoundOfRuns& round : probes) {
      // A limit can cut a round down to one run. That is worth showing, but uses up no round.
      const auto runs =
          std::ranges::count_if(round, [](const auto* run) { return run != nullptr; });
      if (runs > 1 || !contested || &round == &probes.back()) {
        add_round(round);
      }
    }
    return std::move(sorted_);
  }

 private:
  void read_metrics(const std::vector<RoundOfRuns>& probes) {
    std::vector<state::NamedRun> runs;
    for (const RoundOfRuns& round : probes) {
      for (std::size_t column = 0; column < round.size(); ++column) {
        if (round[column] != nullptr) {
          runs.push_back({layout_.columns[column].label, round[column]});
        }
      }
    }
    for (std::size_t i = 0; i < workload_.metrics.size(); ++i) {
      model::Metric& metric = sorted_.metrics.emplace_back(workload_.metrics[i].judged);
      metric.name = model::label_of({workload_.name, metric.name}, layout_.workloads);
      const state::Figures figures = state::figures_of(runs, workload_, i);
      figures.describe(metric);
      for (std::size_t run = 0; run < runs.size(); ++run) {
        values_[runs[run].run].push_back(figures.values[run]);
      }
    }
  }

  std::vector<RoundOfRuns> runs_by_probe() {
    std::map<std::string, std::vector<std::size_t>> twins;
    for (std::size_t column = 0; column < layout_.columns.size(); ++column) {
      twins[identity_of(session_, layout_.columns[column], workload_.name)].push_back(column);
    }
    const std::set<db::Id> own = session_.state.store().probes_of(search_);
    std::map<db::Id, RoundOfRuns> rounds;
    for (const auto& [identity, columns] : twins) {
      std::map<db::Id, std::size_t> dealt;
      for (const state::Run* run :
           session_.results.runs_of(layout_.columns[columns.front()].target, workload_.name)) {
        const db::Id probe = run->attempt.probe_id;
        if (own.contains(probe)) {
          // Columns that are the same thing draw lots, or the first would always have run first.
          const auto lots = shuffled_places(columns.size(), session_.project.settings().search.seed,
                                            static_cast<std::uint64_t>(probe));
          rounds[probe].resize(layout_.columns.size());
          rounds[probe][columns[lots[dealt[probe]++ % lots.size()]]] = run;
        }
      }
    }
    std::vector<RoundOfRuns> in_order;
    in_order.reserve(rounds.size());
    for (auto& [probe, round] : rounds) {
      in_order.push_back(std::move(round));
    }
    return in_order;
  }

  ColumnRuns count_runs(std::size_t column, const std::vector<RoundOfRuns>& probes) {
    ColumnRuns runs{
        .values = std::vector<search::Rounds>(sorted_.metrics.size()),
        .given_up = build_failure_of(session_.results.build_of(layout_.columns[column].target))};
    for (const RoundOfRuns& round : probes) {
      const state::Run* run = round[column];
      if (run == nullptr) {
        continue;
      }
      runs.count.add_run(run->failure.has_value());
      if (run->failure) {
        runs.last_failure = {*run->failure, run->attempt.reason, run->skipped()};
      }
    }
    return runs;
  }

  void add_round(const RoundOfRuns& round) {
    ++sorted_.rounds;
    for (std::size_t column = 0; column < round.size(); ++column) {
      const state::Run* run = round[column];
      for (std::size_t metric = 0; metric < sorted_.metrics.size(); ++metric) {
        const bool ran = run != nullptr && !run->failure;
        sorted_.columns[column].values[metric].push_back(ran ? take_value(*run, column, metric)
                                                             : std::nullopt);
      }
    }
  }

  std::optional<double> take_value(const state::Run& run, std::size_t column, std::size_t metric) {
    const std::optional<double> value = values_.at(&run)[metric];
    if (!value) {
      return std::nullopt;
    }
    const Column& entry = layout_.columns[column];
    sorted_.measurements.push_back({.run_id = run.attempt.id,
                                    .series = run.attempt.key,
                                    .commit = entry.target.commit.value_or(model::CommitId()),
                                    .metric = sorted_.metrics[metric].name,
                                    .value = *value,
                                    .started_at = run.attempt.started_at,
                                    .host = run.attempt.host,
                                    .label = entry.label});
    return value;
  }

  state::Session& session_;
  state::SearchId search_;
  const Layout& layout_;
  const config::Workload& workload_;
  std::map<const state::Run*, std::vector<std::optional<double>>> values_;  ///< By metric.
  WorkloadRounds sorted_;
};

}  // namespace

WorkloadRounds gather_rounds(state::Session& session, state::SearchId search, const Layout& layout,
                             const std::string& workload) {
  return RoundSorter(session, search, layout, workload).sort();
}

std::optional<model::Failure> build_failure_of(const state::BuildStatus& build) {
  const bool skipped = build.state == model::BuildState::Skipped;
  if (skipped || (build.state == model::BuildState::Broken && build.failure_confirmed)) {
    return model::Failure{model::Outcome::Build, build.reason, skipped};
  }
  return std::nullopt;
}

std::vector<std::size_t> shuffled_places(std::size_t count, std::uint64_t seed,
                                         std::uint64_t turn) {
  std::vector<std::size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  std::seed_seq seeds{seed, turn};
  std::mt19937_64 random(seeds);
  std::ranges::shuffle(places, random);
  return places;
}

}  // namespace culprit::compare
