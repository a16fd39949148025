#include "bisect/gather.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "machine/machine.h"
#include "search/stats/numbers.h"
#include "state/figures.h"
#include "support/text.h"

namespace culprit::bisect {
namespace {

constexpr double pause_seconds = 3600;

/// Gives each distinct key a small number, in the order of meeting them.
template <typename Key>
class Numbering {
 public:
  std::size_t operator()(const Key& key) {
    return numbers_.try_emplace(key, numbers_.size()).first->second;
  }

 private:
  std::map<Key, std::size_t> numbers_;
};

double median_seconds(std::vector<double> values) {
  return values.empty() ? 0 : search::median(std::move(values));
}

struct PlacedRun {
  search::Subject subject;
  const state::Run* run = nullptr;
  std::vector<std::optional<double>> values;
};

class Gatherer {
 public:
  Gatherer(const db::Store& store, const config::Settings& settings, state::Results& results,
           const SearchRange& range, const SearchSpec& spec, const config::Workload& workload)
      : store_(store),
        results_(results),
        workload_(workload),
        sees_commit_(machine::machine_for(settings)->workload_sees_commit()),
        has_fixed_build_cost_(settings.search.build_cost.has_value()) {
    for (const config::Metric& metric : workload.metrics) {
      model::Metric& judged = gathered_.record.metrics.emplace_back(metric.judged);
      judged.name = model::label_of({workload.name, judged.name}, spec.workloads);
    }
    for (std::size_t way = 0; way < range.settings_count(); ++way) {
      add_settings(way, range.target_of({spec.old_end, way}));
    }
    // By probe first: with several at a time, the runs of different blocks are stored in between.
    std::ranges::sort(runs_, {}, [](const PlacedRun& placed) {
      return std::pair(placed.run->attempt.probe_id, placed.run->attempt.id);
    });
    read_figures(range.graph());
    add_runs();
  }

  Gathered take() { return std::move(gathered_); }

 private:
  void add_settings(std::size_t settings, const state::Target& way) {
    recipes_.insert(results_.keys().recipe_of(way));
    std::map<model::CommitId, state::BuildStatus> builds;
    for (const model::CommitId& commit : results_.commits_tried(way)) {
      builds[commit] = results_.build_of(way.at(commit));
    }
    for (const auto& [commit, status] : builds) {
      add_build({commit, settings}, builds);
    }
    gathered_.series.push_back(results_.keys().series_of(way, workload_.name));
    const state::Series& series = results_.series(way, workload_.name);
    for (const state::Run& run : series.runs) {
      const auto commit = model::CommitId::from_hex(run.attempt.commit);
      if (results_.counts(run, way, builds[commit], workload_.name)) {
        runs_.push_back({{commit, settings}, &run});
      } else if (builds[commit].fresh() && !builds[commit].trusted.contains(run.attempt.artifact)) {
        model::Observation stale{.failure = run.failure};
        for (const config::Reading& reading : run.readings) {
          stale.values.push_back(reading.figure());
        }
        const search::Subject subject{commit, settings};
        gathered_.record.stale_runs.push_back(
            {subject, artifact_of(subject, run.attempt.artifact), stale});
      }
    }
  }

  search::Artifact artifact_of(const search::Subject& subject, const std::string& digest) {
    return artifacts_(digest + (sees_commit_ || digest.empty() ? subject.commit.hex() : ""));
  }

  void add_build(const search::Subject& subject,
                 const std::map<model::CommitId, state::BuildStatus>& builds) {
    const state::BuildStatus& status = builds.at(subject.commit);
    if (!status.state) {
      return;
    }
    search::BuildRecord& history = gathered_.record.builds[subject] = {
        *status.state, artifact_of(subject, status.artifact), status.reason};
    for (const db::BuildRow* build : status.successes) {
      const db::Attempt& attempt = build->attempt;
      history.successes.push_back({attempt.probe_id, artifact_of(subject, attempt.artifact),
                                   build->fresh(), attempt.started_at,
                                   has_fixed_build_cost_ ? 0 : attempt.seconds});
      if (const db::BuildRow* away = results_.came_back_from(*build);
          away != nullptr && away->attempt.key == attempt.key) {
        const auto other = model::CommitId::from_hex(away->attempt.commit);
        if (status.steady && builds.at(other).steady) {
          history.successes.back().came_back_from = {other, subject.settings};
        }
      }
      for (const std::string file : nlohmann::json::parse(build->differing_files)) {
        gathered_.differing_files.insert(support::one_line(file));
      }
    }
    if (!status.failures.empty()) {
      history.failing_since = status.failures.front()->probe_id;
    }
    history.failure_confirmed = status.failure_confirmed;
  }

