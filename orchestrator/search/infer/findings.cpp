#include "search/infer/findings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "search/choose/next_move.h"
#include "search/infer/creep.h"

namespace culprit::search {
namespace {

model::Estimate pinning_work(const Analysis& analysis, double halvings, double size) {
  size = std::max(std::abs(size), 1.0);
  return {halvings, halvings * (1 + runs_to_tell(analysis, size, 0.1)) +
                        2 * std::max(2.0, runs_to_tell(analysis, size, analysis.risks.aim))};
}

/// Writes down one metric's findings, and keeps count of how much of its change they explain.
class Reporter {
 public:
  Reporter(const LineStatus& line, const Analysis& analysis, model::LineFindings& findings)
      : line_(&line), analysis_(&analysis), series_(&analysis.series), findings_(&findings) {}

  void report() {
    for (const StepCandidate& lead : analysis_->leads) {
      if (lead.named && !may_be_jitter(lead)) {
        add_step(lead.likeliest);
      } else {
        add_open_step(lead);
      }
    }
    for (const Creep& creep : find_creeps(*line_, *analysis_)) {
      if (creep.certain) {
        add_creep(creep);
      }
    }
    add_machine_moves();
    add_summary();
  }

 private:
  double margin(const Gaussian& change) const {
    return analysis_->margin(change.variance, 1 - line_->policy().confidence);
  }

  model::Difference difference(double before, const Gaussian& change) const {
    return series_->scale.difference(before, before + change.mean, margin(change));
  }

  /// Bisecting sorts jittery builds into what look like small steps, and so hides part of the
  /// jitter. Next to a step, one stray build is enough.
  bool may_be_jitter(const StepCandidate& lead) const {
    const Priors& priors = analysis_->priors;
    return (priors.jitter > 0.12 || priors.series_rate[lead.likeliest] > 0) &&
           analysis_->posterior.gaps[lead.likeliest].major() < 0.4;
  }

  void add_step(std::size_t gap) {
    const GapBelief& belief = analysis_->posterior.gaps[gap];
    Gaussian change = analysis_->change_across(gap, gap);
    // The fit puts some jitter down to creep, and so trusts the nearest builds too much.
    change.variance += square(analysis_->priors.jitter) / 2;
    // Calling a step minor loses it, so that takes the same care as naming it.
    const bool minor =
        std::abs(change.mean) + analysis_->margin(change.variance, analysis_->risks.naming) < 1;
    constexpr double surest = 0.9999;  // The model is not trusted beyond this.
    (minor ? findings_->minor_steps : findings_->steps)
        .push_back({analysis_->metric, series_->before(gap), series_->after(gap),
                    difference(analysis_->from_past[gap].mean, change),
                    std::min(belief.step + belief.hidden, surest)});
    explained_ += change.mean;
  }

  void add_open_step(StepCandidate lead) {
    using Reason = model::OpenStep::Reason;
    if (lead.chance < 0.1) {
      return;
    }
    Reason reason = Reason::NotAsked;
    if (lead.asked) {
      reason = best_move(*line_, *analysis_, lead) ? Reason::Unfinished : Reason::Noise;
    }
    if (reason != Reason::Noise && lead.chance < 0.5) {
      return;
    }
    const auto slight = [&](std::size_t gap) {
      return gap != lead.likeliest && analysis_->suspicion(gap) < analysis_->risks.aim;
    };
    while (slight(lead.first)) {
      ++lead.first;
    }
    while (slight(lead.last)) {
      --lead.last;
    }
    const Gaussian change = analysis_->change_across(lead.first, lead.last);
    model::OpenStep open{analysis_->metric, series_->before(lead.first), series_->after(lead.last),
                         difference(analysis_->from_past[lead.first].mean, change), reason};
    for (std::size_t gap = lead.first; gap <= lead.last; ++gap) {
      if (const GapBelief& belief = analysis_->posterior.gaps[gap]; !slight(gap)) {
        open.candidates.push_back({series_->before(gap), series_->after(gap),
                                   std::min(belief.step + belief.hidden, 1.0)});
      }
    }
    std::ranges::stable_sort(open.candidates, std::greater{}, &model::Candidate::chance);
    open.more_runs = rounded(std::min(work_on(open, lead).runs, 1e9));
    findings_->undecided.push_back(std::move(open));
  }

  model::Estimate work_on(const model::OpenStep& open, const StepCandidate& lead) const {
    const double halvings = lead.pinned ? 0 : std::log2(real(open.after - open.before));
    return pinning_work(*analysis_, halvings, lead.size);
  }

  void add_creep(const Creep& creep) {
    const Gaussian& from = analysis_->smoothed[creep.from];
    const Gaussian& to = analysis_->smoothed[creep.to];
    findings_->gradual.push_back(
        {analysis_->metric, series_->nodes[creep.from].last, series_->nodes[creep.to].first,
         difference(from.mean, {to.mean - from.mean, to.variance + from.variance})});
    explained_ += to.mean - from.mean;
  }

