#include "bisect/gather.h"

#include <algorithm>
#include <map>
#include <utility>

#include "machine/machine.h"

namespace culprit::run {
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
  if (values.empty()) {
    return 0;
  }
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

struct PlacedRun {
  search::Subject subject;
  const LedgerRun* run = nullptr;
};

class Gatherer {
 public:
  Gatherer(Lab& lab, const Terrain& terrain, const SearchSpec& spec,
           const config::Workload& workload)
      : lab_(lab), spec_(spec), workload_(workload), settings_(lab.settings_of(spec.variant)) {
    for (const config::Metric& metric : workload.metrics) {
      model::Metric& judged = gathered_.record.metrics.emplace_back(metric.judged);
      judged.name = spec.workloads.size() > 1 ? workload.name + "." + judged.name : judged.name;
    }
    for (std::size_t settings = 0; settings < terrain.settings_count(); ++settings) {
      add_settings(settings, terrain.target_of({spec.old_end, settings}));
    }
    // By probe first: with several at a time, the runs of different blocks are stored in between.
    std::ranges::sort(runs_, {}, [](const PlacedRun& placed) {
      return std::pair(placed.run->attempt.probe_id, placed.run->attempt.id);
    });
    if (spec.searched_until == spec.old_end) {
      forget_runs_before(spec.old_end);
    }
    add_runs();
  }

  Gathered take() { return std::move(gathered_); }

 private:
  void add_settings(std::size_t settings, const Target& way) {
    const std::string recipe = lab_.catalog().recipe_of(way);
    recipes_.insert(recipe);
    std::map<std::string, BuildStatus> builds;
    for (const std::string& commit : lab_.ledger().commits_of(recipe)) {
      builds[commit] = lab_.ledger().build_of(recipe, commit, *settings_.build);
      add_build({model::CommitId::from_hex(commit), settings}, builds[commit]);
    }
    gathered_.series.push_back(lab_.catalog().series_of(way, workload_.name));
    const Series& series = lab_.ledger().series(gathered_.series.back(), workload_);
    for (std::size_t i = 0; i < series.units.size(); ++i) {
      if (series.ever_read[i]) {
        gathered_.record.metrics[i].unit = series.units[i];
      }
    }
    for (const LedgerRun& run : series.runs) {
      if (lab_.ledger().counts(run, builds[run.attempt.commit], workload_, settings_.machine)) {
        runs_.push_back({{model::CommitId::from_hex(run.attempt.commit), settings}, &run});
      }
    }
  }

  void add_build(const search::Subject& subject, const BuildStatus& status) {
    // Much hangs on an end, so one that fails to build gets a second chance.
    const bool end = subject.commit == spec_.old_end || subject.commit == spec_.new_end;
    if (!status.state ||
        (end && status.state == model::BuildState::Broken && status.failures < 2)) {
      return;
    }
    const bool tells_apart = workload_sees_commit(settings_.machine) || status.artifact.empty();
    const std::size_t artifact =
        artifacts_(status.artifact + (tells_apart ? subject.commit.hex() : ""));
    gathered_.record.builds[subject] = {{*status.state, artifact}, status.clean, status.reason};
  }

  /// A nightly search whose old end has moved up would else plan over the runs of all its years.
  void forget_runs_before(const model::CommitId& commit) {
    const auto first =
        std::ranges::find(runs_, commit, [](const PlacedRun& run) { return run.subject.commit; });
    if (first != runs_.end()) {
      const db::Id probe = first->run->attempt.probe_id;
      std::erase_if(runs_, [&](const PlacedRun& run) { return run.run->attempt.probe_id < probe; });
    }
  }

  void add_runs() {
    std::vector<const db::Attempt*> builds;
    std::vector<double> seconds;
    for (const db::BuildRow& row : lab_.ledger().builds()) {
      if (recipes_.contains(row.attempt.key)) {
        builds.push_back(&row.attempt);
        seconds.push_back(row.attempt.seconds);
      }
    }
    gathered_.build_seconds = median_seconds(std::exchange(seconds, {}));
    std::ranges::sort(builds, {}, &db::Attempt::probe_id);
    std::set<db::Id> pauses;
    for (const db::AnnotationRow& pause : lab_.store().annotations(pause_topic)) {
      pauses.insert(std::stoll(pause.subject));
    }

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
    const LedgerRun& run = *placed.run;
    search::Record& record = gathered_.record;
    if (run.skipped) {
      record.builds[placed.subject].evidence.state = model::BuildState::Skipped;
      return;
    }
    record.runs.push_back({.subject = placed.subject,
                           .observation = {.subject = subjects_(placed.subject),
                                           .block = blocks_(run.attempt.probe_id),
                                           .host = hosts_(run.attempt.host),
                                           .builds_before = builds_before,
                                           .after_pause = after_pause,
                                           .failure = run.failure,
                                           .values = run.values},
                           .started_at = run.attempt.started_at,
                           .reason = run.attempt.reason});
    for (std::size_t i = 0; i < run.values.size(); ++i) {
      if (run.values[i]) {
        gathered_.measurements.push_back({.run_id = run.attempt.id,
                                          .series = run.attempt.key,
                                          .commit = placed.subject.commit,
                                          .metric = record.metrics[i].name,
                                          .value = *run.values[i],
                                          .started_at = run.attempt.started_at,
                                          .host = run.attempt.host});
      }
    }
  }

  Lab& lab_;
  const SearchSpec& spec_;
  const config::Workload& workload_;
  const config::Settings& settings_;
  Gathered gathered_;
  std::set<std::string> recipes_;
  std::vector<PlacedRun> runs_;
  Numbering<std::string> artifacts_;
  Numbering<search::Subject> subjects_;
  Numbering<db::Id> blocks_;
  Numbering<std::string> hosts_;
};

}  // namespace

Gathered gather(Lab& lab, const Terrain& terrain, const SearchSpec& spec,
                const config::Workload& workload) {
  return Gatherer(lab, terrain, spec, workload).take();
}

}  // namespace culprit::run
