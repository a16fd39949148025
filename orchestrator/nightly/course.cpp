#include "nightly/course.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <map>

#include "bisect/gather.h"
#include "support/digest.h"

namespace culprit::run::nightly {
namespace {

std::string series_at(Lab& lab, const model::CommitId& commit) {
  std::vector<std::string> keys;
  for (const config::Workload& workload : lab.settings().workloads) {
    keys.push_back(lab.catalog().series_of(lab.target_at(commit, ""), workload.name));
  }
  std::ranges::sort(keys);
  return support::digest_of_bytes(fmt::to_string(fmt::join(keys, " ")));
}

std::string start_named_by(const config::Source& source) {
  return boost::trim_copy(source.range.substr(0, source.range.find("..")));
}

Course first_course(Lab& lab, const model::CommitId& tip) {
  const config::Source& source = lab.settings().source;
  Course course{.start = start_named_by(source), .old_end = tip, .tip = tip};
  if (!course.start.empty()) {
    course.old_end = lab.repository().resolve(course.start, source.branch);
  }
  if (course.old_end == tip) {
    course.searched_until = tip;
  } else {
    // For its advice on ends that are unrelated, or the wrong way round.
    lab.repository().resolve_range(course.start + "..", source.branch);
  }
  return course;
}

/// Nothing before `commit` is searched from now on, and nothing after it is surveyed.
void start_at(Course& course, const model::CommitId& commit) {
  course.old_end = commit;
  course.searched_until = commit;
}

void advance(Course& course, const Course& last, const Lineage& lineage) {
  const auto fork = lineage.fork_of(last.tip);
  if (last.settled) {
    course.settled = lineage.fork_of(*last.settled);
  }
  // An old end that had diverged from the branch all along is as the user wants it.
  const bool lost = !lineage.holds(last.old_end) && lineage.precedes(last.old_end, last.tip);
  if (!fork || lost || lineage.precedes(course.tip, last.old_end)) {
    start_at(course, fork.value_or(course.tip));
  } else if (last.searched_until != last.old_end) {
    course.searched_until = lineage.precedes(*fork, last.old_end) ? last.old_end : *fork;
  }
  if (course.settled && lineage.precedes(*course.settled, course.old_end)) {
    course.settled = course.old_end;
  }
}

void let_go_of_old_nights(Course& course, const std::vector<Course>& earlier,
                          const Lineage& lineage) {
  std::map<std::size_t, model::CommitId> tips;
  for (const Course& each : earlier) {
    if (each.start == course.start && each.settled && lineage.holds(*each.settled) &&
        !lineage.precedes(*each.settled, course.old_end)) {
      tips[*lineage.arrival(*each.settled)] = *each.settled;
    }
  }
  if (tips.size() >= most_tips_searched && course.settled) {
    start_at(course, std::prev(tips.end(), most_tips_searched / 2)->second);
  }
}

News force_push_news(const Course& last, const Course& course, const Lineage& lineage) {
  const auto fork = lineage.fork_of(last.tip);
  return {fmt::format(
      "Force-push: the branch went from {} to {}, {}. The mirror keeps the old commits, and their "
      "measurements stay.",
      last.tip.brief(), course.tip.brief(),
      fork ? "and is searched again from " + fork->brief()
           : "which shares no history with it, so the search starts there")};
}

}  // namespace

Bearing set_course(Lab& lab, const std::vector<Course>& earlier, const Lineage& lineage,
                   const model::CommitId& tip) {
  if (earlier.empty() || earlier.back().start != start_named_by(lab.settings().source)) {
    Course course = first_course(lab, tip);
    course.series = series_at(lab, tip);
    return {course};
  }
  const Course& last = earlier.back();
  Bearing bearing{last};
  Course& course = bearing.course;
  course.tip = tip;
  course.series = series_at(lab, tip);
  if (tip != last.tip) {
    advance(course, last, lineage);
    if (!lineage.holds(last.tip)) {
      bearing.news.push_back(force_push_news(last, course, lineage));
    }
    let_go_of_old_nights(course, earlier, lineage);
  }
  const bool comparable =
      last.series ==
      (lab.repository().contains(last.tip) ? series_at(lab, last.tip) : course.series);
  if (!comparable && course.settled) {
    start_at(course, *course.settled);
    spdlog::info("the new series starts at {}; what was found before it stands",
                 course.old_end.brief());
  }
  return bearing;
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

void mark_pause(Lab& lab, const Course& course) {
  db::Id last = 0;
  for (const config::Workload& workload : lab.settings().workloads) {
    const std::string key = lab.catalog().series_of(lab.target_at(course.tip, ""), workload.name);
    for (const LedgerRun& run : lab.ledger().series(key, workload).runs) {
      last = std::max(last, run.attempt.probe_id);
    }
  }
  const auto pauses = lab.store().annotations(pause_topic);
  if (last > 0 && (pauses.empty() || pauses.back().subject != std::to_string(last))) {
    lab.store().annotate(pause_topic, std::to_string(last), "{}");
  }
}

}  // namespace culprit::run::nightly
