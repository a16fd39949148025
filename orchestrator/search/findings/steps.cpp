#include "search/findings/steps.h"

#include <algorithm>
#include <set>
#include <utility>

#include "search/choose/next_move.h"
#include "search/findings/estimate.h"
#include "search/findings/step_checks.h"

namespace culprit::search {
namespace {

using Reason = model::OpenStep::Reason;

/// A candidate that is named, with what its own two commits measured.
struct Named {
  const StepCandidate* candidate = nullptr;
  const Node* before = nullptr;
  const Node* after = nullptr;
  CommitSet between;
  Gaussian size;  ///< Without the other changes that lie between them.
  bool reported = true;
  double dilution = 1;
};

class StepWriter {
 public:
  StepWriter(const Analysis& analysis, const Breakages& breakages, Checks& checks, Answer& answer)
      : analysis_(&analysis),
        graph_(&analysis.trials.graph()),
        samples_(&analysis.samples),
        breakages_(&breakages),
        checks_(&checks),
        answer_(&answer) {}

  std::vector<Explained> write() {
    for (const StepCandidate& candidate : analysis_->candidates) {
      if (analysis_->only_allows(candidate.regression) && candidate.change->step > 0.5) {
        answer_->magnitudes.push_back(candidate.magnitude);
      }
      if (candidate.named && !candidate.rounded) {
        add_named(candidate);
      } else {
        add_undecided(candidate);
      }
    }
    for (Named& named : named_) {
      if (graph_->parents(named.after->trial->commit).size() > 1) {
        excuse_merge(named);
      }
      drop_cherry_pick(named);
    }
    for (const Named& named : named_) {
      add_step(named);
    }
    add_lasting_doubts();
    return std::move(explained_);
  }

 private:
  void add_named(const StepCandidate& candidate) {
    Named named{&candidate, samples_->find(candidate.bracket->before),
                samples_->find(candidate.bracket->after)};
    const Index before = named.before->trial->commit;
    const Index after = named.after->trial->commit;
    named.between = graph_->ancestors(after) - graph_->ancestors(before);
    named.size = analysis_->measured(*named.before, *named.after);
    named.size.mean -= analysis_->others_between(*candidate.change, before, after);
    named.dilution = analysis_->cell(candidate.change->places.front()).dilution;
    named_.push_back(std::move(named));
  }

  double amount(const Named& named) const {
    const double end = named.after->pooled.level.mean;
    return samples_->scale.value(end) - samples_->scale.value(end - named.size.mean);
  }

  /// Changes are taken to multiply, and a merge gets the blame where they do not. It has none if it
  /// only undoes a step that one parent brought, or if that step's cost is fixed in the unit.
  void excuse_merge(Named& merge) {
    const auto parents = graph_->parents(merge.after->trial->commit);
    const double whole = samples_->scale.value(merge.after->pooled.level.mean) -
                         samples_->scale.value(merge.before->pooled.level.mean);
    double inside = 0;
    Named* undone = nullptr;
    for (Named& other : named_) {
      const Index culprit = other.after->trial->commit;
      const auto holders =
          std::ranges::count_if(parents, [&](Index tip) { return graph_->contains(tip, culprit); });
      if (other.reported && holders > 0 && holders < std::ssize(parents)) {
        inside += merge.between.contains(culprit) ? amount(other) : 0;
        const double error =
            analysis_->margin(other.size.variance + merge.size.variance, analysis_->risk);
        if (same_size(other.size.mean, -merge.size.mean) &&
            std::abs(other.size.mean + merge.size.mean) < std::max(least_named, error) &&
            (!undone || undone->after < other.after)) {
          undone = &other;
        }
      }
    }
    if (undone) {
      undone->reported = merge.reported = false;
      answer_->without_effect.push_back(undone->after->trial->subject.commit);
    } else if (std::abs(whole - inside) < same_size_within * std::abs(amount(merge))) {
      merge.reported = false;
    }
  }

