#include "confirm/rate_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <set>

#include "confirm/breakages.h"
#include "confirm/rate_changes.h"
#include "search/stats/numbers.h"

namespace culprit::confirm {
namespace {

/// How likely a line is to hold a change, and the chance left at which the search gives up on one.
struct Patience {
  double prior = 0;
  double doubt_left = 0;
};
/// A stray failure must not start a long search, but what the user asks for must not be missed.
constexpr Patience unasked{0.3, 0.04};
constexpr Patience asked{0.6, 0.01};
constexpr double usual_least_change = 0.25;

constexpr double sure = 0.997;
/// Below this, whether there is a change is the question, and not yet where.
constexpr double likely = 0.8;
/// A commit is run no more once this many failures were to be expected of it.
constexpr double most_expected_failures = 40;
constexpr double most_runs_a_block = 20;

constexpr auto rate_purpose = "to find where the share of failed runs changes";

struct RateChange {
  Direction direction = Up;
  std::size_t gap = 0;     ///< On the line that was searched.
  model::CommitId commit;  ///< On it, or on a branch that it merges.
  bool exact = false;
};

/// The commits of a line that have runs.
struct Sites {
  std::vector<std::size_t> places;
  std::vector<model::FailureCount> counts;
  std::set<std::size_t> untestable;

  model::FailureCount sum(std::size_t first, std::size_t end) const {
    model::FailureCount total;
    for (; first < end; ++first) {
      total.failed += counts[first].failed;
      total.runs += counts[first].runs;
    }
    return total;
  }

  /// The place nearest to `wanted` inside the gap that can be tested.
  std::optional<std::size_t> inside(std::size_t gap, std::size_t wanted) const {
    for (std::size_t away = 0; away <= untestable.size() + 1; ++away) {
      for (const std::size_t place : {wanted + away, wanted - away}) {
        if (places[gap] < place && place < places[gap + 1] && !untestable.contains(place)) {
          return place;
        }
      }
    }
    return std::nullopt;
  }
};

class RateSearch {
 public:
  RateSearch(const model::Report& report, const Evidence& evidence, const ArtifactLevels& levels,
             const ComparableBuilds& builds, Lines& lines, const RateQuestion& question)
      : report_(report), evidence_(evidence), builds_(builds), lines_(lines), question_(question) {
    for (const search::RunRecord& run : evidence.record.runs) {
      if (const auto failed = fails(run)) {
        counts_[run.subject.commit].failed += *failed ? 1 : 0;
        ++counts_[run.subject.commit].runs;
      }
    }
    for (const auto& [subject, build] : evidence.record.builds) {
      const std::vector<Build>& made = builds.builds_of(subject);
      const auto runs =
          made.empty() ? model::FailureCount() : levels.failures(made.back().artifact);
      if (build.evidence.state != model::BuildState::Built ||
          (runs.failed == runs.runs && runs.runs >= failures_of_a_broken_commit(levels))) {
        untestable_.insert(subject.commit);
      }
    }
  }

  Sites sites_on(const Line& line) const {
    Sites sites;
    for (const model::CommitId& commit : untestable_) {
      if (line.places.contains(commit)) {
        sites.untestable.insert(line.places.at(commit));
      }
    }
    std::map<std::size_t, model::FailureCount> counts;
    for (const auto& [commit, count] : counts_) {
      if (line.places.contains(commit) && !untestable_.contains(commit)) {
        counts[line.places.at(commit)] = count;
      }
    }
    for (const model::FailedStretch& broken : report_.failures) {
      if (!broken.within && line.places.contains(broken.last)) {
        const std::size_t last = line.places.at(broken.last);
        const auto first = line.places.find(broken.first);
        for (std::size_t place = first == line.places.end() ? last : first->second; place <= last;
             ++place) {
          sites.untestable.insert(place);
          counts.erase(place);
        }
      }
    }
    for (const auto& [place, count] : counts) {
      sites.places.push_back(place);
      sites.counts.push_back(count);
    }
    return sites;
  }

  /// Those that are settled, oldest first.
  std::vector<RateChange> changes_on(const Line& line, const Sites& sites,
                                     const Patience& patience) {
    std::vector<RateChange> changes;
    if (sites.places.size() < 2) {
      return changes;
    }
    const auto gaps = rate_changes(sites.counts, priors(line, sites, patience), least_change());
    for (const Direction direction : {Up, Down}) {
      std::vector<double> open;
      for (std::size_t gap = 0; gap < gaps.size(); ++gap) {
        const bool located =
            gaps[gap].chance[direction] >= sure && !sites.inside(gap, sites.places[gap]);
        open.push_back(located ? 0 : gaps[gap].chance[direction]);
        if (located) {
          settle(line, sites, {direction, gap}, gaps[gap], changes);
        }
      }
      const double mass = std::reduce(open.begin(), open.end());
      // A fall is no regression, so a faint sign of one is not worth a run.
      const double doubt_left = direction == Up ? patience.doubt_left : 0.5;
      if (mass > doubt_left && !probe(line, sites, gaps, open) && mass > likely) {
        const std::size_t gap = quantile(open, 0.99);
        changes.push_back({direction, gap, line.commits[sites.places[gap + 1]]});
      }
    }
    std::ranges::sort(changes, {}, &RateChange::gap);
    return changes;
  }

