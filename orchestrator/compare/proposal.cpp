// From what a user names to a range of commits that can be checked.
#include <fmt/format.h>

#include <algorithm>

#include "compare/check.h"
#include "history/unmerged_work.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::compare {
namespace {

struct Base {
  std::string name;
  model::CommitId commit;
};

std::optional<model::CommitId> commit_if_any(const history::Repository& repository,
                                             const std::string& name) {
  try {
    return repository.tip_of(name);
  } catch (const model::InputError&) {
    return std::nullopt;
  }
}

/// The branches that work may be meant for, the likeliest first.
std::vector<Base> bases_of(const history::Repository& repository, const config::Source& source,
                           const std::string& named) {
  if (!named.empty()) {
    return {{named, repository.resolve(named, source.branch)}};
  }
  std::vector<std::string> names{source.branch, "origin/" + source.branch};
  if (source.branch.empty() || source.branch == "HEAD") {
    names = {"main",        "master",        "trunk",      "origin/HEAD",
             "origin/main", "origin/master", "@{upstream}"};
  }
  std::vector<Base> bases;
  for (const std::string& name : names) {
    if (const auto commit = commit_if_any(repository, name)) {
      bases.push_back({name, *commit});
    }
  }
  return bases;
}

/// The latest fork point short of the tip itself: a local branch may lag behind its upstream.
Base fork_point(const history::Repository& repository, const std::vector<Base>& bases,
                const model::CommitId& tip, const std::string& name) {
  std::optional<Base> latest;
  std::string merged_into;
  for (const Base& base : bases) {
    const auto fork = repository.merge_base(base.commit, tip);
    if (fork == tip) {
      merged_into = merged_into.empty() ? base.name : merged_into;
    } else if (fork && (!latest || (*fork != latest->commit &&
                                    repository.is_ancestor(latest->commit, *fork)))) {
      latest = {base.name, *fork};
    }
  }
  if (latest) {
    return *latest;
  }
  throw model::InputError(
      merged_into.empty() ? fmt::format("cannot tell where {} has forked. Name the branch that it "
                                        "is meant for with --base{}",
                                        support::one_line(name), repository.cure_if_shallow())
                          : fmt::format("there is nothing to check: {} has all of {}. Name a "
                                        "branch or patch files, or an earlier --base",
                                        support::one_line(merged_into), support::one_line(name)));
}

}  // namespace

Proposal proposal_of(const state::State& state, const config::Settings& settings,
                     const std::vector<std::string>& names, const std::string& base) {
  const auto source = state::Source::fetched(settings, state.folders());
  const history::Repository& repository = source.repository();
  const std::vector<Base> bases = bases_of(repository, settings.source, base);
  const auto forked = [&](const state::Source& holder, const model::CommitId& tip,
                          const std::string& name, bool is_unmerged) {
    const Base fork = fork_point(holder.repository(), bases, tip, name);
    return Proposal{{fork.commit, tip}, fork.name, name, holder, is_unmerged};
  };
  const auto is_file = [](const std::string& name) {
    std::error_code unreadable;
    return std::filesystem::exists(name, unreadable) && !std::filesystem::is_directory(name);
  };
  if (names.size() == 1 && (!is_file(names[0]) || commit_if_any(repository, names[0]))) {
    return forked(source, repository.resolve(names[0], settings.source.branch), names[0], false);
  }
  if (const auto other = std::ranges::find_if_not(names, is_file); other != names.end()) {
    throw model::InputError(fmt::format("there is no file \"{}\". Name one branch, or patch files",
                                        support::one_line(*other)));
  }
  const history::UnmergedWork work(repository, state.folders().unmerged());
  const auto own = state::Source::unmerged(state.folders());
  if (names.empty()) {
    const model::CommitId tip = work.from_working_tree({state.folders().state, settings.file});
    return tip == repository.resolve("HEAD") ? forked(source, tip, "HEAD", false)
                                             : forked(own, tip, "the working tree", true);
  }
  std::string base_name = base.empty() ? "the base" : base;
  const history::Range ends =
      work.from_patches({names.begin(), names.end()},
                        base.empty() ? std::nullopt : std::optional(bases.front().commit), [&] {
                          base_name = bases.empty() ? "HEAD" : bases.front().name;
                          return bases.empty() ? repository.resolve("HEAD") : bases.front().commit;
                        });
  return {ends, base_name,
          names.size() == 1 ? std::filesystem::path(names[0]).filename().string() : "the series",
          own, true};
}

}  // namespace culprit::compare