  /// Diverged ends that each have a copy of one change do not differ by it.
  void drop_cherry_pick(Named& named) {
    const Index commit = named.after->trial->commit;
    for (Named& other : named_) {
      const Index copy = other.after->trial->commit;
      if (named.reported && other.reported && graph_->on_old_side(copy) &&
          !graph_->on_old_side(commit) && same_size(named.size.mean, other.size.mean) &&
          graph_->same_change(commit, copy)) {
        named.reported = other.reported = false;
        answer_->without_effect.push_back(graph_->id(commit));
      }
    }
  }

  void explain(const CommitSet& commits, double size) {
    explained_.push_back({commits, graph_->on_old_side(commits.highest()) ? -size : size});
  }

  /// The node's values in the blocks that also measured `partner`; all, if they repeat exactly.
  std::vector<double> paired_values(const Node& node, const Node& partner) const {
    const std::vector<RunRecord>& runs = analysis_->trials.record().runs;
    std::set<std::size_t> blocks;
    for (const Sample& sample : samples_->of(partner)) {
      blocks.insert(runs[sample.run].observation.block);
    }
    std::vector<double> values;
    for (const Sample& sample : samples_->of(node)) {
      if (const model::Observation& run = runs[sample.run].observation;
          blocks.contains(run.block) || samples_->noise.exact()) {
        values.push_back(*run.values[analysis_->metric]);
      }
    }
    return values;
  }

  /// The commits between the two in which the step may lie: the likeliest, listed oldest first.
  std::vector<Index> suspects_of(const Named& named) const {
    std::vector<Index> suspects;
    for (const Place& place : named.candidate->change->places) {
      if (place.chance > analysis_->risk || suspects.empty()) {
        (analysis_->cell(place).commits & named.between).for_ranges([&](Index first, Index end) {
          for (; first < end && suspects.size() < listed_candidates; ++first) {
            suspects.push_back(first);
          }
        });
      }
    }
    std::ranges::sort(suspects);
    return suspects;
  }

  void classify(const Named& named, model::Step& step) const {
    const Index after = named.after->trial->commit;
    const auto parents = graph_->parents(after);
    const bool adjacent = parents.front() == named.before->trial->commit;
    const std::vector<Index> suspects = suspects_of(named);
    if (adjacent && (parents.size() == 1 || suspects == std::vector{after})) {
      step.kind = parents.size() == 1 ? model::Step::Kind::Commit : model::Step::Kind::Interaction;
      step.span.commits = 1;
      return;
    }
    step.kind = adjacent ? model::Step::Kind::Merge : model::Step::Kind::Range;
    for (const Index suspect : suspects) {
      step.candidates.push_back(graph_->id(suspect));
    }
  }

  void add_branch(const Named& named, model::Step& step) const {
    const auto innermost = graph_->merged_by(named.after->trial->commit);
    step.merged_by = graph_->merges_of(named.after->trial->commit);
    if (innermost) {
      const Index parent = graph_->parents(*innermost).front();
      const CommitSet brought = graph_->ancestors(*innermost) - graph_->ancestors(parent);
      const double start =
          named.before->pooled.level.mean -
          analysis_->beliefs.sum_over(brought & graph_->ancestors(named.before->trial->commit))
              .mean;
      step.branch =
          span_between(*analysis_, parent, *innermost, start, analysis_->beliefs.sum_over(brought))
              .difference;
    }
  }

