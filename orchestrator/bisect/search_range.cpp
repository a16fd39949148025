#include "bisect/search_range.h"

#include <fmt/format.h>

#include <algorithm>

#include "history/cherry_picks.h"
#include "history/commit_graph.h"
#include "history/inert.h"
#include "model/errors.h"
#include "model/mapped.h"
#include "state/stored_json.h"
#include "support/digest.h"
#include "support/text.h"

namespace culprit::bisect {
namespace {

constexpr std::size_t most_commits = 5'000'000;

/// The flags of as much of `chain` as the stored pieces cover, and at least of its first commit.
std::vector<bool> stored_inert_start(const db::Store& store, const std::string& subject,
                                     search::CommitFacts::Commits chain) {
  std::vector<bool> inert{false};
  for (const auto& [first, last, flags] : store.inert_commits(subject)) {
    const auto rest = chain.subspan(inert.size() - 1);
    if (flags.size() < rest.size() && first == rest.front().hex() &&
        last == rest[flags.size()].hex()) {
      for (const char flag : flags) {
        inert.push_back(flag == '1');
      }
    }
  }
  return inert;
}

model::CommitDag commits_of(const history::Repository& repository, const SearchSpec& spec) {
  model::CommitDag dag =
      history::CommitGraph(repository.handle()).between(spec.old_end, spec.new_end);
  if (dag.commits().size() > most_commits) {
    throw model::InputError(
        fmt::format("the range is longer than the limit of {}. Search it in parts",
                    support::count_of(most_commits, "commit")));
  }
  return dag;
}

}  // namespace

SearchRange::SearchRange(const db::Store& store, const state::Project& project,
                         const state::Results& results, const SearchSpec& spec)
    : store_(store),
      project_(project),
      results_(results),
      variant_(spec.variant),
      graph_(commits_of(project.repository(), spec), spec.old_end, spec.new_end,
             {[this](auto chain) { return settings_along(chain); },
              [this](auto commits) { return inert_among(commits); },
              [&project](const model::CommitId& one, const model::CommitId& other) {
                return history::is_same_change(project.repository(), one, other);
              }}) {}

state::Target SearchRange::target_of(const search::Subject& subject) const {
  return {.commit = subject.commit, .variant = variant_, .ranges = ranges_in(subject.settings)};
}

state::ProbeRequest SearchRange::request_of(const search::Task& task,
                                            const std::string& workload) const {
  state::ProbeRequest request{
      .kind = task.kind,
      .workload =
          task.kind == model::Work::Run || task.kind == model::Work::Profile ? workload : "",
      .purpose = task.purpose};
  for (const search::Subject& subject : task.subjects) {
    request.targets.push_back(target_of(subject));
  }
  return request;
}

search::Task SearchRange::task_of(const state::ProbeRequest& request) {
  search::Task task{.kind = request.kind};
  for (const state::Target& target : request.targets) {
    task.subjects.push_back({target.commit.value(), settings_for(target.ranges)});
  }
  return task;
}

std::size_t SearchRange::settings_for(const std::vector<std::size_t>& ranges) {
  const auto index =
      static_cast<std::size_t>(std::ranges::find(settings_, ranges) - settings_.begin());
  if (index == settings_.size()) {
    settings_.push_back(ranges);
  }
  return index;
}

std::vector<search::SettingsSpan> SearchRange::settings_along(search::CommitFacts::Commits chain) {
  return mapped(project_.range_rules(variant_).segments(chain), [&](const build::Segment& segment) {
    return search::SettingsSpan{segment.first, settings_for(segment.active)};
  });
}

// Reading every commit's changes can take minutes, so the answer is stored, in pieces: a range that
// grows every night then has only its new commits read.
std::optional<std::vector<bool>> SearchRange::inert_among(search::CommitFacts::Commits chain) {
  const config::Settings& settings = project_.settings_of(variant_);
  history::Relevance relevance{.paths = settings.source.paths, .ignore = settings.source.ignore};
  std::vector<std::string> recipes;
  std::size_t built = 0;
  for (const auto& ranges : settings_) {
    const state::Target way{chain.front(), {}, variant_, ranges};
    recipes.push_back(results_.keys().recipe_of(way));
    built += results_.commits_tried(way).size();
  }
  // What builds read is known well enough once both ends have been built.
  if (settings.build->system == vm::Os::Linux && built < 2) {
    return std::nullopt;
  }
  const std::string subject = support::digest_of_bytes(
      state::json_text({chain.front(), relevance.paths, relevance.ignore, recipes.front()}));
  std::vector<bool> inert = stored_inert_start(store_, subject, chain);
  const auto rest = chain.subspan(inert.size() - 1);
  if (rest.size() == 1) {
    return inert;
  }
  for (const std::string& recipe : recipes) {
    const auto inputs = store_.build_inputs(recipe);
    relevance.inputs.insert(inputs.begin(), inputs.end());
  }
  auto more = history::inert_positions(project_.repository(), rest, relevance);
  if (more.empty()) {
    return more;
  }
  std::string flags;
  for (std::size_t i = 1; i < more.size(); ++i) {
    inert.push_back(more[i]);
    flags += more[i] ? '1' : '0';
  }
  if (store_.writable()) {
    store_.add_inert_commits(subject, {rest.front().hex(), rest.back().hex(), flags});
  }
  return inert;
}

}  // namespace culprit::bisect
