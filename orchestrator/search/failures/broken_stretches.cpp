#include "search/failures/broken_stretches.h"

#include <algorithm>
#include <utility>

#include "model/mapped.h"

namespace culprit::search {
namespace {

struct Breakage {
  const Trial* first = nullptr;
  const Trial* last = nullptr;
  CommitSet causes;  ///< The ancestors of its commits that no working ancestor vouches for.
};

CommitSet possible_causes(const Trials& trials, const Trial& failed) {
  const SearchGraph& graph = trials.graph();
  CommitSet causes = graph.ancestors(failed.commit);
  for (const Trial& other : trials.all()) {
    if (other.works() && other.own_settings && graph.contains(failed.commit, other.commit)) {
      causes = causes - graph.ancestors(other.commit);
    }
  }
  // What both ends contain is no common cause, unless the old end is broken itself.
  const bool at_old_end = trials.old_end() == nullptr || trials.old_end()->place > 0;
  return at_old_end ? causes
                    : (causes & graph.range()) | CommitSet(failed.commit, failed.commit + 1);
}

/// The commits that descend from `first` and lead to `last`, with both.
std::size_t count_between(const SearchGraph& graph, Index first, Index last) {
  std::size_t count = 0;
  (graph.ancestors(last) & CommitSet(first, last + 1)).for_ranges([&](Index commit, Index end) {
    while (commit < end) {
      const Index stop = std::min(end, graph.chain_end(commit));
      count += graph.contains(commit, first) ? stop - commit : 0;
      commit = stop;
    }
  });
  return std::max<std::size_t>(count, first == last ? 1 : 2);
}

std::string reason_of(const Trials& trials, const Trial& failed) {
  std::string reason = trials.record().builds.at(failed.subject).reason;
  for (const RunRecord& run : trials.record().runs) {
    if (run.subject == failed.subject && run.observation.failure == failed.failure) {
      reason = run.reason;
    }
  }
  return reason;
}

model::FailedStretch describe(const Trials& trials, const Breakage& breakage) {
  const SearchGraph& graph = trials.graph();
  const Trial& first = *breakage.first;
  const auto parents = graph.parents(first.commit);
  const auto works = [&](Index parent) {
    const Trial* trial = trials.find(parent);
    return trial != nullptr && trial->works();
  };
  model::FailedStretch stretch{
      .kind = first.failure,
      .first = first.subject.commit,
      .last = breakage.last->subject.commit,
      .commits = count_between(graph, first.commit, breakage.last->commit),
      .first_is_exact = !parents.empty() && works(parents.front()) &&
                        (std::ranges::all_of(parents, works) || trials.policy().stop_at_merges),
      .reaches_new_end = breakage.last->commit == graph.main_line().back(),
      .reason = reason_of(trials, first)};
  if (std::string last = reason_of(trials, *breakage.last); last != stretch.reason) {
    stretch.last_reason = std::move(last);
  }
  return stretch;
}

}  // namespace

std::vector<model::FailedStretch> broken_stretches(const Trials& trials) {
  std::vector<Breakage> breakages;
  for (const Trial& trial : trials.all()) {
    // Under settings that were not meant for it, a commit's failure is no finding.
    if (trial.status != Trial::Status::Fails || !trial.own_settings) {
      continue;
    }
    Breakage joined{&trial, &trial, possible_causes(trials, trial)};
    std::erase_if(breakages, [&](const Breakage& other) {
      if (other.first->failure != trial.failure || (other.causes & joined.causes).empty()) {
        return false;
      }
      joined = {std::min(joined.first, other.first), &trial, joined.causes | other.causes};
      return true;
    });
    breakages.push_back(std::move(joined));
  }
  std::ranges::sort(breakages, {}, [&](const Breakage& one) {
    return trials.graph().position(one.first->commit);
  });
  return mapped(breakages, [&](const Breakage& breakage) { return describe(trials, breakage); });
}

}  // namespace culprit::search