  void add_step(const Named& named) {
    explain(analysis_->cell(named.candidate->change->places.front()).commits, named.size.mean);
    if (!named.reported) {
      return;
    }
    model::Step step{
        .span = span_between(*analysis_, named.before->trial->commit, named.after->trial->commit,
                             named.after->pooled.level.mean - named.size.mean, named.size),
        .confidence = std::min(named.candidate->confidence, surest),
        .runs_before = paired_values(*named.before, *named.after),
        .runs_after = paired_values(*named.after, *named.before),
        .generation = named.after->trial->commit};
    classify(named, step);
    add_branch(named, step);
    sharpen(step.span.difference, *analysis_, *named.before, *named.after);
    // Calling a step minor loses it, so that takes the same care as naming it. But where figures
    // repeat, and neighbouring commits agree, the size is simply known.
    const double size = std::abs(named.size.mean);
    const bool is_known =
        samples_->noise.exact() && analysis_->beliefs.jitter <= backgrounds[0].jitter;
    const double most = is_known ? size / least_step
                                 : size + analysis_->margin(named.size.variance, analysis_->risk);
    const bool minor = most * named.dilution < 1 || named.candidate->change->step < analysis_->risk;
    // What an earlier question confirmed stays, but this one pays for no more than it asks.
    Checks unasked_for;
    Checks& checks = named.candidate->asked ? *checks_ : unasked_for;
    if (analysis_->trials.question().waives_checks) {
      (minor ? answer_->report.minor_steps : answer_->report.steps).push_back(std::move(step));
    } else if (minor) {
      if (minor_step_stands(analysis_->trials, named.before->trial->subject,
                            named.after->trial->subject, checks)) {
        answer_->report.minor_steps.push_back(std::move(step));
      }
    } else if (const auto doubt = doubt_about(named, step, checks)) {
      answer_->report.undecided.push_back({step.span,
                                           named.candidate->asked ? *doubt : Reason::NotAsked,
                                           {{step.span.before, step.span.after, step.confidence}}});
    } else {
      answer_->report.steps.push_back(std::move(step));
    }
  }

  std::optional<Reason> doubt_about(const Named& named, const model::Step& step,
                                    Checks& checks) const {
    if (checks_->contains(Stage::Builds) || answer_->cold_runs > 0) {
      return Reason::Unfinished;
    }
    if (auto check = breakages_->to_confirm_around(step)) {
      checks.emplace(Stage::BrokenEnds, std::move(*check));
      return Reason::Unfinished;
    }
    const bool smaller_ones_wait =
        std::ranges::any_of(analysis_->candidates, [&](const StepCandidate& other) {
          return other.asked && !other.paired && other.magnitude < named.candidate->magnitude;
        });
    return doubt_about_step(*analysis_, *named.candidate, step.span, smaller_ones_wait, checks);
  }

  /// The nearest commits that lack all of `commits` and that contain all.
  std::pair<Index, Index> ends_of(const CommitSet& commits) const {
    Index after = commits.highest();
    while (!(commits - graph_->ancestors(after)).empty() && graph_->merged_by(after)) {
      after = *graph_->merged_by(after);
    }
    Index before = after;
    while (!graph_->parents(before).empty() && !(graph_->ancestors(before) & commits).empty()) {
      // The commits of a chain that lie in one range can be skipped at once.
      Index lowest = before;
      (commits & CommitSet(0, before + 1)).for_ranges([&](Index first, Index end) {
        lowest = end > before && graph_->chain_end(first) > before ? first : lowest;
      });
      before = graph_->parents(lowest).empty() ? lowest : graph_->parents(lowest).front();
    }
    return {before, after};
  }

  void add_open(const std::vector<Place>& places, const Gaussian& size, Reason reason) {
    const Cell& likeliest = analysis_->cell(places.front());
    model::Undecided open{.reason = reason};
    CommitSet all;
    for (const Place& place : places) {
      const Cell& cell = analysis_->cell(place);
      const auto [before, after] = ends_of(cell.commits);
      open.candidates.push_back({graph_->id(before), graph_->id(after), place.chance});
      all = cell.direction == likeliest.direction ? all | cell.commits : all;
    }
    const auto [before, after] = ends_of(all);
    open.span = span_between(*analysis_, before, after,
                             analysis_->level_after(likeliest) - size.mean, size);
    open.more_runs =
        rounded(std::min(work_for_a_step(*analysis_, real(all.count()), size.mean).runs, 1e9));
    if (reason != Reason::NotAsked) {
      vet_ends_of(*analysis_, open.span, *checks_);
    }
    answer_->report.undecided.push_back(std::move(open));
  }

