#include "search/choose/next_move.h"

#include <algorithm>

#include "search/choose/splitting.h"

namespace culprit::search {
namespace {

/// A move that would take more runs than this to answer its question is futile.
constexpr double patience = 400;
/// What a split tells of whether there is a step, it mostly passes on to its halves as doubt.
constexpr double existence_weight = 0.1;

double leap_chance(const GapBelief& belief) { return std::min(belief.step + belief.hidden, 1.0); }

/// Runs in one block: several where a single one says little.
std::size_t block_runs(const Analysis& analysis, double size) {
  return std::clamp<std::size_t>(rounded(square(analysis.priors.sigma / size)), 1, 6);
}

bool may_repeat(const LineStatus& line, const Analysis& analysis, std::size_t node) {
  return line.attempts(analysis.series.nodes[node].subject).all() < most_runs;
}

/// What one more run of a node tells of a gap that pulls on its level. The more runs it has, the
/// more of the pull is put down to its jitter, which no run can test.
double repeat_worth(const LineStatus& line, const Analysis& analysis, std::size_t node,
                    double chance, double pull) {
  if (!may_repeat(line, analysis, node)) {
    return 0;
  }
  const double variance = analysis.own[node].level.variance;
  const double testable = variance / (variance + square(analysis.priors.jitter));
  const double scatter = square(analysis.priors.sigma) +
                         std::min(analysis.smoothed[node].variance, square(analysis.priors.sigma));
  return information(chance, std::abs(pull) * testable / std::sqrt(scatter));
}

std::optional<Move> repeat_move(const LineStatus& line, const Analysis& analysis, std::size_t gap) {
  const GapBelief& belief = analysis.posterior.gaps[gap];
  const MetricSamples& series = analysis.series;
  const double chance = belief.step > 0.5 ? leap_chance(belief) : belief.step;
  const double before = repeat_worth(line, analysis, gap, chance, belief.pull_before);
  const double after = repeat_worth(line, analysis, gap + 1, chance, belief.pull_after);
  const double worth = std::max(before, after) * std::max(1 - belief.owed_to_jitter, 0.2);
  if (worth * patience <= entropy(chance)) {
    return std::nullopt;
  }
  return Move{.repeat = {before > after ? series.before(gap) : series.after(gap)},
              .runs = block_runs(analysis, belief.size),
              .gap = gap,
              .worth = worth};
}

/// A doubt too slight to be pursued still gets a run that stands a good chance of removing it.
std::optional<Move> cheap_repeat(const LineStatus& line, const Analysis& analysis,
                                 std::size_t gap) {
  const GapBelief& belief = analysis.posterior.gaps[gap];
  auto move = repeat_move(line, analysis, gap);
  // Against a long search's builds, one more run weighs less.
  constexpr double usual_builds = 85;  // In runs.
  // A nightly search's builds are spread over months, and make no night's runs cheaper.
  const double builds =
      line.policy().searched_until ? 0 : real(line.sites().size()) * line.policy().build_cost;
  const double price = 0.3 * square(usual_builds / std::max(builds, usual_builds));
  const double stake =
      belief.major() + 0.1 * belief.step * std::min(4 * analysis.priors.rate[gap], 1.0);
  const bool cheap =
      move && stake * move->worth > price * analysis.risks.missing * entropy(belief.step);
  return cheap ? move : std::nullopt;
}

/// Where a step may be one build's jitter, it is the other builds that have to tell.
std::optional<Move> jitter_move(const LineStatus& line, const Analysis& analysis, std::size_t gap) {
  if (analysis.posterior.gaps[gap].owed_to_jitter < 0.3) {
    return std::nullopt;
  }
  const auto attempts = [&](const Node& node) { return line.attempts(node.subject).all(); };
  const Node& vaguest = *std::ranges::min_element(analysis.series.nodes, {}, attempts);
  if (attempts(vaguest) < 6 && vaguest.pooled.level.variance > square(0.17)) {
    return Move{.repeat = {vaguest.first}, .gap = gap};
  }
  // Failing that, new builds do, unless they would each need too many runs or there are plenty.
  const MetricSamples& series = analysis.series;
  if (analysis.priors.sigma > 0.7 || analysis.priors.jitter > 0.3 || series.nodes.size() > 48) {
    return std::nullopt;
  }
  std::size_t widest = 0;
  for (std::size_t other = 0; other < series.gaps(); ++other) {
    widest = series.commits(other) > series.commits(widest) ? other : widest;
  }
  return can_split(line, series.before(widest), series.after(widest))
             ? std::optional(Move{.gap = widest})
             : std::nullopt;
}

/// Splits where half of the lead's chance lies on either side.
double split_share(const Analysis& analysis, const StepCandidate& lead, std::size_t gap) {
  double lean = 0;
  for (std::size_t other = lead.first; other <= lead.last; ++other) {
    if (other != gap) {
      lean += analysis.posterior.gaps[other].step * (other < gap ? -1 : 1);
    }
  }
  const double own = analysis.posterior.gaps[gap].step;
  // A slight lean is not worth spoiling an even division for.
  const bool leans = lead.chance > 0.5 && std::abs(lean) > 0.2 * own;
  return leans ? std::clamp(0.5 + lean / 2 / own, 0.25, 0.75) : 0.5;
}

/// A commit in the middle tells in which half a step lies, and also whether there is one: without,
/// it lies halfway between its neighbours.
std::optional<Move> split_move(const LineStatus& line, const Analysis& analysis,
                               const StepCandidate& lead, std::size_t gap) {
  const GapBelief& belief = analysis.posterior.gaps[gap];
  const Priors& priors = analysis.priors;
  const double size = std::max(std::abs(belief.size), 1.0);
  if (runs_to_tell(analysis, size, analysis.risks.naming) > real(most_runs) ||
      !can_split(line, analysis.series.before(gap), analysis.series.after(gap))) {
    return std::nullopt;
  }
  const double chance = std::max(leap_chance(belief), analysis.suspicion(gap));
  const double blur = square(priors.jitter) + priors.creep[gap].variance / 4 +
                      (analysis.smoothed[gap].variance + analysis.smoothed[gap + 1].variance) / 4;
  Move move{
      .runs = block_runs(analysis, size), .gap = gap, .share = split_share(analysis, lead, gap)};
  // Information undervalues a build, since the runs that confirm a step also catch a wrong turn.
  // Where noise is large, they catch it late.
  const double build_bonus = std::clamp(size / priors.sigma / 2, 1.1, 3.0);
  for (const double runs : {1, 2, 4, 8, 16}) {
    const double separation = size / std::sqrt(square(priors.sigma) / runs + blur);
    // Where a step lies is worth little while there is probably none.
    const double learned = square(chance) * information(0.5, separation) +
                           existence_weight * information(chance, separation / 2);
    move.worth = std::max(move.worth, build_bonus * learned / (line.policy().build_cost + runs));
  }
  return move;
}

/// Interleaved runs of the two commits around a pinned step.
std::optional<Move> pair_move(const LineStatus& line, const Analysis& analysis,
                              const StepCandidate& lead) {
  const std::size_t gap = lead.likeliest;
  const MetricSamples& series = analysis.series;
  // A reference build has many runs for other reasons, so one side with runs to spare is enough.
  if (!may_repeat(line, analysis, gap) && !may_repeat(line, analysis, gap + 1)) {
    return std::nullopt;
  }
  return Move{.repeat = {series.before(gap), series.after(gap)},
              .runs = std::max(block_runs(analysis, lead.size),
                               std::min<std::size_t>(analysis.pairs_to_name(), 2)),
              .gap = gap};
}

}  // namespace

double runs_to_tell(const Analysis& analysis, double size, double risk) {
  return -2 * std::log(risk) * square(analysis.priors.sigma / size);
}

bool is_open(const Analysis& analysis, const StepCandidate& lead) {
  if (lead.named) {
    const GapBelief& belief = analysis.posterior.gaps[lead.likeliest];
    return (1 - leap_chance(belief)) * (1 - belief.owed_to_jitter) > analysis.risks.aim;
  }
  return analysis.suspicion(lead.likeliest) > analysis.risks.missing ||
         lead.chance > 3 * analysis.risks.missing;
}

std::optional<Move> best_move(const LineStatus& line, const Analysis& analysis,
                              const StepCandidate& lead) {
  if (!is_open(analysis, lead)) {
    return lead.named ? std::nullopt : cheap_repeat(line, analysis, lead.likeliest);
  }
  const bool cornered = lead.pinned && leap_chance(analysis.posterior.gaps[lead.likeliest]) > 0.9;
  if (cornered && !lead.paired) {
    return pair_move(line, analysis, lead);
  }
  if (auto move =
          lead.pinned && !lead.named ? jitter_move(line, analysis, lead.likeliest) : std::nullopt) {
    return move;
  }
  // What is left of a gap's chance may be too slight to be worth any move of its own.
  const double slight = lead.chance > 0.5 ? analysis.risks.naming * 0.7 : analysis.risks.missing;
  std::optional<Move> best;
  const auto consider = [&](std::optional<Move> move) {
    if (move && (!best || move->worth > best->worth)) {
      best = std::move(move);
    }
  };
  for (std::size_t gap = lead.first; gap <= lead.last; ++gap) {
    if (gap == lead.likeliest || analysis.suspicion(gap) > slight) {
      consider(repeat_move(line, analysis, gap));
      consider(split_move(line, analysis, lead, gap));
    }
  }
  return best;
}

}  // namespace culprit::search
