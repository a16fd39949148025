#include "search/failures/rate_search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <random>
#include <set>

#include "search/check_tuning.h"
#include "search/stats/numbers.h"

namespace culprit::search {
namespace {

constexpr auto rate_purpose = "to find where the share of bad runs changes";

/// The main line, or a branch from where it parts up to its merge.
struct Line {
  const SearchGraph& graph;
  std::vector<Index> branch;

  Index at(std::size_t place) const { return (branch.empty() ? graph.main_line() : branch)[place]; }
  std::optional<std::size_t> place_of(Index commit) const {
    if (branch.empty()) {
      return graph.place_on_main_line(commit);
    }
    const auto found = std::ranges::lower_bound(branch, commit);
    return found != branch.end() && *found == commit
               ? std::optional<std::size_t>(found - branch.begin())
               : std::nullopt;
  }
};

Line branch_of(const SearchGraph& graph, Index merge, Index tip) {
  const CommitSet trunk = graph.ancestors(graph.parents(merge).front());
  Line line{graph, {merge, tip}};
  while (!trunk.contains(line.branch.back()) && !graph.parents(line.branch.back()).empty()) {
    line.branch.push_back(graph.parents(line.branch.back()).front());
  }
  std::ranges::reverse(line.branch);
  return line;
}

/// The commits of a line that have runs.
struct Sites {
  std::vector<std::size_t> places;
  std::vector<model::FailureCount> counts;
  std::set<std::size_t> untestable;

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
  RateSearch(const Trials& trials, const RateQuestion& question,
             const std::vector<model::FailedStretch>& broken)
      : trials_(trials), graph_(trials.graph()), question_(question), broken_(broken) {
    const std::vector<RunRecord>& runs = trials.record().runs;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const Trial* trial = trials.find(runs[run].subject);
      if (trial != nullptr && !trial->untestable() && question.is_bad[run]) {
        counts_[trial->commit].add_run(*question.is_bad[run]);
      }
    }
  }

  Sites sites_on(const Line& line) const {
    Sites sites;
    for (const Trial& trial : trials_.all()) {
      if (const auto place = line.place_of(trial.commit); place && trial.untestable()) {
        sites.untestable.insert(*place);
      }
    }
    for (const model::FailedStretch& broken : broken_) {
      const auto last = broken.within ? std::nullopt : line.place_of(*graph_.find(broken.last));
      for (auto place = last ? line.place_of(*graph_.find(broken.first)) : last;
           place && place < last; ++*place) {
        sites.untestable.insert(*place);
      }
    }
    std::map<std::size_t, model::FailureCount> counts;
    for (const auto& [commit, count] : counts_) {
      if (const auto place = line.place_of(commit); place && !sites.untestable.contains(*place)) {
        counts[*place] = count;
      }
    }
    for (const auto& [place, count] : counts) {
      sites.places.push_back(place);
      sites.counts.push_back(count);
    }
    return sites;
  }

  /// By gap between the sites.
  std::map<std::size_t, RateChange> changes_on(const Line& line, const Sites& sites,
                                               const Patience& patience) {
    std::map<std::size_t, RateChange> changes;
    if (sites.places.size() < 2) {
      return changes;
    }
    const auto site = [&](std::size_t index) { return line.at(sites.places[index]); };
    const auto gaps =
        rate_changes(sites.counts, priors(line, sites, patience), question_.least_change);
    for (const Direction direction : {Up, Down}) {
      const std::optional<Task> earlier = check;
      std::vector<double> open;
      for (std::size_t gap = 0; gap < gaps.size(); ++gap) {
        const double chance = gaps[gap].chance[direction];
        const bool located = chance >= sure_of_a_rate && !sites.inside(gap, sites.places[gap]);
        open.push_back(located ? 0 : chance);
        if (located) {
          changes[gap] = settled({direction == Up, site(gap), site(gap + 1), chance}, gaps[gap]);
        }
      }
      const double mass = std::min(1.0, std::reduce(open.begin(), open.end()));
      // A fall is no regression, so a faint sign of one is not worth a run.
      if (mass > std::max(patience.doubt_left, direction == Up ? 0 : 0.5)) {
        const bool stuck = !probe(line, sites, gaps, open);
        if (const std::size_t gap = quantile(open, 0.99); mass > likely_change) {
          changes.try_emplace(gap, RateChange{direction == Up, site(quantile(open, 0.01)),
                                              site(gap + 1), mass, stuck});
        }
      }
      check = question_.asked[direction] ? check : earlier;
    }
    return changes;
  }