  void add_undecided(const StepCandidate& candidate) {
    Reason reason = Reason::NotAsked;
    if (candidate.rounded) {
      reason = Reason::Rounding;
    } else if (candidate.asked) {
      reason = best_move(*analysis_, candidate) ? Reason::Unfinished : Reason::Noise;
    }
    std::vector<Place> places = candidate.change->places;
    std::erase_if(places, [&](const Place& place) {
      return analysis_->cell(place).direction == 0 ||
             place.chance < analysis_->risk * aimed_risk_share;
    });
    if (!places.empty() &&
        candidate.change->step > (reason == Reason::Noise ? least_reported : 0.5)) {
      add_open(places, candidate.change->size, reason);
      explain(analysis_->cell(places.front()).commits, candidate.change->size.mean);
    }
  }

  /// What noise keeps open without there being any sign of a step.
  void add_lasting_doubts() {
    const auto lasts = [&](const Doubt& doubt) {
      return doubt.splits && doubt.plain > least_reported && is_asked(*analysis_, doubt);
    };
    if (!analysis_->searched || !is_hopeless(*analysis_, 1)) {
      return;
    }
    for (const Doubt& doubt : analysis_->beliefs.doubts) {
      if (lasts(doubt)) {
        const Gaussian size = analysis_->beliefs.sum_over(analysis_->cells.all[doubt.cell].commits);
        add_open({{doubt.cell, doubt.plain}}, {size.mean, square(doubt.size)}, Reason::Noise);
      }
    }
  }

  const Analysis* analysis_;
  const SearchGraph* graph_;
  const MetricSamples* samples_;
  const Breakages* breakages_;
  Checks* checks_;
  Answer* answer_;
  std::vector<Named> named_;
  std::vector<Explained> explained_;
};

}  // namespace

model::Span span_between(const Analysis& analysis, Index ancestor, Index descendant, double before,
                         const Gaussian& change) {
  const SearchGraph& graph = analysis.trials.graph();
  const double margin = analysis.margin(change.variance, 1 - analysis.trials.policy().confidence);
  model::Span span{
      .metric = analysis.trials.record().metrics[analysis.metric].name,
      .before = graph.id(ancestor),
      .after = graph.id(descendant),
      .commits = (graph.between(ancestor, descendant) & graph.range()).count(),
      .difference = analysis.samples.scale.difference(before, before + change.mean, margin)};
  if (graph.on_old_side(descendant)) {
    span.side = model::Side::Old;
    span.difference.regression = change.mean != 0 && !span.difference.regression;
  } else if (graph.turn() > 0 && !graph.on_old_side(ancestor)) {
    span.side = model::Side::New;
  }
  return span;
}

void sharpen(model::Difference& difference, const Analysis& analysis, const Node& from,
             const Node& to) {
  model::Metric rules = analysis.trials.record().metrics[analysis.metric];
  if (std::exchange(rules.min_change, 0) == 0 || !difference.change) {
    return;
  }
  const MetricSamples plain = read_samples(analysis.trials, analysis.metric, rules);
  const double variance = plain.find(from.trial->subject)->pooled.level.variance +
                          plain.find(to.trial->subject)->pooled.level.variance +
                          2 * square(analysis.beliefs.jitter);
  const double margin = analysis.margin(variance, 1 - analysis.trials.policy().confidence);
  const Scale& scale = plain.scale;
  difference.interval =
      scale.difference(scale.level(difference.before), scale.level(difference.after), margin)
          .interval;
}

std::vector<Explained> add_steps(const Analysis& analysis, const Breakages& breakages,
                                 Checks& checks, Answer& answer) {
  return StepWriter(analysis, breakages, checks, answer).write();
}

}  // namespace culprit::search
