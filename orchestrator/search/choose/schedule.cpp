#include "search/choose/schedule.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "search/choose/next_move.h"
#include "search/choose/probe_batch.h"
#include "search/choose/splitting.h"
#include "search/infer/creep.h"

namespace culprit::search {
namespace {

enum class Expectation { Met, Unmet, Unknown };

/// The ends bear an expectation out if they differ by half of it, and surely by something.
Expectation judge_expectation(const Analysis& analysis, double change) {
  if (analysis.series.nodes.empty()) {
    return Expectation::Unmet;
  }
  const double expected = std::abs(analysis.series.scale.distance(std::max(change, -0.999)));
  const Gaussian total = analysis.total();
  const double margin = analysis.margin(total.variance, analysis.risks.naming);
  const double seen = std::abs(total.mean);
  if (seen >= expected / 2) {
    return seen > margin ? Expectation::Met : Expectation::Unknown;
  }
  return seen + margin < expected ? Expectation::Unmet : Expectation::Unknown;
}

struct RankedMove {
  const Analysis* analysis = nullptr;
  const StepCandidate* lead = nullptr;
  Move move;

  bool likely() const { return lead->chance > 0.5; }
  /// The last doubts about a step wait for the survey, which often removes them at no cost.
  bool urgent() const { return likely() && !lead->named && (!lead->paired || lead->chance <= 0.9); }
  /// Likely regressions by size, likely improvements by size, doubts by chance, then last doubts.
  auto rank() const {
    const Scale& scale = analysis->series.scale;
    return std::tuple(urgent(), urgent() ? scale.is_regression(lead->size) : !likely(),
                      likely() ? scale.change(std::abs(lead->size)) : lead->chance);
  }
};

class Scheduler {
 public:
  Scheduler(const LineStatus& line, const std::vector<Analysis>& analyses)
      : line_(&line), analyses_(&analyses), agenda_(line, analyses) {}

  Choice choose() {
    measure_ends();
    retry_failures();
    if (!ends_tried()) {
      if (!line_->policy().expect) {
        survey();
      }
      return {agenda_.probes()};
    }
    for (const Position position : edge_points(*line_)) {
      try_commit(position);
    }
    if (const Expectation expectation = test_expectation(); expectation != Expectation::Met) {
      return {agenda_.probes(), expectation == Expectation::Unmet};
    }
    try_both_sides(line_->policy().suspects);
    try_both_sides(line_->evidence().switches);
    recheck_oddities();
    const std::vector<RankedMove> pursuits = rank_pursuits();
    pursue(pursuits, true);
    survey();
    pursue(pursuits, false);
    speculate(pursuits);
    learn_noise();
    verify_creeps();
    return {agenda_.probes()};
  }

 private:
  bool is_tried(Position position) const {
    const TriedCommit* site = line_->site(position);
    return site != nullptr && site->status != TriedCommit::Status::Ready;
  }

  bool ends_tried() const { return is_tried(0) && is_tried(line_->last()); }

  void try_commit(Position position, std::size_t runs = 1) {
    if (!is_tried(position)) {
      agenda_.measure({position}, runs);
    }
  }

  /// A new end is run against the other end or, where the line has grown, against the last tip.
  void measure_ends() {
    std::vector<Position> ends;
    for (const Position end : {Position{0}, line_->last()}) {
      const TriedCommit* site = line_->site(end);
      if (!site || (site->status == TriedCommit::Status::Ready &&
                    line_->attempts(site->subject).failed == 0)) {
        ends.push_back(end);
      }
    }
    if (ends.size() == 1 && line_->old_end()) {
      const bool grown = line_->policy().searched_until.has_value();
      ends.push_back(ends.front() == 0 || grown ? *line_->new_end() : *line_->old_end());
    }
    agenda_.measure(ends, 2);
  }

  /// One failed run condemns no commit, and one run that left a metric out excuses none.
  void retry_failures() {
    for (const TriedCommit& site : line_->sites()) {
      if (site.untestable()) {
        continue;
      }
      const Attempts& attempts = line_->attempts(site.subject);
      const auto lacks = [&](const Analysis& analysis) {
        return analysis.searched && !analysis.series.nodes.empty() &&
               analysis.series.subjects[site.subject].empty();
      };
      if (attempts.good == 0 ? attempts.failed > 0
                             : attempts.all() < 3 && std::ranges::any_of(*analyses_, lacks)) {
        agenda_.measure({site.position}, 1);
      }
    }
  }

  Expectation test_expectation() {
    if (!line_->policy().expect || line_->old_end() == line_->new_end()) {
      return Expectation::Met;
    }
    bool unknown = !edge_points(*line_).empty();
    for (const Analysis& analysis : *analyses_) {
      const auto verdict = analysis.searched ? judge_expectation(analysis, *line_->policy().expect)
                                             : Expectation::Unmet;
      if (verdict == Expectation::Met) {
        return verdict;
      }
      unknown = unknown || verdict == Expectation::Unknown;
    }
    if (!unknown) {
      return Expectation::Unmet;
    }
    // Where the ends cannot say, the search goes ahead.
    if (line_->attempts(line_->site(*line_->new_end())->subject).all() >= most_runs / 2) {
      return Expectation::Met;
    }
    agenda_.measure({*line_->old_end(), *line_->new_end()}, 2);
    return Expectation::Unknown;
  }