  std::optional<Task> check;

 private:
  /// By the commits in each gap. A night's new commits get half, however few they are.
  std::vector<double> priors(const Line& line, const Sites& sites, const Patience& patience) const {
    const std::size_t last = sites.places.back();
    const auto& searched = trials_.question().searched_until;
    const auto until = searched ? graph_.find(*searched) : std::nullopt;
    const std::size_t fresh = std::min(until ? line.place_of(*until).value_or(last) : last, last);
    std::vector<double> priors;
    for (std::size_t gap = 0; gap + 1 < sites.places.size(); ++gap) {
      const double commits = real(sites.places[gap + 1] - sites.places[gap]);
      const double share = commits / real(last - sites.places.front());
      const double of_fresh = sites.places[gap] >= fresh ? commits / real(last - fresh) : 0;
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
  bool run(const std::vector<Index>& commits, double high_rate) {
    std::vector<Subject> subjects;
    bool wanted = false;
    for (const Index commit : commits) {
      subjects.push_back(trials_.subject(commit));
      const auto tried =
          std::ranges::count(trials_.record().runs, subjects.back(), &RunRecord::subject);
      wanted =
          wanted || static_cast<double>(tried) * question_.least_change < most_expected_failures;
    }
    if (wanted && !check) {
      // About so many that a failure is as likely as none.
      const double times =
          std::clamp(std::round(std::numbers::ln2 / high_rate), 2.0, most_runs_a_block);
      check = run_in_turn(subjects, static_cast<std::size_t>(times), rate_purpose);
      // In strict turns, a stall at every other run would always hit the same commit.
      std::seed_seq seed{trials_.policy().seed, std::uint64_t{trials_.record().runs.size()}};
      std::ranges::shuffle(check->subjects, std::minstd_rand(seed));
    }
    return wanted;
  }

  bool probe(const Line& line, const Sites& sites, const std::vector<RateGap>& gaps,
             const std::vector<double>& open) {
    const auto site = [&](std::size_t index) { return line.at(sites.places[index]); };
    const double mass = std::min(1.0, std::reduce(open.begin(), open.end()));
    const std::size_t gap = quantile(open, 0.5);
    const double rate = gaps[gap].high_rate;
    const std::vector outer{site(quantile(open, 0.15)), site(quantile(open, 0.85) + 1)};
    if (mass < likely_change) {
      // Until a run has gone wrong, the latest commit in doubt speaks for all before it.
      const bool any_bad = std::ranges::any_of(sites.counts, &model::FailureCount::failed);
      return run(any_bad ? outer : std::vector{site(quantile(open, 0.99) + 1)}, rate);
    }
    // A commit that is built already will do if it halves the chances nearly as well.
    const double before =
        std::reduce(open.begin(), open.begin() + static_cast<std::ptrdiff_t>(gap)) / mass;
    const double through = before + open[gap] / mass;
    const std::size_t nearest = 0.5 - before < through - 0.5 ? gap : gap + 1;
    // If its rate is known and both sides stay likely, they stand for different changes.
    const bool is_known = real(sites.counts[nearest].runs) * rate >= telling_expected_failures;
    if (std::min(0.5 - before, through - 0.5) < 0.25 &&
        run(is_known ? outer : std::vector{site(nearest)}, rate)) {
      return true;
    }
    const double commits = real(sites.places[gap + 1] - sites.places[gap]);
    const auto middle = static_cast<std::size_t>(commits * (0.5 - before) / (through - before));
    const auto inside = sites.inside(gap, sites.places[gap] + middle);
    return (inside && run({line.at(*inside)}, rate)) || run({site(gap), site(gap + 1)}, rate);
  }

  /// Whether the latest builds of the two, side by side, fail unalike more than once: a short
  /// outage can hit one block.
  bool differ_side_by_side(const Subject& low, const Subject& high) const {
    std::map<std::size_t, std::array<model::FailureCount, 2>> blocks;
    for (std::size_t i = 0; i < question_.is_bad.size(); ++i) {
      const RunRecord& run = trials_.record().runs[i];
      if ((run.subject == low || run.subject == high) && question_.is_bad[i] &&
          run.artifact == trials_.builds().builds_of(run.subject).back().artifact) {
        model::FailureCount& count = blocks[run.observation.block].at(run.subject == high ? 1 : 0);
        count.add_run(*question_.is_bad[i]);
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

  RateChange settled(RateChange change, const RateGap& belief) {
    const Subject before = trials_.subject(change.before);
    const Subject after = trials_.subject(change.after);
    if (auto rebuild = trials_.builds().to_build_alike(before, after)) {
      check = check ? check : rebuild;
      return change;
    }
    const bool shown =
        change.rises ? differ_side_by_side(before, after) : differ_side_by_side(after, before);
    change.settled = shown || !run({change.before, change.after}, belief.high_rate);
    const auto parents = graph_.parents(change.after);
    change.exact = shown && !parents.empty() && parents.front() == change.before;
    if (change.exact && !trials_.policy().stop_at_merges && merges_.insert(change.after).second) {
      for (const Index tip : parents.subspan(1)) {
        if (const auto cause = cause_on(branch_of(graph_, change.after, tip), change.rises)) {
          return *cause;
        }
        // The merge itself is the cause only once its branches are cleared.
        change.exact = change.exact && !check;
      }
    }
    return change;
  }

  std::optional<RateChange> cause_on(const Line& branch, bool rises) {
    if (const Index fork = branch.at(0);
        !counts_.contains(fork) && !trials_.is_untestable(trials_.subject(fork))) {
      run({fork}, 1);
    }
    std::optional<RateChange> cause;
    for (const auto& [gap, change] : changes_on(branch, sites_on(branch), insistent)) {
      if (change.settled && change.rises == rises && change.after != branch.branch.back()) {
        cause = change;
      }
    }
    return cause;
  }

  const Trials& trials_;
  const SearchGraph& graph_;
  const RateQuestion& question_;
  const std::vector<model::FailedStretch>& broken_;
  std::map<Index, model::FailureCount> counts_;
  std::set<Index> merges_;  ///< Those that are looked into.
};

}  // namespace

std::vector<RateStretch> search_rate(const Trials& trials, const RateQuestion& question,
                                     const std::vector<model::FailedStretch>& broken,
                                     Checks& checks) {
  RateSearch search(trials, question, broken);
  const Line line{trials.graph(), {}};
  const Sites sites = search.sites_on(line);
  const auto changes = search.changes_on(line, sites, question.patience);
  if (search.check) {
    checks.emplace(Stage::Rates, *search.check);
  }
  std::vector<RateStretch> stretches;
  for (std::size_t site = 0; site < sites.places.size(); ++site) {
    if (site == 0 || changes.contains(site - 1)) {
      stretches.push_back({site == 0 ? std::nullopt : std::optional(changes.at(site - 1)),
                           line.at(sites.places[site])});
    }
    RateStretch& stretch = stretches.back();
    stretch.last = line.at(sites.places[site]);
    stretch.commits = sites.places[site] - *line.place_of(stretch.first) + 1;
    stretch.count.add(sites.counts[site]);
  }
  return stretches;
}

}  // namespace culprit::search
