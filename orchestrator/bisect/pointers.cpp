#include "bisect/pointers.h"

#include <algorithm>
#include <cmath>

#include "bisect/commit_scores.h"
#include "history/edits.h"
#include "search/stats/numbers.h"
#include "state/stored_json.h"

namespace culprit::search {

CULPRIT_STORED(Hint, commit, share, reason)

}  // namespace culprit::search

namespace culprit::bisect {
namespace {

/// Reading more would take longer than a few builds.
constexpr std::size_t most_commits_read = 200'000;

double total_of(const model::FunctionCosts& costs) {
  double total = 0;
  for (const model::FunctionCost& cost : costs) {
    total += cost.own;
  }
  return total;
}

void keep_what_it_measures(model::FunctionCosts& costs, const std::string& metric) {
  const bool only_kernel = metric == "sys" || metric == "kernel_instructions";
  const bool only_user = metric == "user" || metric == "user_instructions";
  if ((only_kernel || only_user) && std::ranges::any_of(costs, &model::FunctionCost::in_kernel)) {
    std::erase_if(costs,
                  [&](const model::FunctionCost& cost) { return cost.in_kernel != only_kernel; });
  }
}

/// The factor by which a metric's figure differs from one commit to another, or 1.
double rise_between(const search::Record& record, std::size_t metric, const model::CommitId& before,
                    const model::CommitId& after) {
  std::map<model::CommitId, std::vector<double>> values;
  for (const search::RunRecord& run : record.runs) {
    if (const auto& figures = run.observation.values;
        metric < figures.size() && figures[metric] > 0) {
      values[run.subject.commit].push_back(*figures[metric]);
    }
  }
  return values.contains(before) && values.contains(after)
             ? search::median(values[after]) / search::median(values[before])
             : 1;
}

}  // namespace

std::optional<std::vector<search::Hint>> Pointers::work_out(const db::ProfiledPair& pair,
                                                            const config::Metric& metric,
                                                            double rise) const {
  if (const auto stored = store_.hints_of(pair.probe_id, metric.judged.name)) {
    return nlohmann::json::parse(*stored).get<std::vector<search::Hint>>();
  }
  ProfileChange change{model::CommitId::from_hex(pair.before),
                       model::CommitId::from_hex(pair.after),
                       nlohmann::json::parse(store_.function_costs(pair.probe_id, 0)),
                       nlohmann::json::parse(store_.function_costs(pair.probe_id, 1))};
  keep_what_it_measures(change.before, metric.judged.name);
  keep_what_it_measures(change.after, metric.judged.name);
  const double growth = total_of(change.after) / total_of(change.before);
  if (!std::isnormal(growth)) {
    return std::nullopt;
  }
  // A workload that runs for a fixed time does less work, and not more instructions.
  if (metric.judged.higher_is_better && std::abs(std::log(growth)) < std::abs(std::log(rise)) / 2) {
    for (model::FunctionCost& cost : change.after) {
      cost.own /= rise * growth;
      cost.whole /= rise * growth;
    }
  }
  const search::SearchGraph& graph = range_.graph();
  std::vector<model::CommitId> commits;
  graph.between(*graph.find(change.before_commit), *graph.find(change.after_commit))
      .for_ranges([&](search::Index first, search::Index end) {
        for (search::Index commit = first; commit < end && commits.size() < most_commits_read;
             ++commit) {
          if (graph.active(commit, commit + 1) > 0) {
            commits.push_back(graph.id(commit));
          }
        }
      });
  std::vector<search::Hint> hints = hints_among(project_.repository(), commits, change);
  if (store_.writable()) {
    store_.set_hints(pair.probe_id, metric.judged.name, state::json_text(hints));
  }
  return hints;
}

bool Pointers::add_hints(const config::Workload& workload, Gathered& gathered) {
  bool all_worked = true;
  for (const std::string& series : gathered.series) {
    for (const db::ProfiledPair& pair : store_.profiled_pairs(series)) {
      const auto before = model::CommitId::from_hex(pair.before);
      const auto after = model::CommitId::from_hex(pair.after);
      for (std::size_t i = 0;
           i < workload.metrics.size() && range_.graph().find(before) && range_.graph().find(after);
           ++i) {
        const config::Metric& metric = workload.metrics[i];
        if (!metric.judged.bisect || (!pair.metric.empty() && pair.metric != metric.judged.name)) {
          continue;
        }
        const auto [entry, is_new] = known_.try_emplace({pair.probe_id, metric.judged.name});
        if (is_new) {
          entry->second = work_out(pair, metric, rise_between(gathered.record, i, before, after));
        }
        all_worked = all_worked && entry->second;
        gathered.record.hints.push_back(
            {i, before, after, entry->second.value_or(std::vector<search::Hint>())});
      }
    }
  }
  return all_worked;
}

std::vector<model::CommitId> Pointers::reverts_of(std::vector<model::CommitId> commits,
                                                  bool backwards) {
  const search::SearchGraph& graph = range_.graph();
  if (commits.empty() || graph.last_position() > most_commits_read) {
    return {};
  }
  if (!reverts_) {
    reverts_.emplace();
    graph.range().for_ranges([&](search::Index first, search::Index end) {
      for (search::Index index = first; index < end; ++index) {
        const model::Commit commit = project_.repository().commit(graph.id(index));
        for (const std::string& hash : history::reverted_in(commit.subject + "\n" + commit.body)) {
          reverts_->emplace_back(commit.id, hash);
        }
      }
    });
  }
  const std::size_t given = commits.size();
  const auto add = [&](const model::CommitId& commit) {
    if (std::ranges::count(commits, commit) == 0) {
      commits.push_back(commit);
    }
  };
  // The list grows while it is walked.
  for (std::size_t next = 0; next < commits.size();) {
    const model::CommitId commit = commits[next++];
    const std::string hex = commit.hex();
    for (const auto& [revert, reverted] : *reverts_) {
      if (hex.starts_with(reverted)) {
        add(revert);
      } else if (backwards && revert == commit && reverted.size() == hex.size()) {
        add(model::CommitId::from_hex(reverted));
      }
    }
  }
  return {commits.begin() + static_cast<std::ptrdiff_t>(given), commits.end()};
}

}  // namespace culprit::bisect