  void try_both_sides(const std::vector<Position>& commits) {
    for (const Position position : commits) {
      if (position > 0 && position <= line_->last()) {
        try_commit(position);
        try_commit(position - 1);
      }
    }
  }

  /// A commit whose runs the fit puts down as outliers may be the only sign of two steps.
  void recheck_oddities() {
    for (const Analysis& analysis : *analyses_) {
      for (std::size_t node = 0; analysis.searched && node < analysis.own.size(); ++node) {
        const Node& odd = analysis.series.nodes[node];
        const Gaussian& own = odd.pooled.level;
        const double stray = std::abs(own.mean - analysis.posterior.levels[node]);
        const bool strays =
            stray > 0.8 && square(stray) > 4 * (own.variance + square(analysis.priors.jitter));
        if ((strays ||
             analysis.own[node].inliers < 0.4 * real(analysis.series.samples(node).size())) &&
            line_->attempts(odd.subject).all() < 8) {
          agenda_.measure({odd.first}, 1);
        }
      }
    }
  }

  std::vector<RankedMove> rank_pursuits() const {
    std::vector<RankedMove> pursuits;
    for (const Analysis& analysis : *analyses_) {
      for (const StepCandidate& lead : analysis.leads) {
        if (auto move = lead.asked ? best_move(*line_, analysis, lead) : std::nullopt) {
          pursuits.push_back({&analysis, &lead, std::move(*move)});
        }
      }
    }
    std::ranges::stable_sort(pursuits, std::greater{}, &RankedMove::rank);
    return pursuits;
  }

  void pursue(const std::vector<RankedMove>& pursuits, bool urgent) {
    for (const RankedMove& pursuit : pursuits) {
      if (pursuit.urgent() != urgent || agenda_.full()) {
        continue;
      }
      if (pursuit.move.repeat.empty()) {
        split(pursuit, 1);
      } else {
        agenda_.measure(pursuit.move.repeat, pursuit.move.runs);
      }
    }
  }

  /// Tries one more commit in the move's gap, unless `most` are being tried there.
  void split(const RankedMove& pursuit, std::ptrdiff_t most) {
    const Position before = pursuit.analysis->series.before(pursuit.move.gap);
    const Position after = pursuit.analysis->series.after(pursuit.move.gap);
    const auto inside = [&](Position position) { return before < position && position < after; };
    const std::vector<Position> taken = agenda_.being_tried();
    if (std::ranges::count_if(taken, inside) >= most) {
      return;
    }
    // A wide gap is split where the survey would have to split it anyway.
    std::optional<Position> position;
    if (after - before > line_->survey_spacing() && line_->evidence().inert.empty()) {
      const auto points = survey_points(*line_);
      const auto found = std::ranges::find_if(
          points, [&](Position p) { return inside(p) && !agenda_.is_busy(p); });
      position = found != points.end() ? std::optional(*found) : std::nullopt;
    }
    position = position ? position : split_gap(*line_, before, after, pursuit.move.share, taken);
    if (position) {
      try_commit(*position, pursuit.move.runs);
    }
  }

  void survey() {
    if (agenda_.full()) {
      return;
    }
    for (const Position position : survey_points(*line_)) {
      try_commit(position);
    }
  }

  /// Idle workers split the gaps of likely steps further, at the price of some wasted builds.
  void speculate(const std::vector<RankedMove>& pursuits) {
    for (std::ptrdiff_t most = 1; most <= 3; ++most) {
      for (const RankedMove& pursuit : pursuits) {
        if (!agenda_.full() && pursuit.analysis->suspicion(pursuit.move.gap) > 0.5) {
          split(pursuit, most);
        }
      }
    }
  }

  /// No search ends on a guess of the noise, least of all one that gives up because of it: a few
  /// early outliers look like a hopeless machine.
  void learn_noise() {
    for (const Analysis& analysis : *analyses_) {
      const MetricSamples& series = analysis.series;
      const double least_repeats = analysis.priors.sigma > 1.5 ? 30 : 5;
      if (agenda_.idle() && analysis.searched && series.gaps() > 0 &&
          series.noise.degrees_of_freedom < least_repeats) {
        repeat_pair(series.nodes.front(), series.nodes.back());
      }
    }
  }

  void verify_creeps() {
    for (const Analysis& analysis : *analyses_) {
      if (!agenda_.idle() || !analysis.series.drift.moving) {
        continue;
      }
      for (const Creep& creep : find_creeps(*line_, analysis)) {
        if (!creep.certain) {
          repeat_pair(analysis.series.nodes[creep.from], analysis.series.nodes[creep.to]);
        }
      }
    }
  }

  void repeat_pair(const Node& a, const Node& b) {
    if (std::min(line_->attempts(a.subject).all(), line_->attempts(b.subject).all()) <
        most_runs / 4) {
      agenda_.measure({a.first, b.last}, 2);
    }
  }

  const LineStatus* line_;
  const std::vector<Analysis>* analyses_;
  ProbeBatch agenda_;
};

}  // namespace

Choice choose_probes(const LineStatus& line, const std::vector<Analysis>& analyses) {
  return Scheduler(line, analyses).choose();
}

}  // namespace culprit::search
