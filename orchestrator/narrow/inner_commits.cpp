#include "narrow/inner_commits.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "history/checkout.h"
#include "history/submodules.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::narrow {
namespace {

/// The commit that is named is the one with which half of the step has arrived.
constexpr Bar half_of_step{.level = 0.5, .slack = 0.25};

Outcome outcome_at(Meter& meter, const state::Target& base, const state::Target& target,
                   const std::string& name) {
  const model::Share share = meter.share(base, target, half_of_step);
  log_share(name, share);
  return half_of_step.outcome_of(share);
}

struct Mend {
  std::string patch;
  std::vector<model::Part> parts;
  std::size_t all_parts = 0;
};

/// The fewest of the hunks up to `mended` that make `broken` work. Nothing if it works without.
std::optional<Mend> mend_between(Meter& meter, const state::Target& broken,
                                 const state::Target& mended) {
  const CommitChange change(meter.session(), broken, mended);
  if (change.parts().empty() || meter.works(broken)) {
    return std::nullopt;
  }
  const Selection needed = change.fewest([&](const Selection& selection) {
    return meter.works(change.with(selection)) ? Outcome::Carries : Outcome::Lacks;
  });
  return Mend{keep_file(meter.session().state, change.patch_of(needed), ".patch"),
              change.parts_in(needed), change.parts().size()};
}

std::optional<std::filesystem::path> find_submodule(state::Session& session,
                                                    const model::CommitId& commit,
                                                    const std::string& path) {
  try {
    return history::source_of_submodule_at(session.project.repository(), commit, path,
                                           session.state.folders().builders() / "submodules");
  } catch (const history::CheckoutConflict& conflict) {
    throw model::InputError(conflict.what());
  }
}

/// From one commit to another, back to their merge base first if need be.
std::vector<model::CommitId> line_between(const history::Repository& repository,
                                          const history::SubmoduleUpdate& update) {
  const auto base = repository.contains(update.before)
                        ? repository.merge_base(update.before, update.after)
                        : std::nullopt;
  if (!base) {
    return {update.before, update.after};
  }
  std::vector<model::CommitId> line = repository.path(base, update.before);
  std::ranges::reverse(line);
  line.pop_back();
  std::ranges::copy(repository.path(base, update.after), std::back_inserter(line));
  return line;
}

}  // namespace

FoundInRange find_in_range(Meter& meter) {
  const state::Project& project = meter.session().project;
  const state::Target& base = meter.step().base;
  FoundInRange found{.before = base, .after = meter.step().trial};
  const auto line = project.repository().path(base.commit, found.after.commit.value());
  std::vector<std::string> mends;
  const auto mended = [&](std::size_t place) {
    state::Target target = project.target_at(line[place], base.variant);
    target.patches = mends;
    return target;
  };
  const auto outcome_of = [&](std::size_t place) {
    return outcome_at(meter, base, mended(place), line[place].brief());
  };

  // What is still untestable with one mend has an earlier mend at its own end.
  Stretch stretch{0, line.size() - 1};
  std::size_t mender = 0;
  std::optional<Mend> mend;
  while (stretch.carries - stretch.lacks > 1 && stretch.carries != mender) {
    mender = stretch.carries;
    mend = mend_between(meter, mended(mender - 1), found.after);
    if (mend) {
      mends.insert(mends.begin(), mend->patch);
      found.inner.mends.insert(found.inner.mends.begin(), line[mender]);
    }
    const Stretch wider = std::exchange(stretch, where_it_arrives(stretch, outcome_of));
    found.before = stretch.lacks == wider.lacks ? found.before : mended(stretch.lacks);
    found.after = stretch.carries == wider.carries ? found.after : mended(stretch.carries);
  }

  // If only the later side has the last mend, that may be what makes the step.
  std::size_t culprit = stretch.carries;
  found.inner.candidates = stretch.carries - stretch.lacks;
  if (mend && found.after.patches.size() > found.before.patches.size()) {
    const Outcome with_mend = outcome_of(stretch.lacks);
    if (with_mend == Outcome::Lacks) {
      found.before = mended(stretch.lacks);
    } else if (with_mend == Outcome::Carries) {
      found.after = mended(stretch.lacks);
      found.mend = mend->parts;
      found.all_parts = mend->all_parts;
      culprit = mender;
      found.inner.candidates = 1;
    }
  }
  // A commit needs no mend from itself.
  std::erase(found.inner.mends, line[culprit]);
  found.inner.commit = project.repository().commit(line[culprit], history::WithFiles::Yes);
  found.inner.share = meter.sure_share(found.before, found.after, half_of_step);
  return found;
}

std::optional<model::InnerCommit> find_in_submodule(Meter& meter, const CommitChange& change,
                                                    const Selection& needed, std::size_t update) {
  const history::FilePatch& file = change.file_of(update);
  const history::SubmoduleUpdate& ends = file.submodule.value();
  const auto source = find_submodule(meter.session(), change.after().commit.value(), file.path);
  if (!source) {
    return std::nullopt;
  }
  const history::Repository inside = history::Repository::open(*source);
  Selection others = needed;
  std::erase(others, update);
  const auto target_at = [&](const model::CommitId& commit) {
    if (commit == ends.before || commit == ends.after) {
      return change.with(commit == ends.after ? needed : others);
    }
    return change.patched(change.patch_of(others) +
                          history::FilePatch::moving_submodule(file.path, {ends.before, commit}));
  };
  // Where other parts make some of the step, only what the update adds to them is of interest.
  const state::Target base =
      meter.works(change.with(others)) ? change.with(others) : change.before();
  const double size = meter.share(base, change.with(needed), half_of_step).value.value_or(1);
  const Bar bar{.level = half_of_step.level * size, .slack = half_of_step.slack * size};
  const auto outcome_of = [&](const model::CommitId& commit) {
    const model::Share share = meter.share(base, target_at(commit), bar);
    log_share(fmt::format("{} at {}", support::one_line(file.path), commit.brief()), share);
    return bar.outcome_of(share);
  };

  std::vector<model::CommitId> line = line_between(inside, ends);
  // A merge passes the question on to the branch that brought the step in.
  const auto enter_branch = [&](const model::CommitId& trunk, const model::CommitId& merge) {
    const std::vector<model::CommitId> parents = inside.parents(merge);
    return std::ranges::count(parents, trunk) > 0 &&
           std::ranges::any_of(parents, [&](const model::CommitId& tip) {
             const auto fork = inside.merge_base(trunk, tip);
             if (!fork || *fork == tip || outcome_of(tip) != Outcome::Carries ||
                 outcome_of(*fork) != Outcome::Lacks) {
               return false;
             }
             line = inside.path(fork, tip);
             return true;
           });
  };
  while (true) {
    const Stretch stretch = where_it_arrives(
        {0, line.size() - 1}, [&](std::size_t place) { return outcome_of(line[place]); });
    const model::CommitId before = line[stretch.lacks];
    const model::CommitId after = line[stretch.carries];
    if (!enter_branch(before, after)) {
      const bool dropped = inside.contains(before) && inside.is_ancestor(after, before);
      return model::InnerCommit{
          .submodule = support::one_line(file.path),
          .commit = inside.commit(dropped ? before : after, history::WithFiles::Yes),
          .candidates = stretch.carries - stretch.lacks,
          .dropped = dropped,
          .share = meter.sure_share(target_at(before), target_at(after), bar)};
    }
  }
}

}  // namespace culprit::narrow