  /// Nothing for a run that cannot tell.
  std::optional<bool> fails(const search::RunRecord& run) const {
    if (!question_.metric) {
      return run.observation.failure.has_value();
    }
    return run.observation.failure ? std::nullopt
                                   : std::optional(!run.observation.values[*question_.metric]);
  }

  std::optional<Check> check;

 private:
  double least_change() const { return question_.least_change.value_or(usual_least_change); }

  /// By the commits in each gap. A night's new commits get half, however few they are.
  std::vector<double> priors(const Line& line, const Sites& sites, const Patience& patience) const {
    const std::size_t last = sites.places.back();
    const auto until = line.places.find(question_.searched_until.value_or(line.commits.front()));
    const std::size_t fresh = until == line.places.end() ? last : std::min(until->second, last);
    std::vector<double> priors;
    for (std::size_t gap = 0; gap + 1 < sites.places.size(); ++gap) {
      const double commits = search::real(sites.places[gap + 1] - sites.places[gap]);
      const double share = commits / search::real(last - sites.places.front());
      const double of_fresh = sites.places[gap] >= fresh ? commits / search::real(last - fresh) : 0;
      priors.push_back(patience.prior * (fresh < last ? (share + of_fresh) / 2 : share));
    }
    return priors;
  }

  /// The gap in which so much of the first change's chance is reached.
  static std::size_t quantile(const std::vector<double>& open, double share) {
    double left = share * std::min(1.0, std::reduce(open.begin(), open.end()));
    std::size_t gap = 0;
    while ((left -= open[gap]) > 0 && gap + 1 < open.size()) {
      ++gap;
    }
    return gap;
  }

  /// Returns false if all of `commits` have had their runs.
  bool run(const std::vector<model::CommitId>& commits, double high_rate) {
    std::vector<Subject> subjects;
    bool wanted = false;
    for (const model::CommitId& commit : commits) {
      subjects.push_back(lines_.subject_at(commit));
      const auto tried =
          std::ranges::count(evidence_.record.runs, subjects.back(), &search::RunRecord::subject);
      wanted = wanted || static_cast<double>(tried) * least_change() < most_expected_failures;
    }
    if (wanted && !check) {
      // About so many that a failure is as likely as none.
      const double times =
          std::clamp(std::round(std::numbers::ln2 / high_rate), 2.0, most_runs_a_block);
      check = run_in_turn(subjects, static_cast<std::size_t>(times), rate_purpose);
    }
    return wanted;
  }

  bool probe(const Line& line, const Sites& sites, const std::vector<RateGap>& gaps,
             const std::vector<double>& open) {
    const auto site = [&](std::size_t index) { return line.commits[sites.places[index]]; };
    const double mass = std::min(1.0, std::reduce(open.begin(), open.end()));
    const std::size_t gap = quantile(open, 0.5);
    const double rate = gaps[gap].high_rate;
    if (mass < likely) {
      return run({site(quantile(open, 0.15)), site(quantile(open, 0.85) + 1)}, rate);
    }
    // A commit that is built already will do if it halves the chances nearly as well.
    const double before =
        std::reduce(open.begin(), open.begin() + static_cast<std::ptrdiff_t>(gap)) / mass;
    const double through = before + open[gap] / mass;
    if (std::min(0.5 - before, through - 0.5) < 0.25 &&
        run({site(0.5 - before < through - 0.5 ? gap : gap + 1)}, rate)) {
      return true;
    }
    const double commits = search::real(sites.places[gap + 1] - sites.places[gap]);
    const auto middle = static_cast<std::size_t>(commits * (0.5 - before) / (through - before));
    const auto inside = sites.inside(gap, sites.places[gap] + middle);
    return (inside && run({line.commits[*inside]}, rate)) || run({site(gap), site(gap + 1)}, rate);
  }

  /// Whether the latest builds of the two, side by side, fail unalike more than once: a short
  /// outage can hit one block.
  bool differ_side_by_side(const Subject& low, const Subject& high) const {
    std::map<std::size_t, std::array<model::FailureCount, 2>> blocks;
    for (std::size_t i = 0; i < evidence_.artifacts.size(); ++i) {
      const search::RunRecord& run = evidence_.record.runs[i];
      const auto failed = run.subject == low || run.subject == high ? fails(run) : std::nullopt;
      if (failed && evidence_.artifacts[i] == builds_.builds_of(run.subject).back().artifact) {
        model::FailureCount& count = blocks[run.observation.block].at(run.subject == high ? 1 : 0);
        count.failed += *failed ? 1 : 0;
        ++count.runs;
      }
    }
    int lead = 0;
    for (const auto& [block, counts] : blocks) {
      if (counts[0].runs > 0 && counts[1].runs > 0 && counts[0].rate() != counts[1].rate()) {
        lead += counts[1].rate() > counts[0].rate() ? 1 : -1;
      }
    }
    return lead >= 2;
  }