  /// Each host's widest swing, if it is large enough to have passed for part of a step.
  void add_machine_moves() {
    std::map<std::size_t, std::pair<const Drift::Block*, const Drift::Block*>> extremes;
    for (const Drift::Block& block : series_->drift.blocks) {
      auto& [lowest, highest] = extremes.try_emplace(block.host, &block, &block).first->second;
      lowest = block.offset.mean < lowest->offset.mean ? &block : lowest;
      highest = block.offset.mean > highest->offset.mean ? &block : highest;
    }
    for (const auto& [host, blocks] : extremes) {
      const auto [earlier, later] = std::minmax(blocks.first, blocks.second);
      const double swing = later->offset.mean - earlier->offset.mean;
      if (std::abs(swing) >
          std::max(0.5, 3 * std::sqrt(earlier->offset.variance + later->offset.variance))) {
        findings_->machine_moves.push_back(
            {analysis_->metric, earlier->last_run, later->first_run, series_->scale.change(swing)});
      }
    }
  }

  void add_summary() {
    const Scale& scale = series_->scale;
    model::MetricSummary summary{.noise = scale.change(series_->noise.observed),
                                 .jitter = scale.change(analysis_->priors.jitter)};
    const auto& nodes = series_->nodes;
    if (!nodes.empty() && nodes.front().first != nodes.back().last) {
      const Gaussian total = analysis_->total();
      const double start = nodes.front().pooled.level.mean;
      summary.total = difference(start, total);
      summary.remainder =
          scale.difference(start + explained_, start + total.mean, 0).change.value_or(0);
    }
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      const double value = scale.value(analysis_->smoothed[node].mean);
      summary.levels.push_back({nodes[node].first, value});
      for (const TriedCommit& site : line_->between(nodes[node].first, nodes[node].last + 1)) {
        if (site.status == TriedCommit::Status::Works) {
          summary.levels.push_back({site.position, value});
        }
      }
    }
    findings_->metrics.push_back(std::move(summary));
  }

  const LineStatus* line_;
  const Analysis* analysis_;
  const MetricSamples* series_;
  model::LineFindings* findings_;
  double explained_ = 0;
};

template <typename Finding>
void sort_by_magnitude(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater{},
                           [](const Finding& finding) { return finding.difference.magnitude; });
}

}  // namespace

model::LineFindings state_findings(const LineStatus& line, const std::vector<Analysis>& analyses) {
  model::LineFindings findings{.old_end = line.old_end(),
                               .new_end = line.new_end(),
                               .failures = line.failures(),
                               .longest_unmeasured = line.longest_unmeasured()};
  for (const Analysis& analysis : analyses) {
    Reporter(line, analysis, findings).report();
  }
  sort_by_magnitude(findings.steps);
  sort_by_magnitude(findings.minor_steps);
  sort_by_magnitude(findings.undecided);
  sort_by_magnitude(findings.gradual);
  return findings;
}

model::Estimate estimate_work(const LineStatus& line, const std::vector<Analysis>& analyses) {
  const double spacing = real(line.survey_spacing());
  double survey = (line.site(0) ? 0 : 1) + (line.site(line.last()) ? 0 : 1);
  Position previous = 0;
  for (const TriedCommit& site : line.between(0, line.surveyed_until())) {
    survey += std::ceil(real(site.position - previous) / spacing) - 1;
    previous = site.position;
  }
  survey += std::max(std::ceil(real(line.surveyed_until() - previous) / spacing) - 1, 0.0);

  // Metrics mostly step at the same commits, so the dearest one stands for all.
  model::Estimate most{survey, 2 * survey + 1};
  for (const Analysis& analysis : analyses) {
    model::Estimate work{survey, survey * std::max(2.0, runs_to_tell(analysis, 1, 0.1)) + 1};
    const auto add = [&](double steps, double commits, double size) {
      const auto one = pinning_work(analysis, std::log2(std::min(commits, spacing)), size);
      work = {work.builds + steps * one.builds, work.runs + steps * one.runs};
    };
    if (analysis.searched && analysis.series.gaps() == 0) {
      add(std::min(analysis.priors.steps, real(line.last())), spacing, 2);
    }
    for (const StepCandidate& lead : analysis.leads) {
      if (lead.asked && is_open(analysis, lead)) {
        add(lead.chance, lead.pinned ? 1 : analysis.series.commits(lead.likeliest), lead.size);
      }
    }
    if (analysis.searched) {
      most = {std::max(most.builds, work.builds), std::max(most.runs, work.runs)};
    }
  }
  most.builds = std::min(most.builds, real(line.evidence().length - line.sites().size()));
  return most;
}

}  // namespace culprit::search
