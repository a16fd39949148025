#include "state/results.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ranges>
#include <utility>

#include "model/errors.h"

namespace culprit::state {
namespace {

bool limit_was_raised(const db::Attempt& attempt, std::chrono::milliseconds limit) {
  const bool hit_it =
      attempt.outcome == model::Outcome::Timeout || attempt.seconds >= attempt.time_limit;
  return hit_it && std::chrono::duration<double>(limit).count() > attempt.time_limit;
}

void take_success(BuildStatus& status, const db::BuildRow& row) {
  status.state = model::BuildState::Built;
  status.steady =
      status.steady && (status.successes.empty() || status.artifact == row.attempt.artifact);
  status.needs_clean = false;
  status.reason.clear();
  status.failures.clear();
  if (row.fresh()) {
    status.trusted.insert(row.attempt.artifact);
  }
  if (row.fresh() || !status.fresh() || status.artifact == row.attempt.artifact) {
    status.artifact = row.attempt.artifact;
    status.successes.push_back(&row);
  }
}

void take_failure(BuildStatus& status, const db::BuildRow& row) {
  status.steady = status.successes.empty();
  status.reason = row.attempt.reason;
  status.needs_clean = true;
  if (row.attempt.outcome == model::Outcome::Skipped) {
    status.state = model::BuildState::Skipped;
  } else if (row.clean) {
    status.state = model::BuildState::Broken;
    status.failures.push_back(&row.attempt);
  } else {
    status.state.reset();
  }
}

}  // namespace

Results::Results(const db::Store& store, const Project& project, Keys& keys, db::Cutoff cutoff)
    : store_(store), project_(project), keys_(keys), cutoff_(cutoff) {
  refresh();
}

void Results::refresh() {
  for (db::BuildRow& stored : store_.builds(last_build_)) {
    last_build_ = stored.attempt.id;
    if (stored.attempt.probe_id > cutoff_.last_probe ||
        stored.attempt.outcome == model::Outcome::HostFault) {
      continue;
    }
    const db::BuildRow& row = builds_.emplace_back(std::move(stored));
    by_recipe_[row.attempt.key][model::CommitId::from_hex(row.attempt.commit)].push_back(&row);
    if (row.builder) {
      const db::BuildRow* last = std::exchange(last_builds_[*row.builder], &row);
      const auto built = [](const db::BuildRow* each) {
        return each != nullptr && each->attempt.outcome == model::Outcome::Ok;
      };
      if (built(last) && built(&row) && !row.cached) {
        built_on_[row.attempt.id] = last;
      }
    }
    if (row.clean && row.attempt.outcome == model::Outcome::Ok) {
      clean_successes_.insert(row.attempt.id);
    }
  }
  for (const db::OverruleRow& overrule : store_.overrules(last_overrule_)) {
    last_overrule_ = overrule.id;
    if (overrule.id > cutoff_.last_overrule) {
      continue;
    }
    if (overrule.skip) {
      skipped_.insert(model::CommitId::from_hex(overrule.commit));
    } else {
      skipped_.erase(model::CommitId::from_hex(overrule.commit));
      forgiven_until_[overrule.commit] = overrule.last_probe;
    }
  }
  outages_ = store_.outages();
  for (auto& [key, loaded] : series_) {
    load_new_runs(key.first, loaded);
  }
}

bool Results::forgiven(const db::Attempt& attempt) const {
  const auto retry = forgiven_until_.find(attempt.commit);
  return retry != forgiven_until_.end() && attempt.probe_id <= retry->second;
}

bool Results::in_outage(const db::Attempt& attempt, bool is_build) const {
  return std::ranges::any_of(outages_, [&](const db::OutageRow& outage) {
    return outage.builds == is_build && outage.first <= attempt.id && attempt.id <= outage.last;
  });
}

const db::BuildRow* Results::came_back_from(const db::BuildRow& build) const {
  const auto there = built_on_.find(build.attempt.id);
  if (build.clean || there == built_on_.end() || !built_on_.contains(there->second->attempt.id)) {
    return nullptr;
  }
  const db::Attempt& start = built_on_.at(there->second->attempt.id)->attempt;
  const db::Attempt& end = build.attempt;
  return start.key == end.key && start.commit == end.commit && start.artifact == end.artifact
             ? there->second
             : nullptr;
}

bool Results::made_round_trip(const Target& one, const Target& other) const {
  const auto came_back = [this](const BuildStatus& home, const BuildStatus& away) {
    return std::ranges::any_of(home.successes, [&](const db::BuildRow* build) {
      return std::ranges::count(away.successes, came_back_from(*build)) > 0;
    });
  };
  const BuildStatus first = build_of(one);
  const BuildStatus second = build_of(other);
  return first.steady && second.steady && (came_back(first, second) || came_back(second, first));
}

bool Results::built_alike(const std::string& one, const std::string& other) const {
  std::array<std::vector<db::Id>, 2> probes;
  std::set<std::string> recipes;
  for (const db::BuildRow& row : builds_) {
    if (row.attempt.artifact == one || row.attempt.artifact == other) {
      probes.at(row.attempt.artifact == one ? 0 : 1).push_back(row.attempt.probe_id);
      recipes.insert(row.attempt.key);
    }
  }
  std::set<db::Id> starts = store_.command_starts();
  std::map<std::string, db::Id> first_built;
  for (const db::BuildRow& row : builds_) {
    const db::Attempt& build = row.attempt;
    if (build.outcome == model::Outcome::Ok && recipes.contains(build.key)) {
      const db::Id first = first_built.try_emplace(build.artifact, build.probe_id).first->second;
      if (row.fresh() && first < build.probe_id) {
        starts.erase(starts.lower_bound(first), starts.lower_bound(build.probe_id));
      }
    }
  }
  const auto command_of = [&](db::Id probe) { return starts.lower_bound(probe); };
  return probes[0].empty() || probes[1].empty() ||
         std::ranges::find_first_of(probes[0], probes[1], {}, command_of, command_of) !=
             probes[0].end();
}

db::Id Results::last_clean_success() const {
  return clean_successes_.empty() ? 0 : *clean_successes_.rbegin();
}

bool Results::built_between(db::Id first, db::Id last) const {
  const auto between = clean_successes_.upper_bound(first);
  return between != clean_successes_.end() && *between < last;
}

BuildStatus Results::build_of(const Target& target) const {
  if (!target.commit) {
    return {.state = model::BuildState::Built,
            .artifact = target.ready_made,
            .trusted = {target.ready_made}};
  }
  BuildStatus status;
  const auto recipe = by_recipe_.find(keys_.recipe_of(target));
  if (recipe != by_recipe_.end() && recipe->second.contains(*target.commit)) {
    const auto limit = project_.settings_of(target.variant).build.value().timeout;
    for (const db::BuildRow* row : recipe->second.at(*target.commit)) {
      const db::Attempt& attempt = row->attempt;
      if (attempt.outcome == model::Outcome::Ok) {
        take_success(status, *row);
      } else if (!forgiven(attempt) && !in_outage(attempt, true) &&
                 !limit_was_raised(attempt, limit)) {
        take_failure(status, *row);
      }
    }
    // Only a commit of the same recipe can serve as a control.
    const auto is_control = [&](const auto& other) {
      return other.first != *target.commit &&
             std::ranges::any_of(other.second, [](const db::BuildRow* row) {
               return row->attempt.outcome == model::Outcome::Ok;
             });
    };
    status.failure_confirmed =
        status.failures.size() >= 2 &&
        (built_between(status.failures.front()->id, status.failures.back()->id) ||
         std::ranges::none_of(recipe->second, is_control));
  }
  // What once built from clean is more likely the victim of an outage than broken.
  if (status.state == model::BuildState::Broken && !status.failure_confirmed &&
      std::ranges::any_of(status.successes, &db::BuildRow::clean)) {
    status.state = model::BuildState::Built;
  }
  if (skipped_.contains(*target.commit)) {
    status.state = model::BuildState::Skipped;
    status.skipped_by_hand = true;
    status.reason = "skipped with `culprit skip`";
  }
  return status;
}

std::set<model::CommitId> Results::commits_tried(const Target& way) const {
  std::set<model::CommitId> commits = skipped_;
  if (const auto tried = by_recipe_.find(keys_.recipe_of(way)); tried != by_recipe_.end()) {
    for (const auto& [commit, rows] : tried->second) {
      commits.insert(commit);
    }
  }
  return commits;
}

const Series& Results::series(const Target& way, const std::string& workload) {
  const config::Settings& settings = project_.settings_of(way.variant);
  return load(keys_.series_of(way, workload), settings, workload_named(settings, workload));
}

const Series* Results::series_named(const std::string& key, const std::string& workload) {
  const auto& workloads = project_.settings().workloads;
  const auto found = std::ranges::find(workloads, workload, &config::Workload::name);
  return found == workloads.end() ? nullptr : &load(key, project_.settings(), *found);
}

const Series& Results::load(const std::string& key, const config::Settings& settings,
                            const config::Workload& workload) {
  const std::pair name(key, workload.name);
  if (!series_.contains(name)) {
    Loaded loaded{workload, config::MetricReader(workload),
                  config::variables_of(settings, workload)};
    for (const config::Metric& metric : workload.metrics) {
      loaded.series.names.push_back(metric.judged.name);
    }
    loaded.series.units.resize(workload.metrics.size());
    loaded.series.problems.resize(workload.metrics.size());
    load_new_runs(key, loaded);
    series_.emplace(name, std::move(loaded));
  }
  return series_.at(name).series;
}

void Results::load_new_runs(const std::string& key, Loaded& loaded) {
  store_.visit_runs(key, loaded.last, [&](const db::RunRow& row) {
    loaded.last = row.attempt.id;
    if (row.attempt.outcome == model::Outcome::HostFault ||
        row.attempt.probe_id > cutoff_.last_probe) {
      return;
    }
    const auto& times = row.samples.back().times;
    Run run{row.attempt, row.exit_status, times ? times->real : row.attempt.seconds};
    // A commit that has been tested can be: then 125 is some tool's code for its own failure.
    if (run.skipped() && loaded.series.completed_commits.contains(row.attempt.commit)) {
      run.attempt.outcome = model::Outcome::Workload;
    }
    if (row.attempt.outcome == model::Outcome::Ok) {
      read_metrics(row, loaded, run);
    } else {
      run.failure = model::failure_in(row.attempt.outcome);
    }
    loaded.series.runs.push_back(std::move(run));
  });
}

void Results::read_metrics(const db::RunRow& row, Loaded& loaded, Run& run) {
  std::vector<model::Sample> samples = row.samples;
  for (model::Sample& sample : samples) {
    sample.out = config::with_secrets(sample.out, loaded.hidden);
    sample.err = config::with_secrets(sample.err, loaded.hidden);
  }
  Series& series = loaded.series;
  series.completed_commits.insert(row.attempt.commit);
  run.readings = loaded.reader.read(samples);
  bool searchable = false;
  std::string problem;
  for (std::size_t i = 0; i < run.readings.size(); ++i) {
    const config::Metric& metric = loaded.workload.metrics[i];
    config::Reading& reading = run.readings[i];
    for (std::string* text : {&reading.cause, &reading.message, &reading.quote}) {
      *text = project_.settings().secrets.hidden_in(*text);
    }
    std::vector<std::string>& units = series.units[i];
    for (const std::string& unit : units | std::views::reverse) {
      reading = config::in_unit(reading, unit);
    }
    if (!reading.has_value()) {
      series.problems[i] = reading.message;
      problem = metric.judged.bisect ? reading.message : problem;
    } else if (std::ranges::count(units, reading.unit) == 0) {
      units.push_back(reading.unit);
    }
    searchable = searchable || (reading.has_value() && metric.judged.bisect);
    readings_.push_back({row.attempt.id, metric.judged.name, reading.figure(), reading.unit});
  }
  if (!searchable && !problem.empty()) {
    run.failure = model::Outcome::Workload;
    run.attempt.reason = problem;
    run.readings.clear();
  }
}

std::vector<const Run*> Results::runs_of(const Target& target, const std::string& workload) {
  const BuildStatus build = build_of(target);
  const std::string commit = target.commit_hex();
  std::vector<const Run*> runs;
  for (const Run& run : series(target, workload).runs) {
    if (run.attempt.commit == commit && counts(run, target, build, workload)) {
      runs.push_back(&run);
    }
  }
  return runs;
}

bool Results::counts(const Run& run, const Target& target, const BuildStatus& build,
                     const std::string& workload) const {
  if (build.fresh() && !build.trusted.contains(run.attempt.artifact)) {
    return false;
  }
  if (!run.failure) {
    return true;
  }
  const config::Settings& settings = project_.settings_of(target.variant);
  const bool raised = (run.failure == model::Outcome::Boot &&
                       limit_was_raised(run.attempt, settings.machine.boot_timeout)) ||
                      (run.failure == model::Outcome::Timeout &&
                       limit_was_raised(run.attempt, workload_named(settings, workload).timeout));
  return !raised && !forgiven(run.attempt) && !in_outage(run.attempt, false);
}

void refuse_unread_metrics(const std::vector<const Series*>& series, std::size_t commits) {
  std::set<std::pair<const Series*, std::string>> completed;
  for (const Series* one : series) {
    for (const std::string& commit : one->completed_commits) {
      completed.emplace(one, commit);
    }
  }
  for (std::size_t metric = 0; completed.size() >= commits && metric < series[0]->units.size();
       ++metric) {
    if (std::ranges::none_of(series,
                             [&](const Series* one) { return !one->units[metric].empty(); })) {
      throw model::InputError(completed.begin()->first->problems[metric] +
                              "\nThe runs so far are stored, and will be read again.");
    }
  }
}

}  // namespace culprit::state