  /// Runs outside the range only tell of the noise, and so must not stop the search.
  void read_figures(const search::SearchGraph& graph) {
    std::vector<PlacedRun*> inside;
    std::vector<state::NamedRun> named;
    for (PlacedRun& placed : runs_) {
      if (const auto commit = graph.find(placed.subject.commit);
          commit && graph.borders_range(*commit)) {
        inside.push_back(&placed);
        named.push_back({placed.subject.commit.brief(), placed.run});
      }
      for (const config::Reading& reading : placed.run->readings) {
        placed.values.push_back(reading.figure());
      }
    }
    for (std::size_t metric = 0; metric < workload_.metrics.size(); ++metric) {
      const state::Figures figures = state::figures_of(named, workload_, metric);
      figures.describe(gathered_.record.metrics[metric]);
      for (std::size_t i = 0; i < inside.size(); ++i) {
        if (!inside[i]->run->failure) {
          inside[i]->values[metric] = figures.values[i];
        }
        if (!figures.why_none[i].empty()) {
          gathered_.record.no_figure[{inside[i]->subject, metric}] =
              workload_.metrics[metric].judged.name + ": " + support::one_line(figures.why_none[i]);
        }
      }
    }
  }

  void add_runs() {
    std::vector<const db::Attempt*> builds;
    std::vector<double> seconds;
    for (const db::BuildRow& row : results_.builds()) {
      if (recipes_.contains(row.attempt.key)) {
        builds.push_back(&row.attempt);
        seconds.push_back(row.attempt.seconds);
      }
    }
    gathered_.build_seconds = median_seconds(std::exchange(seconds, {}));
    std::ranges::sort(builds, {}, &db::Attempt::probe_id);
    const std::set<db::Id> pauses = store_.pauses();

    std::size_t built = 0;
    const db::Attempt* previous = nullptr;
    for (const PlacedRun& placed : runs_) {
      const db::Attempt& attempt = placed.run->attempt;
      double busy = previous ? previous->seconds : 0;
      for (; built < builds.size() && builds[built]->probe_id < attempt.probe_id; ++built) {
        busy += builds[built]->seconds;
      }
      const bool paused =
          previous != nullptr &&
          (static_cast<double>(attempt.started_at - previous->started_at) - busy > pause_seconds ||
           pauses.lower_bound(previous->probe_id) != pauses.lower_bound(attempt.probe_id));
      add_run(placed, built, paused);
      seconds.push_back(attempt.seconds);
      previous = &attempt;
    }
    gathered_.run_seconds = median_seconds(seconds);
  }

  void add_run(const PlacedRun& placed, std::size_t builds_before, bool after_pause) {
    const state::Run& run = *placed.run;
    search::Record& record = gathered_.record;
    if (run.skipped()) {
      record.builds[placed.subject].state = model::BuildState::Skipped;
      return;
    }
    record.runs.push_back({.subject = placed.subject,
                           .artifact = artifact_of(placed.subject, run.attempt.artifact),
                           .observation = {.block = blocks_(run.attempt.probe_id),
                                           .host = hosts_(run.attempt.host),
                                           .builds_before = builds_before,
                                           .after_pause = after_pause,
                                           .failure = run.failure,
                                           .values = placed.values},
                           .started_at = run.attempt.started_at,
                           .reason = run.attempt.reason});
    for (std::size_t i = 0; i < placed.values.size(); ++i) {
      if (placed.values[i]) {
        gathered_.measurements.push_back({.run_id = run.attempt.id,
                                          .series = run.attempt.key,
                                          .commit = placed.subject.commit,
                                          .metric = record.metrics[i].name,
                                          .value = *placed.values[i],
                                          .started_at = run.attempt.started_at,
                                          .host = run.attempt.host});
      }
    }
  }

  const db::Store& store_;
  state::Results& results_;
  const config::Workload& workload_;
  bool sees_commit_;
  bool has_fixed_build_cost_;
  Gathered gathered_;
  std::set<std::string> recipes_;
  std::vector<PlacedRun> runs_;
  Numbering<std::string> artifacts_;
  Numbering<db::Id> blocks_;
  Numbering<std::string> hosts_;
};

}  // namespace

Gathered gather(const db::Store& store, const config::Settings& settings, state::Results& results,
                const SearchRange& range, const SearchSpec& spec,
                const config::Workload& workload) {
  return Gatherer(store, settings, results, range, spec, workload).take();
}

void mark_pause(const db::Store& store, const std::vector<const state::Series*>& series) {
  db::Id last = 0;
  for (const state::Series* one : series) {
    for (const state::Run& run : one->runs) {
      last = std::max(last, run.attempt.probe_id);
    }
  }
  if (last > 0) {
    store.add_pause(last);
  }
}

}  // namespace culprit::bisect