  void settle(const Line& line, const Sites& sites, RateChange change, const RateGap& belief,
              std::vector<RateChange>& changes) {
    const model::CommitId& parent = line.commits[sites.places[change.gap]];
    change.commit = line.commits[sites.places[change.gap + 1]];
    const Subject before = lines_.subject_at(parent);
    const Subject after = lines_.subject_at(change.commit);
    if (auto rebuild = builds_.to_build_alike(before, after)) {
      check = check ? check : rebuild;
      return;
    }
    change.exact = change.direction == Up ? differ_side_by_side(before, after)
                                          : differ_side_by_side(after, before);
    if (!change.exact && run({parent, change.commit}, belief.high_rate)) {
      return;
    }
    change.exact = change.exact && sites.places[change.gap] + 1 == sites.places[change.gap + 1];
    if (change.exact && change.direction == Up && !merges_.contains(change.commit)) {
      look_into_merge(parent, change);
    }
    changes.push_back(change);
  }

  void look_into_merge(const model::CommitId& parent, RateChange& change) {
    const model::CommitId merge = change.commit;
    merges_.insert(merge);
    for (const model::CommitId& tip : lines_.ancestry().parents(merge)) {
      if (tip == parent) {
        continue;
      }
      const Line& branch = lines_.branch(parent, tip, merge);
      const bool was_busy = check.has_value();
      const model::CommitId& fork = branch.commits.front();
      if (!counts_.contains(fork) && !untestable_.contains(fork)) {
        run({fork}, 1);
      }
      const auto inner = changes_on(branch, sites_on(branch), asked);
      const auto cause = std::ranges::find_if(
          inner.rbegin(), inner.rend(),
          [&](const RateChange& each) { return each.direction == Up && each.commit != merge; });
      if (cause != inner.rend()) {
        change.commit = cause->commit;
        change.exact = cause->exact;
        return;
      }
      // The merge itself is the cause only once its branches are cleared.
      change.exact = change.exact && !was_busy && !check;
    }
  }

  const model::Report& report_;
  const Evidence& evidence_;
  const ComparableBuilds& builds_;
  Lines& lines_;
  const RateQuestion& question_;
  std::map<model::CommitId, model::FailureCount> counts_;
  std::set<model::CommitId> untestable_;
  std::set<model::CommitId> merges_;  ///< Those that are looked into.
};

/// Gives the stretch the kind and the words of a failure of its first commit, or else of any.
void add_example(model::FailedStretch& stretch, const Evidence& evidence, const RateSearch& search,
                 std::optional<std::size_t> metric) {
  bool own = false;
  for (const search::RunRecord& run : evidence.record.runs) {
    if (search.fails(run) == true && (!own || run.subject.commit == stretch.first)) {
      own = run.subject.commit == stretch.first;
      stretch.kind = run.observation.failure.value_or(model::FailureKind::Workload);
      stretch.reason = metric ? evidence.no_figure.at({run.subject, *metric}) : run.reason;
    }
  }
  stretch.metric = metric ? evidence.record.metrics[*metric].name : "";
}

}  // namespace

std::optional<Check> search_failure_rate(model::Report& report, const Evidence& evidence,
                                         const ArtifactLevels& levels,
                                         const ComparableBuilds& builds, Lines& lines,
                                         const RateQuestion& question) {
  RateSearch search(report, evidence, levels, builds, lines, question);
  const Line& line = lines.branch(report.old_end, report.new_end);
  const Sites sites = search.sites_on(line);
  // A metric that some runs lack is as rare as it is serious.
  const bool insists = question.least_change || question.metric;
  const auto changes = search.changes_on(line, sites, insists ? asked : unasked);

  std::vector<model::FailedStretch> stretches;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const bool rises = changes[i].direction == Up;
    const std::size_t start = i == 0 ? 0 : changes[i - 1].gap + 1;
    const std::size_t first = rises ? changes[i].gap + 1 : 0;
    const std::size_t next = rises ? i + 1 : i;
    const std::size_t end = next < changes.size() ? changes[next].gap + 1 : sites.places.size();
    if ((!rises && i > 0) || end <= first) {
      continue;
    }
    const bool falls_later =
        std::any_of(changes.begin() + static_cast<std::ptrdiff_t>(next), changes.end(),
                    [](const auto& later) { return later.direction == Down; });
    const std::size_t end_of_before = first;
    model::FailedStretch& stretch = stretches.emplace_back(model::FailedStretch{
        .first = rises ? changes[i].commit : line.commits[sites.places[first]],
        .last = line.commits[sites.places[end - 1]],
        .commits = sites.places[end - 1] - sites.places[first] + 1,
        .first_is_exact = rises && changes[i].exact,
        .reaches_new_end = !falls_later,
        .before = rises ? std::optional(sites.sum(start, end_of_before)) : std::nullopt,
        .within = sites.sum(first, end)});
    add_example(stretch, evidence, search, question.metric);
  }
  report.failures.insert(report.failures.end(), stretches.begin(), stretches.end());
  return search.check;
}

}  // namespace culprit::confirm
