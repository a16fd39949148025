#include "search/infer/analysis.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "search/choose/splitting.h"

namespace culprit::search {
namespace {

Gaussian combine(const Gaussian& a, const Gaussian& b) {
  const double gain = a.variance / (a.variance + b.variance);
  return {a.mean + gain * (b.mean - a.mean), gain * b.variance};
}

/// Levels with error bars, which the grid is too coarse for: a Kalman filter each way, that forgets
/// across a gap as far as the gap may hold a step.
void estimate_levels(Analysis& analysis) {
  const MetricSamples& series = analysis.series;
  const std::size_t count = series.nodes.size();
  const double jitter = square(analysis.priors.jitter);
  for (std::size_t node = 0; node < count; ++node) {
    analysis.own.push_back(
        pool(series.samples(node), series.noise, analysis.posterior.levels[node], jitter));
    const Gaussian& level = analysis.own.back().level;
    analysis.from_past.push_back({level.mean, level.variance + jitter});
  }
  analysis.from_future = analysis.from_past;
  const auto carry = [&](const Gaussian& level, std::size_t gap, double direction) {
    const GapBelief& belief = analysis.posterior.gaps[gap];
    const Gaussian& creep = analysis.priors.creep[gap];
    const double chance = std::min(belief.step + belief.hidden, 1.0);
    const double leap = chance > 0.5 ? 1e9 : chance * square(belief.size);
    return Gaussian{level.mean + direction * creep.mean, level.variance + creep.variance + leap};
  };
  for (std::size_t gap = 0; gap < series.gaps(); ++gap) {
    analysis.from_past[gap + 1] =
        combine(analysis.from_past[gap + 1], carry(analysis.from_past[gap], gap, 1));
  }
  analysis.smoothed = analysis.from_past;
  for (std::size_t gap = series.gaps(); gap-- > 0;) {
    const Gaussian carried = carry(analysis.from_future[gap + 1], gap, -1);
    analysis.from_future[gap] = combine(analysis.from_future[gap], carried);
    analysis.smoothed[gap] = combine(analysis.from_past[gap], carried);
  }
}

/// Starting from the most suspicious gap, each lead takes in its neighbours until it has one whole
/// step's worth of chance.
std::vector<StepCandidate> group_gaps(const Analysis& analysis) {
  const auto& gaps = analysis.posterior.gaps;
  std::vector<std::size_t> order(gaps.size());
  std::iota(order.begin(), order.end(), 0);
  const auto weight = [&](std::size_t gap) {
    return std::max(gaps[gap].step, analysis.suspicion(gap));
  };
  std::ranges::stable_sort(order, std::greater{}, weight);
  std::vector<bool> taken(gaps.size());
  std::vector<StepCandidate> leads;
  for (const std::size_t seed : order) {
    if (taken[seed] || weight(seed) < analysis.risks.missing / 10) {
      continue;
    }
    StepCandidate lead{seed, seed, seed, analysis.suspicion(seed)};
    taken[seed] = true;
    double spent = std::min(gaps[seed].step, 1.0);
    // Zero for a gap that cannot join. The index below zero wraps around, and so cannot either.
    const auto claim = [&](std::size_t gap) {
      const bool free = gap < gaps.size() && !taken[gap];
      return free && gaps[gap].step < 2 * (1 - spent) &&
                     (gaps[gap].size > 0) == (gaps[seed].size > 0)
                 ? gaps[gap].step
                 : 0;
    };
    while (std::max(claim(lead.first - 1), claim(lead.last + 1)) >
           std::min(spent, 1 - spent) / 20) {
      const std::size_t gap =
          claim(lead.first - 1) > claim(lead.last + 1) ? --lead.first : ++lead.last;
      taken[gap] = true;
      spent = std::min(spent + gaps[gap].step, 1.0);
      lead.chance = std::min(lead.chance + gaps[gap].major(), 1.0);
    }
    leads.push_back(lead);
  }
  std::ranges::sort(leads, {}, &StepCandidate::first);
  return leads;
}

/// A sceptic has to grant that there is a step hereabouts, though not just where.
double proven_near(const Analysis& analysis, std::size_t gap) {
  const auto& gaps = analysis.posterior.gaps;
  double proven = 0;
  for (std::size_t near = gap - std::min<std::size_t>(gap, 2);
       near < std::min(gap + 3, gaps.size()); ++near) {
    proven += (gaps[near].size > 0) == (gaps[gap].size > 0) ? gaps[near].proven : 0;
  }
  return proven;
}

void judge_lead(const LineStatus& line, const Analysis& analysis, StepCandidate& lead) {
  const MetricSamples& series = analysis.series;
  const std::size_t gap = lead.likeliest;
  const GapBelief& belief = analysis.posterior.gaps[gap];
  lead.size =
      belief.step + belief.hidden > 0.5 ? analysis.change_across(gap, gap).mean : belief.size;
  lead.pinned = !can_split(line, series.before(gap), series.after(gap));
  if (!lead.pinned || belief.step + belief.hidden < 0.5) {
    return;
  }
  // This check owes nothing to the model of the machine, and so holds when that is wrong.
  const Paired paired = compare_in_pairs(line, series, gap, gap + 1);
  const double shown = lead.size > 0 ? paired.difference.mean : -paired.difference.mean;
  // A lone pair has to be plainer than several.
  const double errors = paired.pairs < 1.4 ? 1.8 : 1.5;
  lead.paired = paired.pairs > 0.7 * real(analysis.pairs_to_name()) &&
                shown > 0.4 * std::abs(lead.size) &&
                shown > errors * std::sqrt(paired.difference.variance);
  lead.named = lead.paired && 1 - belief.step - belief.hidden <= analysis.risks.naming &&
               1 - proven_near(analysis, gap) <= analysis.risks.naming;
}

Analysis analyse_metric(const LineStatus& line, std::size_t metric, const Risks& risks) {
  Analysis analysis{metric, line.evidence().metrics[metric].bisect, risks,
                    read_series(line, metric)};
  analysis.priors = fit_priors(line, analysis.series);
  analysis.series.noise.sigma = analysis.priors.sigma;
  analysis.posterior = infer(analysis.series, analysis.priors);
  analysis.priors.jitter = analysis.posterior.jitter;
  estimate_levels(analysis);
  // To say that a range holds no step at all takes a harder look. A quiet night has the next.
  const auto is_step = [](const GapBelief& gap) { return gap.step > 0.5; };
  if (!line.policy().searched_until && std::ranges::none_of(analysis.posterior.gaps, is_step)) {
    analysis.risks.missing *= 0.85;
  }
  if (analysis.searched) {
    analysis.leads = group_gaps(analysis);
  }
  for (StepCandidate& lead : analysis.leads) {
    judge_lead(line, analysis, lead);
  }
  return analysis;
}

/// Marks the leads that `only` and `top` leave out.
void apply_limits(const model::Policy& policy, std::vector<Analysis>& analyses) {
  std::vector<std::pair<double, StepCandidate*>> likely;
  for (Analysis& analysis : analyses) {
    for (StepCandidate& lead : analysis.leads) {
      const bool regression = analysis.series.scale.is_regression(lead.size);
      lead.asked = policy.only == model::Only::Everything ||
                   regression == (policy.only == model::Only::Regressions);
      if (lead.asked && lead.chance > 0.5) {
        likely.emplace_back(std::log1p(analysis.series.scale.change(std::abs(lead.size))), &lead);
      }
    }
  }
  if (!policy.top || likely.size() < *policy.top) {
    return;
  }
  std::ranges::stable_sort(likely, std::greater{}, &std::pair<double, StepCandidate*>::first);
  for (Analysis& analysis : analyses) {
    for (StepCandidate& lead : analysis.leads) {
      lead.asked = false;
    }
  }
  for (std::size_t rank = 0; rank < *policy.top; ++rank) {
    likely[rank].second->asked = true;
  }
}

}  // namespace

Gaussian Analysis::change_across(std::size_t first, std::size_t last) const {
  return {from_future[last + 1].mean - from_past[first].mean,
          from_future[last + 1].variance + from_past[first].variance};
}

Gaussian Analysis::total() const {
  const Gaussian& from = series.nodes.front().pooled.level;
  const Gaussian& to = series.nodes.back().pooled.level;
  return {to.mean - from.mean,
          series.gaps() == 0 ? 0 : from.variance + to.variance + 2 * square(priors.jitter)};
}

double Analysis::margin(double variance, double risk) const {
  // Neighbouring commits tell of the scatter as repeats do, though less.
  const double freedom = series.noise.degrees_of_freedom + 2 + real(series.gaps()) / 2;
  return critical_value(risk, freedom) * std::sqrt(variance);
}

std::size_t Analysis::pairs_to_name() const {
  const auto strays = std::ranges::count_if(series.subjects, [](const Samples& samples) {
    if (samples.empty()) {
      return false;
    }
    const auto [low, high] = std::ranges::minmax(samples, {}, &Sample::level);
    return high.level - low.level > 1.6;
  });
  if (strays == 0) {
    return 1;
  }
  return strays < 3 ? 2 : 4;
}

double Analysis::suspicion(std::size_t gap) const {
  const GapBelief& belief = posterior.gaps[gap];
  // Evenly spread steps look like a trend, so no gap may creep by most of a threshold unexamined.
  const bool steep = std::abs(priors.creep[gap].mean) > 0.75;
  // A history full of steps has many gaps in which two may cancel, so each gets less of a chance.
  const double hidden =
      std::min(belief.hidden * std::max(square(priors.steps / 4), 1.0), belief.hidden + 0.1);
  // Across a wide gap, a sign of a small change may be a step that others partly undo.
  constexpr double mere_chance = 0.045;
  const double masked = std::max(belief.step - belief.major() - mere_chance, 0.0) *
                        std::min(4 * priors.rate[gap], 1.0);
  return std::min(std::max(belief.major() + masked, hidden) + (steep ? 0.5 : 0), 1.0);
}

std::vector<Analysis> analyse(const LineStatus& line) {
  const auto& metrics = line.evidence().metrics;
  const auto searched =
      std::max<std::ptrdiff_t>(std::ranges::count(metrics, true, &model::Metric::bisect), 1);
  const double risk = 1 - line.policy().confidence;
  const double naming = risk / static_cast<double>(searched);
  // Slighter doubts are worth pursuing where builds are cheap, or where few are left to make.
  constexpr Position short_line = 16;
  const double missing = risk * std::min(0.4 + 0.2 * line.policy().build_cost, 1.3) *
                         (line.last() <= short_line ? 0.4 : 1);
  std::vector<Analysis> analyses;
  analyses.reserve(metrics.size());
  for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
    analyses.push_back(analyse_metric(line, metric, {naming, naming / 5, missing}));
  }
  apply_limits(line.policy(), analyses);
  return analyses;
}

}  // namespace culprit::search
