#include "search/choose/schedule.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "search/choose/next_move.h"
#include "search/choose/task_batch.h"
#include "search/findings/creep.h"

namespace culprit::search {
namespace {

enum class Expectation { Met, Unmet, Unknown };

/// The ends bear an expectation out if they differ by half of it, and surely by something.
Expectation judge_expectation(const Analysis& analysis, double change) {
  const MetricSamples& samples = analysis.samples;
  if (!analysis.searched || samples.main_line.empty()) {
    return Expectation::Unmet;
  }
  const double expected = std::abs(samples.scale.distance(std::max(change, -0.999)));
  const Gaussian total = analysis.measured(samples.nodes[samples.main_line.front()],
                                           samples.nodes[samples.main_line.back()]);
  const double margin = analysis.margin(total.variance, analysis.risk);
  const double seen = analysis.trials.policy().expect_sign ? total.mean * std::copysign(1, change)
                                                           : std::abs(total.mean);
  if (seen >= expected / 2) {
    return seen > margin ? Expectation::Met : Expectation::Unknown;
  }
  return seen + margin < expected ? Expectation::Unmet : Expectation::Unknown;
}

struct RankedMove {
  const StepCandidate* candidate = nullptr;
  Move move;
  std::optional<Task> profile;  ///< Comes before the move.

  /// The last doubts about a small step wait for the survey, which often removes them at no cost.
  bool urgent() const {
    return !candidate->paired ||
           (!candidate->named && std::abs(candidate->change->size.mean) > beyond_jitter);
  }
  auto rank() const { return std::tuple(urgent(), candidate->regression, candidate->magnitude); }
};

class Scheduler {
 public:
  Scheduler(const Trials& trials, const Analyses& analyses)
      : trials_(&trials), graph_(&trials.graph()), analyses_(&analyses), batch_(trials, analyses) {
    for (const Analysis& analysis : analyses) {
      if (analysis.searched && analysis.samples.main_line.size() > 1) {
        searched_.push_back(&analysis);
      }
    }
  }

  Choice choose(const Checks& checks) {
    if (checks.contains(Stage::Builds)) {
      check(checks, Stage::Builds);
      return {batch_.tasks()};
    }
    check(checks, Stage::BrokenEnds);
    check(checks, Stage::Steps);
    measure_ends();
    retry_failures();
    const bool ends_tried =
        is_tried(graph_->main_line().front()) && is_tried(graph_->main_line().back());
    if (ends_tried) {
      for (const auto& [commit, among] : edge_points(*trials_)) {
        try_commits({commit}, halving(among));
      }
    }
    // A test that fails at both ends is more likely broken than the whole range.
    const bool spreads =
        !trials_->record().is_pass_or_fail() || is_skipped(graph_->main_line().front());
    if (spreads && (ends_tried ? !trials_->old_end() : !trials_->policy().expect)) {
      try_commits(spread_points(*trials_));
    }
    const Expectation expectation = ends_tried ? test_expectation() : Expectation::Unknown;
    if (expectation == Expectation::Met) {
      search();
    }
    for (const Stage stage : {Stage::LateSteps, Stage::BrokenCommits, Stage::Rates}) {
      if (batch_.idle() && (stage != Stage::Rates || expectation != Expectation::Unmet)) {
        check(checks, stage);
      }
    }
    return {batch_.tasks(), batch_.idle(), expectation == Expectation::Unmet};
  }

 private:
  void check(const Checks& checks, Stage stage) {
    for (auto [due, end] = checks.equal_range(stage); due != end; ++due) {
      batch_.check(due->second,
                   stage == Stage::Builds || stage == Stage::Steps || stage == Stage::LateSteps);
    }
  }

  void search() {
    run_new_end();
    try_both_sides(trials_->question().suspects);
    try_both_sides(trials_->question().leads);
    measure_switches();
    recheck_outliers();
    const std::vector<RankedMove> moves = rank_moves();
    pursue(moves, true);
    make_moves(survey_moves, trials_->policy().slots + trials_->record().pending.size());
    pursue(moves, false);
    make_moves(moves_against_doubts, 1);
    // Idle workers split further, at the price of some wasted builds.
    for (std::size_t most = 2; most <= most_tries_at_once; ++most) {
      for (const RankedMove& ranked : moves) {
        make(ranked.move, most);
      }
    }
    learn_noise();
    verify_creeps();
  }

