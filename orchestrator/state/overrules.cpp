#include "state/overrules.h"

#include <set>

#include "history/commit_range.h"
#include "state/source.h"

namespace culprit::state {
namespace {

std::vector<model::CommitId> commits_in_stretch(const history::Repository& repository,
                                                const std::string& stretch,
                                                const std::string& branch) {
  const std::size_t dots = stretch.find("..");
  const std::string first = stretch.substr(0, dots);
  if (dots == std::string::npos || first == stretch.substr(dots + 2)) {
    return {repository.resolve(first, branch)};
  }
  const history::Range ends = repository.resolve_range(stretch, branch);
  std::vector<model::CommitId> commits = history::commits_in(repository, ends);
  commits.push_back(ends.old_end);
  return commits;
}

}  // namespace

std::size_t overrule(const State& state, const config::Settings& settings,
                     const std::vector<std::string>& stretches, Overrule verdict,
                     const std::string& note) {
  const Source source = Source::fetched(settings, state.folders());
  std::set<model::CommitId> commits;
  for (const std::string& stretch : stretches) {
    const auto more = source.read_or_mirror(state.folders(), [&](const auto& repository) {
      return commits_in_stretch(repository, stretch, settings.source.branch);
    });
    commits.insert(more.begin(), more.end());
  }
  db::Transaction transaction = state.store().transaction();
  for (const model::CommitId& commit : commits) {
    state.store().add_overrule(commit.hex(), verdict == Overrule::Skip, note);
  }
  transaction.commit();
  return commits.size();
}

void forgive_failures(const State& state, Results& results, const std::vector<Target>& targets,
                      const std::string& note) {
  db::Transaction transaction = state.store().transaction();
  for (const Target& target : targets) {
    if (target.commit && !results.build_of(target).skipped_by_hand) {
      state.store().add_overrule(target.commit_hex(), false, note);
    }
  }
  transaction.commit();
  results.refresh();
}

}  // namespace culprit::state
