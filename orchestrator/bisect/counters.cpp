#include "bisect/counters.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "search/stats/numbers.h"
#include "state/stored_json.h"

namespace culprit::bisect {
namespace {

/// A counter must move by so many times its scatter, by this share, and by so many events.
constexpr double least_scatters = 3;
constexpr double least_moved_share = 0.05;
constexpr double least_events = 20;
/// Fewer repeats do not show how far a counter scatters.
constexpr std::size_t least_repeats = 3;

std::vector<double> values_of(const CountedRuns& runs, const std::string& name) {
  std::vector<double> values;
  for (const auto& run : runs) {
    values.push_back(run.contains(name) ? run.at(name) : 0);
  }
  return values;
}

template <typename Selects>
CountedRuns counters_of(const std::vector<model::Measurement>& measurements, const db::Store& store,
                        const std::string& metric, Selects selects) {
  std::vector<db::Id> ids;
  for (const model::Measurement& run : measurements) {
    if (run.metric == metric && selects(run)) {
      ids.push_back(run.run_id);
    }
  }
  CountedRuns runs;
  for (const std::string& json : store.counters_of(ids)) {
    runs.push_back(nlohmann::json::parse(json).get<CountedRuns::value_type>());
  }
  return runs;
}

}  // namespace

std::vector<model::CounterChange> moved_counters(const CountedRuns& before,
                                                 const CountedRuns& after,
                                                 std::vector<CountedRuns> others) {
  others.insert(others.end(), {before, after});
  std::erase_if(others, [](const CountedRuns& runs) { return runs.empty(); });
  std::size_t repeats = 0;
  std::set<std::string> names;
  for (const CountedRuns& runs : others) {
    repeats += runs.size() - 1;
    for (const auto& [name, count] : runs.front()) {
      names.insert(name);
    }
  }
  std::vector<model::CounterChange> moved;
  if (before.empty() || after.empty() || repeats < least_repeats) {
    return moved;
  }
  for (const std::string& name : names) {
    const model::CounterChange change{name, search::median(values_of(before, name)),
                                      search::median(values_of(after, name))};
    double least =
        std::max(least_events, least_moved_share * std::min(change.before, change.after));
    for (const CountedRuns& runs : others) {
      const auto [low, high] = std::ranges::minmax(values_of(runs, name));
      least = std::max(least, least_scatters * (high - low));
    }
    if (std::abs(change.after - change.before) >= least) {
      moved.push_back(change);
    }
  }
  std::ranges::stable_sort(moved, std::greater(), [](const model::CounterChange& change) {
    return std::abs(std::log((change.after + least_events) / (change.before + least_events)));
  });
  return moved;
}

void add_counters(model::Report& report, const db::Store& store) {
  std::map<std::pair<model::CommitId, std::string>, CountedRuns> read;
  for (model::Step& step : report.steps) {
    const model::Span& span = step.span;
    const auto runs_of = [&](const model::CommitId& commit) -> const CountedRuns& {
      const auto [entry, is_new] = read.try_emplace({commit, span.metric});
      if (is_new) {
        entry->second =
            counters_of(report.measurements, store, span.metric,
                        [&](const model::Measurement& run) { return run.commit == commit; });
      }
      return entry->second;
    };
    std::vector<CountedRuns> ends;
    for (const model::CommitId& end : {report.old_end, report.new_end}) {
      if (end != span.before && end != span.after) {
        ends.push_back(runs_of(end));
      }
    }
    step.counters = moved_counters(runs_of(span.before), runs_of(span.after), ends);
  }
}

void add_counters(model::Comparison& comparison, const db::Store& store) {
  if (comparison.rows.empty()) {
    return;
  }
  const auto runs_of = [&](const model::Column& column) {
    return counters_of(comparison.measurements, store, comparison.rows.at(0).metric.name,
                       [&](const model::Measurement& run) { return run.label == column.label; });
  };
  const CountedRuns baseline = runs_of(comparison.columns.front());
  for (std::size_t i = 1; i < comparison.columns.size(); ++i) {
    comparison.columns[i].counters = moved_counters(baseline, runs_of(comparison.columns[i]), {});
  }
}

}  // namespace culprit::bisect