  /// The new end gets several runs in any case, to see whether it fails now and then. Made early,
  /// they also tell the noise before the first turn is taken.
  void run_new_end() {
    const Trial* end = trials_->new_end();
    if (end != nullptr && !trials_->question().searched_until &&
        trials_->attempts(end->artifact).all() < runs_of_new_end) {
      batch_.measure({end->subject}, 1);
    }
  }

  bool is_tried(Index commit) const { return trials_->is_tried(trials_->subject(commit)); }

  bool is_skipped(Index commit) const {
    const Trial* trial = trials_->find(commit);
    return trial != nullptr && trial->status == Trial::Status::Skipped;
  }

  std::string halving(const CommitSet& commits) const {
    const auto parents = graph_->parents(commits.lowest());
    return "to halve the " + std::to_string(commits.count()) + " commits left in " +
           graph_->id(parents.empty() ? commits.lowest() : parents.front()).brief() + ".." +
           graph_->id(commits.highest()).brief();
  }

  void try_commits(const std::vector<Index>& commits, const std::string& purpose = {}) {
    for (const Index commit : commits) {
      if (!is_tried(commit)) {
        batch_.measure({trials_->subject(commit)}, 1, Task::Kind::Build, purpose);
      }
    }
  }

  /// A new end is run against the other end or, where the range has grown, against the last tip.
  /// A cache or a reused tree could hide the whole change, so the ends are built afresh.
  void measure_ends() {
    std::vector<Subject> ends;
    for (const Index end : {graph_->main_line().front(), graph_->main_line().back()}) {
      const Trial* trial = trials_->find(end);
      if (!trial || (trial->status == Trial::Status::Ready &&
                     trials_->attempts(trial->artifact).failed == 0)) {
        ends.push_back(trials_->subject(end));
      }
    }
    if (ends.size() == 1 && trials_->old_end()) {
      const bool grown = trials_->question().searched_until.has_value();
      const bool old = ends.front().commit == graph_->id(graph_->main_line().front());
      ends.push_back((old || grown ? trials_->new_end() : trials_->old_end())->subject);
    }
    batch_.measure(ends, 2, Task::Kind::FreshBuild);
  }

  /// One failed run condemns no commit, and one run that left a metric out excuses none.
  void retry_failures() {
    for (const Trial& trial : trials_->all()) {
      if (trial.untestable()) {
        continue;
      }
      const Attempts& attempts = trials_->attempts(trial.artifact);
      const auto lacks = [&](const Analysis& analysis) {
        return analysis.searched && !analysis.samples.nodes.empty() &&
               analysis.samples.artifacts[trial.artifact].empty();
      };
      if (attempts.good == 0 ? attempts.failed > 0
                             : attempts.all() < runs_for_a_lacking_metric &&
                                   std::ranges::any_of(*analyses_, lacks)) {
        batch_.measure({trial.subject}, 1);
      }
    }
  }

  Expectation test_expectation() {
    const auto expect = trials_->policy().expect;
    if (!expect || trials_->old_end() == trials_->new_end()) {
      return Expectation::Met;
    }
    bool unknown = !edge_points(*trials_).empty();
    for (const Analysis& analysis : *analyses_) {
      const Expectation verdict = judge_expectation(analysis, *expect);
      if (verdict == Expectation::Met) {
        return verdict;
      }
      unknown = unknown || verdict == Expectation::Unknown;
    }
    if (!unknown) {
      return Expectation::Unmet;
    }
    // Where the ends cannot say, the search goes ahead.
    if (trials_->attempts(trials_->new_end()->artifact).all() >= most_runs / 2) {
      return Expectation::Met;
    }
    batch_.measure({trials_->old_end()->subject, trials_->new_end()->subject}, 2);
    return Expectation::Unknown;
  }

  /// No search ends on a guess of the noise, least of all one that gives up because of it.
  void learn_noise() {
    for (const Analysis* analysis : searched_) {
      const MetricSamples& samples = analysis->samples;
      const double repeats =
          samples.noise.sigma > hopeless_noise ? repeats_to_give_up : least_repeats;
      if (batch_.idle() && !samples.noise.exact() &&
          std::round(samples.noise.degrees_of_freedom) < repeats) {
        repeat_pair(samples.nodes[samples.main_line.front()],
                    samples.nodes[samples.main_line.back()], 1);
      }
    }
  }

  void repeat_pair(const Node& a, const Node& b, std::size_t runs) {
    const auto attempts = [&](const Node& node) {
      return trials_->attempts(node.trial->artifact).all();
    };
    if (std::min(attempts(a), attempts(b)) < most_runs / 4) {
      batch_.measure({a.trial->subject, b.trial->subject}, runs);
    }
  }

