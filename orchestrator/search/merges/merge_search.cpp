#include "search/merges/merge_search.h"

#include <algorithm>
#include <cmath>

#include "search/choose/line_planner.h"

namespace culprit::search {
namespace {

/// Among more commits that cannot be tested, searching every merged branch would cost too much.
constexpr std::size_t most_branches_in_a_range = 8;
/// A cost that is fixed in seconds is a smaller share on a branch with a slower base. Below this
/// share of the merge's step, though, the branch does not explain it.
constexpr double least_dilution = 1.0 / 3;

bool spans_switch(const LineView& view, const model::LineStep& step) {
  return std::ranges::any_of(view.switches(), [&](model::Position position) {
    return step.before < position && position <= step.after;
  });
}

bool could_explain(const model::Span& span, const model::Span& merge) {
  return span.metric == merge.metric && span.difference.regression == merge.difference.regression;
}

bool has_culprit_for(const RangeFindings& verdict, const std::string& metric, bool regression) {
  return std::ranges::any_of(verdict.steps, [&](const model::Step& step) {
    return step.span.metric == metric && step.span.difference.regression == regression;
  });
}

/// The branch, from end to end, moves enough and the right way to be the cause of the merge's step.
bool carries(const model::LineFindings& branch, const model::LineStep& merge) {
  const auto& total = branch.metrics.at(merge.metric).total;
  return total && total->regression == merge.difference.regression &&
         total->magnitude >= least_dilution * merge.difference.magnitude &&
         (!total->interval || total->interval->low * total->interval->high > 0);
}

}  // namespace

MergeSearch::MergeSearch(ChainCache& chains, const Record& record, const Question& question)
    : chains_(chains),
      record_(record),
      question_(question),
      main_(chains.between(question.old_end, question.new_end)) {}

std::vector<const CommitChain*> MergeSearch::lines() const {
  std::vector<const CommitChain*> all;
  all.reserve(examined_.size());
  for (const auto& [key, examined] : examined_) {
    all.push_back(key.first);
  }
  return all;
}

model::Policy MergeSearch::policy_for(const LineView& view) {
  model::Policy policy = question_.policy;
  for (const model::CommitId& suspect : question_.suspects) {
    if (const auto index = chains_.locate(view.line(), suspect)) {
      policy.suspects.push_back(view.gap_of(*index));
    }
  }
  if (&view.line() != &main_) {
    // A branch is surveyed at the main line's spacing, in commits.
    const double shorter =
        static_cast<double>(main_.commits().size()) / static_cast<double>(view.length());
    policy.resolution = std::clamp(policy.resolution * shorter, policy.resolution, 1.0);
    policy.expect.reset();
  } else if (question_.searched_until) {
    if (const auto index = main_.index_of(*question_.searched_until)) {
      policy.searched_until = view.position_of(*index);
    }
  }
  return policy;
}

Task MergeSearch::task_for(const LineView& view, const model::LineProbe& probe) const {
  Task task{.kind = Task::Kind::Run};
  for (const model::Position position : probe.positions) {
    task.subjects.push_back(view.subject_at(position));
  }
  if (probe.kind == model::LineProbe::Kind::Build) {
    // A reused tree could hide the whole change, so the ends are built clean. So is a commit that
    // fills the last gap of a bisection, which would have to be built again before it is named.
    const model::Position position = probe.positions.front();
    const auto tried = [&](model::Position at) {
      return record_.builds.contains(view.subject_at(at));
    };
    const bool end = position == 0 || position + 1 == view.length();
    const bool clean = end ? &view.line() == &main_ : tried(position - 1) && tried(position + 1);
    task.kind = clean ? Task::Kind::CleanBuild : Task::Kind::Build;
  }
  return task;
}

const Examined& MergeSearch::examine(const CommitChain& line, const Descent& descent) {
  const std::pair key(&line, descent.lowered_thresholds);
  if (const auto known = examined_.find(key); known != examined_.end()) {
    return known->second;
  }
  const LineView view(line, record_);
  model::Evidence evidence = view.evidence(chains_.inert(line));
  for (const auto& [metric, threshold] : descent.lowered_thresholds) {
    evidence.metrics[metric].threshold = threshold;
  }
  model::LinePlan plan = plan_line(evidence, policy_for(view));

  // What is already narrowed to a merge is finished first, the largest regression before the rest.
  std::ranges::stable_sort(plan.findings.steps, std::greater(), [](const model::LineStep& step) {
    return std::pair(step.difference.regression, step.difference.magnitude);
  });
  RangeFindings verdict;
  for (const model::LineStep& step : plan.findings.steps) {
    absorb(verdict, judge_step(view, step, descent));
  }
  for (const model::BrokenStretch& broken : plan.findings.failures) {
    absorb(verdict, judge_failure(view, broken, descent));
  }
  RangeFindings own{.busy = !plan.probes.empty() || !evidence.pending.empty(),
                    .remaining = plan.remaining};
  for (const model::LineProbe& probe : plan.probes) {
    own.tasks.push_back(task_for(view, probe));
  }
  for (const model::OpenStep& open : plan.findings.undecided) {
    own.undecided.push_back(undecided_of(view, open));
  }
  for (const model::Stretch& creep : plan.findings.gradual) {
    own.gradual.push_back(view.span(creep.metric, creep.before, creep.after, creep.difference));
  }
  absorb(verdict, own);
  for (const model::LineStep& minor : plan.findings.minor_steps) {
    model::Step step = step_of(view, record_, minor);
    step.merged_by = descent.merges;
    absorb(verdict, name(view, minor, step, &RangeFindings::minor_steps));
  }
  return examined_[key] = {std::move(plan.findings), std::move(verdict)};
}

std::vector<MergeSearch::Branch> MergeSearch::branches_in(const LineView& view,
                                                          model::Position before,
                                                          model::Position after,
                                                          const Descent& descent) {
  const CommitChain& line = view.line();
  std::vector<Branch> branches;
  for (std::size_t index = view.index_at(before) + 1; index <= view.index_at(after); ++index) {
    for (const CommitChain* branch : chains_.branches_at(line, index)) {
      branches.push_back({branch, descent});
      branches.back().descent.merges.push_back(
          line.commits()[index <= line.turn() ? index - 1 : index]);
    }
    if (branches.size() > most_branches_in_a_range &&
        view.index_at(after) > view.index_at(before) + 1) {
      return {};
    }
  }
  return branches;
}

RangeFindings MergeSearch::name(const LineView& view, const model::LineStep& found,
                                const model::Step& step,
                                std::vector<model::Step> RangeFindings::* list) const {
  RangeFindings verdict;
  for (const model::Position position : {found.before, found.after}) {
    const Task rebuild{Task::Kind::CleanBuild, {view.subject_at(position)}};
    if (!record_.builds.at(rebuild.subjects.front()).clean) {
      verdict.busy = true;
      ++verdict.remaining.builds;
      if (std::ranges::find(record_.pending, rebuild) == record_.pending.end()) {
        verdict.tasks.push_back(rebuild);
      }
    }
  }
  if (verdict.busy) {
    verdict.undecided.push_back(
        {.span = step.span, .candidates = {{step.span.before, step.span.after, step.confidence}}});
  } else if (spans_switch(view, found)) {
    verdict.switch_effects.push_back(step.span);
  } else {
    (verdict.*list).push_back(step);
  }
  return verdict;
}

RangeFindings MergeSearch::judge_step(const LineView& view, const model::LineStep& found,
                                      const Descent& descent) {
  if (!spans_switch(view, found)) {
    if (const auto branches = branches_in(view, found.before, found.after, descent);
        !branches.empty()) {
      return judge_merges(view, found, descent, branches);
    }
  }
  model::Step step = step_of(view, record_, found);
  step.merged_by = descent.merges;
  return name(view, found, step, &RangeFindings::steps);
}

const Examined& MergeSearch::examine_for(const Branch& branch, const model::LineStep& merge_step) {
  const Examined& plain = examine(*branch.line, branch.descent);
  const model::Metric& metric = record_.metrics[merge_step.metric];
  if (plain.verdict.busy || !carries(plain.findings, merge_step) ||
      plain.findings.metrics[merge_step.metric].total->magnitude >= std::log1p(metric.threshold) ||
      has_culprit_for(plain.verdict, metric.name, merge_step.difference.regression)) {
    return plain;
  }
  // The branch as a whole stays under the threshold, yet its merge does not.
  Descent closer = branch.descent;
  closer.lowered_thresholds[merge_step.metric] = metric.threshold / 2;
  return examine(*branch.line, closer);
}

RangeFindings MergeSearch::judge_merges(const LineView& view, const model::LineStep& found,
                                        const Descent& descent,
                                        const std::vector<Branch>& branches) {
  model::Step merge = step_of(view, record_, found);
  merge.merged_by = descent.merges;
  RangeFindings verdict;
  bool carried = false;
  bool all_measured = true;
  for (const Branch& branch : branches) {
    const Examined& examined = examine_for(branch, found);
    absorb(verdict, examined.verdict);
    carried = carried || carries(examined.findings, found);
    all_measured = all_measured && examined.findings.old_end == 0 &&
                   examined.findings.new_end == LineView(*branch.line, record_).length() - 1;
  }
  for (model::FailedStretch& failure : verdict.failures) {
    failure.reaches_new_end = false;
  }
  const auto explains = [&](const model::Span& span) { return could_explain(span, merge.span); };
  if (has_culprit_for(verdict, merge.span.metric, merge.span.difference.regression) ||
      std::ranges::any_of(verdict.undecided, explains, &model::Undecided::span)) {
    return verdict;
  }
  if (verdict.busy) {
    verdict.undecided.push_back({.span = merge.span});
  } else if (carried) {
    // Many small changes on the branch: no one commit is to blame, and neither is the merge.
    std::erase_if(verdict.gradual, explains);
    std::erase_if(verdict.minor_steps,
                  [&](const model::Step& step) { return explains(step.span); });
    verdict.gradual.push_back(merge.span);
  } else {
    const bool single = merge.kind == model::Step::Kind::Commit;
    merge.kind = single && all_measured ? model::Step::Kind::Interaction : model::Step::Kind::Range;
    absorb(verdict, name(view, found, merge, &RangeFindings::steps));
  }
  return verdict;
}

RangeFindings MergeSearch::judge_failure(const LineView& view, const model::BrokenStretch& broken,
                                         const Descent& descent) {
  model::FailedStretch stretch = failure_of(view, record_, broken);
  RangeFindings verdict;
  if (stretch.reaches_new_end && stretch.first_is_exact) {
    for (const Branch& branch : branches_in(view, broken.first - 1, broken.first, descent)) {
      RangeFindings below = examine(*branch.line, branch.descent).verdict;
      const auto cause =
          std::ranges::find_if(below.failures, [&](const model::FailedStretch& other) {
            return other.reaches_new_end && other.first_is_exact && other.kind == stretch.kind;
          });
      if (cause != below.failures.end()) {
        stretch.first = cause->first;
        stretch.commits += cause->commits;
        stretch.reason = cause->reason;
      }
      absorb(verdict, {.tasks = below.tasks, .busy = below.busy, .remaining = below.remaining});
    }
  }
  stretch.first_is_exact = stretch.first_is_exact && !verdict.busy;
  verdict.failures.push_back(stretch);
  return verdict;
}

}  // namespace culprit::search
