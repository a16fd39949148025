#include "bisect/range_search.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "bisect/opened_search.h"
#include "model/errors.h"
#include "support/text.h"

namespace culprit::bisect {
namespace {

SearchSpec spec_for_range(const state::Source& source, const config::Settings& settings,
                          const std::string& range) {
  if (range.empty()) {
    throw model::InputError(fmt::format(
        "no range to search. Give one, as in `culprit run v6.1..v6.6`, or set `range` under "
        "[source] in {}",
        settings.file.string()));
  }
  const history::Range ends = source.repository().resolve_range(range, settings.source.branch);
  return {.range = range, .old_end = ends.old_end, .new_end = ends.new_end};
}

bool has_moved(const SearchSpec& last, const state::Source& source,
               const config::Settings& settings) {
  try {
    const SearchSpec now = spec_for_range(source, settings, last.range);
    return now.old_end != last.old_end || now.new_end != last.new_end;
  } catch (const model::InputError&) {
    return false;  // The search does not need the names any more.
  }
}

SearchSpec continuation_of(const SearchSpec& last, const state::Source& source,
                           const config::Settings& settings) {
  SearchSpec spec{.range = last.range, .old_end = last.old_end, .new_end = last.new_end};
  if (!source.repository().contains(last.old_end) || !source.repository().contains(last.new_end)) {
    spdlog::warn(
        "warning: an end of the search has left the repository, as after a rebase. {} is searched "
        "as it is now, with the measurements that still apply; `culprit run OLD..NEW` names others",
        support::one_line(last.range));
    spec = spec_for_range(source, settings, last.range);
  } else if (has_moved(last, source, settings)) {
    spdlog::warn(
        "warning: {0} now means other commits, but the search keeps its ends, {1}..{2}. To search "
        "the new ones, run `culprit run {0}`",
        support::one_line(last.range), last.old_end.brief(), last.new_end.brief());
  }
  spec.variant = std::ranges::count(settings.variants, last.variant) > 0 ? last.variant : "";
  return spec;
}

model::CommitId resolve_suspect(const state::Project& project, const SearchSpec& spec,
                                const std::string& name) {
  const history::Repository& repository = project.repository();
  const model::CommitId suspect = repository.resolve(name, project.settings().source.branch);
  if (repository.is_ancestor(suspect, spec.old_end) ==
      repository.is_ancestor(suspect, spec.new_end)) {
    throw model::InputError(
        fmt::format("--suspect {} is not in {}. Name a commit that only one of the ends contains",
                    name, spec.range));
  }
  return suspect;
}

}  // namespace

RangeSearch::RangeSearch(const state::State& state, const config::Settings& settings,
                         const SearchOptions& options) {
  const std::vector kinds{state::SearchKind::Run};
  const auto row = options.search
                       ? state::chosen_search(state, settings.file, options.search, kinds)
                       : state::latest_search(state, settings.file, kinds);
  if (options.search && !state::belongs_to(state, *row, settings.file)) {
    throw model::InputError(fmt::format("search {} is another config's. Add --config {}", row->id,
                                        state.config_named(row->config_file).string()));
  }
  const auto last = row ? std::optional(spec_from_json(row->details)) : std::nullopt;
  const auto source = options.search && last->is_unmerged
                          ? state::Source::unmerged(state.folders())
                          : state::Source::fetched(settings, state.folders());
  const std::string& usual = settings.source.range;
  const bool goes_on =
      options.search || (options.range.empty() && last && !last->is_check &&
                         last->config_range == usual && (!row->finished || usual.empty()));
  spec_ = goes_on ? continuation_of(*last, source, settings)
                  : spec_for_range(source, settings, options.range.empty() ? usual : options.range);
  // Should KVM have stopped working, the search must not go on under emulation.
  const bool same_ends = last && last->old_end == spec_.old_end && last->new_end == spec_.new_end;
  session_.emplace(state, settings, source, same_ends ? last->accelerator : config::Accel::Auto);

  spec_.is_check = options.search && last->is_check;
  spec_.is_unmerged = options.search && last->is_unmerged;
  spec_.variant = options.variant.value_or(spec_.variant);
  spec_.workloads =
      options.search && options.workloads.empty() ? last->workloads : options.workloads;
  spec_.only = options.only;
  spec_.top = options.top;
  spec_.wants_suspects = options.wants_suspects;
  spec_.expect = options.expect;
  spec_.expect_sign = options.expect_sign;
  spec_.stop_at_merges = options.stop_at_merges;
  spec_.failure_rate =
      options.failure_rate || !same_ends ? options.failure_rate : last->failure_rate;
  for (const std::string& suspect : options.suspects) {
    spec_.suspects.push_back(resolve_suspect(session_->project, spec_, suspect));
  }
  complete_spec(session_->project, spec_);
}

model::Report RangeSearch::forecast() {
  Bisection bisection(session_->state.store(), session_->project, session_->results, spec_);
  bisection.plan();
  return findings_of(session_->project, bisection);
}

model::Report RangeSearch::run(const control::Drive& drive, const control::Limits& limits,
                               const StartedSearch::Listener& listener) {
  StartedSearch search(*session_, state::SearchKind::Run, spec_.old_end.hex() + spec_.new_end.hex(),
                       spec_);
  search.run(drive, limits, listener);
  return search.report();
}

bool has_regression(const model::Report& report) {
  return std::ranges::any_of(
             report.steps,
             [](const model::Step& step) { return step.span.difference.regression; }) ||
         std::ranges::any_of(report.failures, &model::FailedStretch::reaches_new_end);
}

}  // namespace culprit::bisect
