#include "nightly/night_range.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <map>

#include "model/mapped.h"
#include "support/digest.h"

namespace culprit::nightly {
namespace {

std::string series_at(state::Session& session, const model::CommitId& commit) {
  auto keys = mapped(session.project.settings().workloads, [&](const config::Workload& workload) {
    return session.keys.series_of(
        session.project.target_at(commit, session.project.settings().variant), workload.name);
  });
  std::ranges::sort(keys);
  return support::digest_of_bytes(fmt::to_string(fmt::join(keys, " ")));
}

std::string start_named_by(const config::Source& source) {
  return boost::trim_copy(source.range.substr(0, source.range.find("..")));
}

NightRange first_range(state::Session& session, const model::CommitId& tip) {
  const config::Source& source = session.project.settings().source;
  NightRange range{.start = start_named_by(source), .old_end = tip, .tip = tip};
  if (!range.start.empty()) {
    range.old_end = session.project.repository().resolve(range.start, source.branch);
  }
  if (range.old_end == tip) {
    range.searched_until = tip;
  } else {
    // For its advice on ends that are unrelated, or the wrong way round.
    session.project.repository().resolve_range(range.start + "..", source.branch);
  }
  return range;
}

/// Nothing before `commit` is searched from now on, and nothing after it is surveyed.
void start_at(NightRange& range, const model::CommitId& commit) {
  range.old_end = commit;
  range.searched_until = commit;
}

void advance(NightRange& range, const NightRange& last, const Lineage& lineage) {
  const auto fork = lineage.fork_of(last.tip);
  if (last.settled) {
    range.settled = lineage.fork_of(*last.settled);
  }
  // An old end that had diverged from the branch all along is as the user wants it.
  const bool lost = !lineage.holds(last.old_end) && lineage.precedes(last.old_end, last.tip);
  if (!fork || lost || lineage.precedes(range.tip, last.old_end)) {
    start_at(range, fork.value_or(range.tip));
  } else if (last.searched_until != last.old_end) {
    range.searched_until = lineage.precedes(*fork, last.old_end) ? last.old_end : *fork;
  }
  if (range.settled && lineage.precedes(*range.settled, range.old_end)) {
    range.settled = range.old_end;
  }
}

void let_go_of_old_nights(NightRange& range, const std::vector<NightRange>& earlier,
                          const Lineage& lineage) {
  std::map<std::size_t, model::CommitId> tips;
  for (const NightRange& each : earlier) {
    if (each.start == range.start && each.settled && lineage.holds(*each.settled) &&
        !lineage.precedes(*each.settled, range.old_end)) {
      tips[*lineage.arrival(*each.settled)] = *each.settled;
    }
  }
  if (tips.size() >= most_tips_searched && range.settled) {
    start_at(range, std::prev(tips.end(), most_tips_searched / 2)->second);
  }
}

News force_push_news(const NightRange& last, const NightRange& range, const Lineage& lineage) {
  const auto fork = lineage.fork_of(last.tip);
  return {fmt::format(
      "Force-push: the branch went from {} to {}, {}. The mirror keeps the old commits, and their "
      "measurements stay.",
      last.tip.brief(), range.tip.brief(),
      fork ? "and is searched again from " + fork->brief()
           : "which shares no history with it, so the search starts there")};
}

}  // namespace

NextRange next_range(state::Session& session, const std::vector<NightRange>& earlier,
                     const Lineage& lineage, const model::CommitId& tip) {
  if (earlier.empty() ||
      earlier.back().start != start_named_by(session.project.settings().source)) {
    NightRange range = first_range(session, tip);
    range.series = series_at(session, tip);
    return {range};
  }
  const NightRange& last = earlier.back();
  NextRange next{last};
  NightRange& range = next.range;
  range.tip = tip;
  range.series = series_at(session, tip);
  if (tip != last.tip) {
    advance(range, last, lineage);
    if (!lineage.holds(last.tip)) {
      next.news.push_back(force_push_news(last, range, lineage));
    }
    let_go_of_old_nights(range, earlier, lineage);
  }
  const bool comparable =
      last.series == (session.project.repository().contains(last.tip) ? series_at(session, last.tip)
                                                                      : range.series);
  if (!comparable && range.settled) {
    start_at(range, *range.settled);
    spdlog::info("the new series starts at {}; what was found before it stands",
                 range.old_end.brief());
  }
  return next;
}

NextRange after_move_of_environment(NightRange range, std::int64_t moved_at) {
  range.environment_moved_at = moved_at;
  if (range.settled && range.settled != range.tip) {
    start_at(range, *range.settled);
  }
  const std::string news = fmt::format(
      "The build environment has changed: commits that were built before measure differently when "
      "they are built now. Only new builds are compared, from {} on; what was found before stands.",
      range.old_end.brief());
  return {std::move(range), {{news}}};
}

std::optional<model::CommitId> newest_measured(const model::Report& report) {
  std::optional<model::Position> newest;
  for (const model::MetricReport& metric : report.metrics) {
    if (!metric.levels.empty()) {
      const auto last = std::ranges::max(metric.levels, {}, &model::Level::position).position;
      newest = std::min(newest.value_or(last), last);
    } else if (metric.metric.bisect && !report.finished) {
      return std::nullopt;
    }
  }
  const auto point = std::ranges::find(report.points, newest, &model::Point::position);
  return point == report.points.end() ? std::nullopt : std::optional(point->commit);
}

}  // namespace culprit::nightly