  void try_both_sides(const std::vector<model::CommitId>& commits) {
    for (const model::CommitId& id : commits) {
      const auto suspect = graph_->find(id);
      if (suspect && graph_->range().contains(*suspect) && !graph_->parents(*suspect).empty()) {
        try_commits({*suspect, graph_->parents(*suspect).front()});
      }
    }
  }

  void measure_switches() {
    for (std::size_t span = 1; span < graph_->spans().size(); ++span) {
      const std::size_t place = graph_->spans()[span].first;
      const auto bracket = switch_bracket(*trials_, span);
      if (bracket && !(trials_->is_tried(bracket->before) && trials_->is_tried(bracket->after))) {
        batch_.measure({bracket->before, bracket->after}, 2, Task::Kind::FreshBuild);
      }
      try_commits({graph_->main_line()[place - 1], graph_->main_line()[place]});
    }
  }

  /// A commit whose runs the fit puts down as outliers may be the only sign of two steps.
  void recheck_outliers() {
    for (const Analysis* analysis : searched_) {
      for (std::size_t node = 0; node < analysis->samples.nodes.size(); ++node) {
        const Trial& trial = *analysis->samples.nodes[node].trial;
        const std::size_t most =
            analysis->samples.noise.exact() ? most_exact_runs : runs_of_an_odd_build;
        if (analysis->beliefs.outlier[node] > 0.5 &&
            trials_->attempts(trial.artifact).all() < most) {
          batch_.measure({trial.subject}, 1);
        }
      }
    }
  }

  std::vector<RankedMove> rank_moves() const {
    std::vector<RankedMove> moves;
    for (const Analysis* analysis : searched_) {
      for (const StepCandidate& candidate : analysis->candidates) {
        if (auto move = candidate.asked && !candidate.rounded ? best_move(*analysis, candidate)
                                                              : std::nullopt) {
          auto profile = move->split ? profile_for(*analysis, *candidate.change) : std::nullopt;
          moves.push_back({&candidate, std::move(*move), std::move(profile)});
        }
      }
    }
    std::ranges::stable_sort(moves, std::greater{}, &RankedMove::rank);
    return moves;
  }

  void pursue(const std::vector<RankedMove>& moves, bool urgent) {
    for (const RankedMove& ranked : moves) {
      if (ranked.urgent() == urgent && ranked.profile) {
        batch_.check(*ranked.profile, false);
      } else if (ranked.urgent() == urgent) {
        make(ranked.move, 1);
      }
    }
  }

  /// A split waits while `most` commits are being tried among its own.
  void make(const Move& move, std::size_t most) {
    if (batch_.full()) {
      return;
    }
    if (!move.split) {
      batch_.measure(move.subjects, move.runs);
      return;
    }
    SplitRequest request = *move.split;
    std::vector<Index> taken = batch_.being_tried();
    std::erase_if(taken, [&](Index commit) {
      return std::ranges::none_of(request.parts,
                                  [&](const auto& part) { return part.commits->contains(commit); });
    });
    request.taken = taken;
    if (const auto split = taken.size() < most ? best_split(*trials_, request) : std::nullopt) {
      const auto own = std::ranges::find_if(
          request.parts, [&](const auto& part) { return part.commits->contains(split->commit); });
      batch_.measure({trials_->subject(split->commit)}, move.runs, Task::Kind::Build,
                     halving(*own->commits));
    }
  }

  void make_moves(std::vector<Move> (*moves_of)(const Analysis&), std::size_t most) {
    for (const Analysis* analysis : searched_) {
      for (const Move& move : batch_.full() ? std::vector<Move>() : moves_of(*analysis)) {
        make(move, most);
      }
    }
  }

  void verify_creeps() {
    for (const Analysis* analysis : searched_) {
      if (!batch_.idle() || !analysis->samples.drift.moving) {
        continue;
      }
      for (const Creep& creep : find_creeps(*analysis)) {
        if (!creep.certain) {
          repeat_pair(analysis->samples.nodes[creep.from], analysis->samples.nodes[creep.to], 2);
        }
      }
    }
  }

  const Trials* trials_;
  const SearchGraph* graph_;
  const Analyses* analyses_;
  std::vector<const Analysis*> searched_;
  TaskBatch batch_;
};

}  // namespace

Choice choose_tasks(const Trials& trials, const Analyses& analyses, const Checks& checks) {
  return Scheduler(trials, analyses).choose(checks);
}

}  // namespace culprit::search
