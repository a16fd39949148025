#include "state/ledger.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace culprit::run {
namespace {

bool limit_was_raised(const db::Attempt& attempt, std::chrono::milliseconds limit) {
  const bool hit_it = attempt.outcome == model::name_of(model::FailureKind::Timeout) ||
                      attempt.seconds >= attempt.time_limit;
  return hit_it && std::chrono::duration<double>(limit).count() > attempt.time_limit;
}

void take_in(BuildStatus& status, const db::BuildRow& row) {
  const db::Attempt& attempt = row.attempt;
  if (attempt.outcome == db::outcome::ok) {
    status.state = model::BuildState::Built;
    status.artifact = attempt.artifact;
    status.clean = row.clean;
    status.failures = 0;
    status.reason.clear();
    if (row.clean) {
      status.trusted.insert(attempt.artifact);
      status.needs_clean = true;
    }
    return;
  }
  status.reason = attempt.reason;
  status.needs_clean = true;
  if (attempt.outcome == db::outcome::skipped) {
    status.state = model::BuildState::Skipped;
  } else if (row.clean) {
    status.state = model::BuildState::Broken;
    ++status.failures;
  } else {
    status.state.reset();
  }
}

}  // namespace

Ledger::Ledger(const db::Store& store, bool writable) : store_(store), writable_(writable) {
  refresh();
}

void Ledger::refresh() {
  for (db::BuildRow& row : store_.builds(builds_.empty() ? 0 : builds_.back().attempt.id)) {
    builds_by_recipe_[row.attempt.key][row.attempt.commit].push_back(builds_.size());
    builds_.push_back(std::move(row));
  }
  for (const db::OverruleRow& overrule : store_.overrules(last_overrule_)) {
    last_overrule_ = overrule.id;
    if (overrule.skip) {
      skipped_.insert(overrule.commit);
    } else {
      skipped_.erase(overrule.commit);
      forgiven_until_[overrule.commit] = overrule.last_probe;
    }
  }
  for (auto& [key, loaded] : series_) {
    load_new_runs(key.first, loaded);
  }
}

bool Ledger::forgiven(const db::Attempt& attempt) const {
  const auto retry = forgiven_until_.find(attempt.commit);
  return retry != forgiven_until_.end() && attempt.probe_id <= retry->second;
}

BuildStatus Ledger::build_of(const std::string& recipe, const std::string& commit,
                             const config::Build& build) const {
  BuildStatus status;
  const auto commits = builds_by_recipe_.find(recipe);
  if (commits != builds_by_recipe_.end() && commits->second.contains(commit)) {
    for (const std::size_t index : commits->second.at(commit)) {
      const db::Attempt& attempt = builds_[index].attempt;
      const bool holds = attempt.outcome != db::outcome::host_fault && !forgiven(attempt) &&
                         !limit_was_raised(attempt, build.timeout);
      if ((attempt.outcome == db::outcome::ok || holds) && attempt.probe_id <= last_probe_) {
        take_in(status, builds_[index]);
      }
    }
  }
  if (skipped_.contains(commit)) {
    status.state = model::BuildState::Skipped;
    status.reason = skipped_by_hand;
  }
  return status;
}

std::set<std::string> Ledger::commits_of(const std::string& recipe) const {
  std::set<std::string> commits = skipped_;
  if (const auto tried = builds_by_recipe_.find(recipe); tried != builds_by_recipe_.end()) {
    for (const auto& [commit, rows] : tried->second) {
      commits.insert(commit);
    }
  }
  return commits;
}

const Series& Ledger::series(const std::string& key, const config::Workload& workload) {
  const std::pair name(key, workload.name);
  if (!series_.contains(name)) {
    Series empty;
    empty.units.resize(workload.metrics.size());
    empty.ever_read.resize(workload.metrics.size());
    empty.problems.resize(workload.metrics.size());
    Loaded loaded{workload, config::MetricReader(workload), std::move(empty)};
    if (writable_) {
      db::Transaction transaction = store_.transaction();
      load_new_runs(key, loaded);
      transaction.commit();
    } else {
      load_new_runs(key, loaded);
    }
    series_.emplace(name, std::move(loaded));
  }
  return series_.at(name).series;
}

void Ledger::load_new_runs(const std::string& key, Loaded& loaded) {
  store_.visit_runs(key, loaded.last, [&](const db::RunRow& row) {
    loaded.last = row.attempt.id;
    if (row.attempt.outcome == db::outcome::host_fault) {
      return;
    }
    LedgerRun run{.attempt = row.attempt};
    if (row.attempt.outcome == db::outcome::ok) {
      read_metrics(row, loaded, run);
    } else {
      run.skipped = row.attempt.outcome == db::outcome::skipped;
      run.failure =
          model::failure_kind_named(row.attempt.outcome).value_or(model::FailureKind::Workload);
    }
    loaded.series.runs.push_back(std::move(run));
  });
}

void Ledger::read_metrics(const db::RunRow& row, Loaded& loaded, LedgerRun& run) const {
  std::optional<model::Times> times;
  if (row.real) {
    times = {*row.real, row.user.value_or(0), row.sys.value_or(0)};
  }
  Series& series = loaded.series;
  series.completed_commits.insert(row.attempt.commit);
  auto readings = loaded.reader.read(row.out, row.err, times);
  std::vector<db::ReadingRow> rows;
  bool searchable = false;
  std::string problem;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    const config::Metric& metric = loaded.workload.metrics[i];
    config::Reading& reading = readings[i];
    if (reading.has_value() && series.ever_read[i]) {
      reading = config::in_earlier_unit(reading, series.units[i], metric);
    }
    if (reading.has_value()) {
      series.ever_read[i] = true;
      series.units[i] = reading.unit;
      searchable = searchable || metric.judged.bisect;
    } else {
      if (writable_ && series.ever_read[i] && series.problems[i].empty()) {
        spdlog::warn("warning: in a run of {:.12}: {}", row.attempt.commit, reading.message);
      }
      series.problems[i] = reading.message;
      problem = metric.judged.bisect ? reading.message : problem;
    }
    run.values.push_back(reading.has_value() ? std::optional(reading.value) : std::nullopt);
    rows.push_back({metric.judged.name, run.values.back(), reading.unit});
  }
  if (writable_) {
    store_.set_readings(row.attempt.id, rows);
  }
  if (!searchable && !problem.empty()) {
    run.failure = model::FailureKind::Workload;
    run.attempt.reason = problem;
    run.values.clear();
  }
}

bool Ledger::counts(const LedgerRun& run, const BuildStatus& build,
                    const config::Workload& workload, const config::Machine& machine) const {
  const bool stale = !build.trusted.empty() && !build.trusted.contains(run.attempt.artifact);
  if (stale || run.attempt.probe_id > last_probe_) {
    return false;
  }
  if (!run.failure) {
    return true;
  }
  const bool raised = (run.failure == model::FailureKind::Boot &&
                       limit_was_raised(run.attempt, machine.boot_timeout)) ||
                      (run.failure == model::FailureKind::Timeout &&
                       limit_was_raised(run.attempt, workload.timeout));
  return !raised && !forgiven(run.attempt);
}

}  // namespace culprit::run
