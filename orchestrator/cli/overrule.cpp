#include "cli/overrule.h"

#include <fmt/format.h>

#include <memory>
#include <set>

#include "cli/workplace.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct OverruleOptions {
  std::vector<std::string> stretches;
  std::string note;
};

/// A commit, or "A..B": both of them, and all that B has and A lacks.
void add_stretch(std::set<model::CommitId>& commits, run::Lab& lab, const std::string& stretch) {
  const history::Repository& repository = lab.repository();
  const std::string& branch = lab.settings().source.branch;
  const std::size_t dots = stretch.find("..");
  const std::string first = stretch.substr(0, dots);
  if (dots == std::string::npos || first == stretch.substr(dots + 2)) {
    commits.insert(repository.resolve(first, branch));
    return;
  }
  const history::Range ends = repository.resolve_range(stretch, branch);
  std::set<model::CommitId> seen{ends.old_end};
  for (std::vector open{ends.new_end}; !open.empty();) {
    const model::CommitId commit = open.back();
    open.pop_back();
    if (!seen.contains(commit) && !repository.is_ancestor(commit, ends.old_end)) {
      seen.insert(commit);
      std::ranges::copy(repository.parents(commit), std::back_inserter(open));
    }
  }
  commits.merge(seen);
}

void record_overrule(const Common& common, const OverruleOptions& options, Overrule verdict) {
  // Reading takes no lock, so this works beside a search; before the first there is nothing to
  // read.
  const bool fresh =
      !std::filesystem::exists(run::Folders{.state = state_folder(common)}.database());
  const auto lab = open_lab(common, fresh ? run::Lab::Access::Measure : run::Lab::Access::Read);
  std::set<model::CommitId> commits;
  for (const std::string& stretch : options.stretches) {
    add_stretch(commits, *lab, stretch);
  }
  db::Transaction transaction = lab->store().transaction();
  for (const model::CommitId& commit : commits) {
    lab->store().add_overrule(commit.hex(), verdict == Overrule::Skip, options.note);
  }
  transaction.commit();
  write_result(
      fmt::format("{} {}\n", support::count_of(commits.size(), "commit"),
                  verdict == Overrule::Skip
                      ? "will be stepped around. `culprit retry` undoes this."
                      : "may be tried again: earlier failures and skips no longer count."));
}

}  // namespace

Action define_overrule(CLI::App& command, Overrule verdict) {
  const auto options = std::make_shared<OverruleOptions>();
  command.add_option("commits", options->stretches, "COMMIT, or FIRST..LAST with both included")
      ->required();
  command.add_option("--note", options->note, "Why, for the record");
  return [options, verdict](const Common& common) {
    record_overrule(common, *options, verdict);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
