#pragma once

#include <array>
#include <cstddef>

// The planner's constants. Sizes are levels (see Scale), so 1 is the threshold; costs are in runs.
// They are variables only so that search_bench can change them; culprit never does.
namespace culprit::search {

/// One part of a distribution of sizes: a normal one, with its share.
struct SizeClass {
  double share = 0;
  double mean = 0;
  double deviation = 0;
};

/// Most steps lie near the threshold, and a few are of any size at all.
inline constexpr std::array<SizeClass, 6> step_sizes{{{0.2, 1.25, 0.35},
                                                      {0.2, -1.25, 0.35},
                                                      {0.17, 2.5, 0.8},
                                                      {0.17, -2.5, 0.8},
                                                      {0.22, 0, 6},
                                                      {0.04, 0, 60}}};
/// A change that one could notice, but that is no step.
inline constexpr SizeClass small_change_size{1, 0, 0.4};
/// What is left of a step once another among the same commits has undone most of it.
inline constexpr SizeClass cancelled_step_size{1, 0, 1};
/// Of two steps that cancel, with measured commits between them.
inline constexpr SizeClass cancelling_step_size{1, 1.7, 0.5};
/// Like steps, small changes come in series: a cell has at least this share of them.
inline double small_series_share = 0.005;
inline constexpr std::array<SizeClass, 3> outlier_sizes{{{0.7, 0, 2}, {0.25, 0, 8}, {0.05, 0, 60}}};
/// Over the whole range. A trend of about one threshold is left out: it would explain a step away.
inline constexpr std::array<SizeClass, 2> trend_sizes{{{0.5, 3.3, 1.1}, {0.5, -3.3, 1.1}}};

/// What a history is like apart from its steps. Each kind is fitted, and weighed by the evidence.
struct Background {
  double prior = 0;
  double steps = 0;          ///< How many the range holds.
  double jitter = 0;         ///< The deviation of a build's own offset, which repeats keep.
  double wander = 0;         ///< The deviation of the sum of all tiny changes in the range.
  double small_changes = 0;  ///< How many the range holds.
  double trend_odds = 0;
  std::size_t milder = 0;  ///< It is fitted only if this other kind does nearly as well as its own.
  bool hides_steps = false;  ///< It can explain a step away.
};

/// A background that is this many nats behind its milder one rules out those beyond it.
inline double hopeless_background = 7;
/// With fewer builds, jitter cannot be told from steps, and is taken to be small.
inline std::size_t builds_to_learn_jitter = 7;
inline double large_jitter = 0.3;
/// A change up to the first size gets all of `jitter_caution`, and one from the second on gets
/// none.
inline double like_jitter = 0.7;
inline double beyond_jitter = 1.7;
/// A range with fewer commits holds only its share of a background's small changes.
inline double commits_of_a_background = 100;
/// However short the range, a commit that creeps by more than this is a small change.
inline double largest_creep = 0.1;
/// Builds with the same bytes are one measurement; this much play keeps the equations solvable.
inline double twin_deviation = 0.03;
/// The deviation of what is not known at all: the old end's level, and that under new settings.
inline double unknown_deviation = 100;
/// However short the range, a commit is no likelier than this to be a step.
inline double most_steps_a_commit = 0.4;
/// The odds of a step in one night's commits, however quiet or young the watch.
inline double steps_a_night = 0.15;
/// The odds that a commit named by --suspect is a step.
inline double suspect_odds = 0.05;
/// The model is not trusted beyond this.
inline double surest = 0.9999;
/// A commit is named only for a change of at least this size.
inline double least_named = 0.5;
/// A cost fixed in seconds looks smaller on a branch with a slow base, but by no more than this.
inline double most_dilution = 3;
/// Two sizes are the same change if they differ by less than this share.
inline double same_size_within = 0.3;

/// No build is run more often than this to settle a step, which is why every search ends.
inline std::size_t most_runs = 120;
/// Where figures repeat exactly, only the two sides of a step are run again, up to so many runs,
/// or the second if they have not repeated after all.
inline std::size_t most_exact_runs = 4;
inline std::size_t most_disagreeing_runs = 12;
/// A step is confirmed by interleaved runs once it is this likely to lie between the two commits.
inline double pair_from = 0.9;
/// A bisection that has gone the same way so often checks the edge that it is running to.
inline std::size_t turns_one_way = 5;
/// So many good runs in a row are seen one time in 32 if every other run fails.
inline std::size_t runs_of_new_end = 5;
/// On each side of a step, the runs that agree must outnumber the others by so many.
inline double lead_of_agreeing_runs = 3;
/// How many commits on each side of a step are built to tell it from jitter.
inline std::size_t neighbours_against_jitter = 10;
/// Against jitter, the two builds around a step are measured to this error, and others to this.
inline double bracket_error = 0.1;
inline double neighbour_error = 0.17;
inline std::size_t bracket_share = 3;
/// The places of a change have a say in which commit is tried only if they disagree about so few
/// measured commits that noise can be the reason.
inline std::size_t most_disputed = 3;
/// A range of so few commits is cheap to search and was chosen for a reason, so a doubt in it is
/// worth this many times as much.
inline std::size_t short_range = 16;
inline double short_range_worth = 3;
/// Two steps that cancel, and are each larger than this log ratio, grow rarer with the square of
/// their size. If `top` asks for none smaller, the survey is wider by as much.
inline double rare_magnitude = 0.4;
/// So many pairs of builds at unlike distances show how their cost grows. It is taken to stay
/// within this factor of the usual one.
inline std::size_t pairs_to_learn_build_costs = 6;
inline double most_build_cost_ratio = 4;
/// About how many runs a new build gets in the end; where noise is large, as many as tell a step
/// with the second as their risk.
inline double runs_of_a_new_build = 2;
inline double risk_of_a_new_build = 0.04;
/// A question that would take more runs than this is given up.
inline double patience = 400;
inline std::size_t longest_block = 6;
/// How often a build whose runs contradict all others is run to see whether they meant it.
inline std::size_t runs_of_an_odd_build = 8;
/// No search ends with fewer repeats to tell the noise by; and none gives up with fewer than the
/// second, since a few early outliers look like a hopeless machine.
inline double least_repeats = 5;
inline double repeats_to_give_up = 30;
inline double hopeless_noise = 1.5;
/// On a machine that seems still, an old build is run again after this many new ones.
inline std::size_t builds_between_checks = 10;
inline std::size_t builds_between_exact_checks = 30;
inline std::size_t age_of_an_old_build = 3;
/// A run needs a reference run beside it once the machine's speed is in doubt by this much.
inline double tolerable_drift = 0.12;
/// Runs of one build that differ by this much show that a single pair could pass for a step.
inline double stray_distance = 1.6;
/// How many pairs a step then takes, by the number of such builds, and the share of them that must
/// be no outliers.
inline constexpr std::array<std::size_t, 4> pairs_by_strays{1, 2, 2, 4};
inline double least_pairs_kept = 0.7;
/// Interleaved runs bear a step out if they show it by this many standard errors.
inline double least_errors_shown = 1.6;
/// Where runs stray, the better runs of both sides must show this share of it.
inline double least_share_in_quartile = 0.3;
/// How often a commit is run before it is taken to lack a metric.
inline std::size_t runs_for_a_lacking_metric = 3;
/// A breakage is mended after about this many commits.
inline double usual_breakage = 16;
/// With a working commit this many times as far from a broken end as a failing one, the search for
/// the edge goes by ratios and not by halves.
inline std::size_t lopsided_breakage = 8;
/// Inside a broken stretch a few commits may work, which is worth this many tries and no more.
inline std::size_t tries_in_a_breakage = 24;
/// Idle workers try up to this many commits at once for one step.
inline std::size_t most_tries_at_once = 3;
inline std::size_t listed_candidates = 50;
inline std::size_t listed_suspects = 10;
/// Profiles are made for a change among at least so many commits, and are expected to save this
/// share of its halvings. They must cost at most the same share of what they save.
inline std::size_t commits_worth_a_profile = 32;
inline double halvings_saved = 0.5;
/// A cut for the survey serves a hinted step too if its share of the weight is this near to a half.
inline double most_uneven_survey_cut = 0.2;
inline std::size_t most_survey_cuts_tried = 8;
/// Two commits' profiles are about a change if they differ by its size, within this factor.
inline double profiled_size_within = 2;
/// A step that is less likely than this is not even reported as undecided.
inline double least_reported = 0.1;
/// A swing of the machine is reported from this size on, and this many standard errors.
inline double least_machine_swing = 0.5;
inline double errors_of_a_machine_swing = 3;

/// No run is trusted to more than this.
inline double least_noise = 0.06;
/// Unless runs repeat exactly.
inline double exact_noise = 0.02;
/// The noise before any is seen. It is worth one repeat, so that two runs that happen to agree do
/// not pass for a silent machine.
inline double usual_sigma = 0.45;
/// A fit of the noise starts this much too wide, which keeps two modes of like weight in one core.
inline double wide_start = 1.5;
/// But no single run, such as a stray zero, counts there for more than this.
inline double widest_start = 3;
/// Of outliers, against the peak of the normal core: even odds at three sigma.
inline double outlier_density = 0.012;
/// With that, what is left of a normal variance, and the share of normal runs that is discounted.
inline double trimming = 0.93;
inline double core_loss = 0.025;
/// With fewer runs that agree, a build's level is as vague as its runs lie apart.
inline double least_inliers = 0.3;
/// Until runs show otherwise, this share of them are outliers, as if seen in so many.
inline double usual_outlier_rate = 0.00625;
inline double outlier_prior_runs = 8;
inline double least_outlier_rate = 0.001;
inline double most_outlier_rate = 0.4;

/// The machine's own speed. Time is counted in runs, and variances in units of the noise's.
namespace walks {
/// What a pause and a build count for at most: beyond that, the old speed says little anyway.
inline double pause_length = 40;
inline double longest_build = 10;
inline double host_variance = 200;
/// The variance gained in a run's time, by a still machine and by ever more restless ones.
inline double still_rate = 1e-7;
inline constexpr std::array moving_rates{0.005, 0.03, 0.2, 1.5};
inline double odds_against_moving = 3;  ///< In nats.
/// The noise is Student's with so many degrees of freedom.
inline double tail_weight = 4;
/// A walk is fitted only if runs lean as those before them did, over a short or a long memory, by
/// this many standard errors.
inline constexpr std::array memories{0.5, 0.9};
inline double least_restlessness = 0.5;
}  // namespace walks

inline std::array<Background, 7> backgrounds{{
    {0.64, 2, 0.06, 0.15, 2.5, 0.01, 0},        // Quiet.
    {0.10, 2, 0.06, 0.6, 1.5, 1, 0},            // Creeping.
    {0.10, 5, 0.02, 0.2, 20, 0.2, 0},           // Busy, as a program under development is.
    {0.01, 14, 0.06, 0.15, 3, 0.1, 0},          // Full of steps.
    {0.07, 2, 0.16, 0.3, 0.5, 0.05, 0, true},   // The layout of code shows in the figures,
    {0.035, 2, 0.42, 0.3, 0.5, 0.05, 4, true},  // by as much as passes for a step,
    {0.005, 2, 1, 0.3, 0.5, 0.05, 5, true},     // or by more.
}};
/// Steps come in series, so even one commit next to a step is this likely to be another.
inline double odds_of_a_series = 0.04;
/// The share of pairs of steps among the same commits that largely cancel.
inline double cancelling_share = 0.25;
/// The same of pairs that lie apart, in one direction.
inline double cancelling_apart = 0.06;
/// The share of steps that a small change among the same commits takes under the threshold.
inline double lessening_share = 0.2;
/// What is then left of them, give or take the second. Less than that is not chased.
inline double lessened_size = 0.9;
inline double lessened_deviation = 0.05;
/// The share of steps that lie in commits which seem inert.
inline double hint_doubt = 0.1;
/// The share of steps that lie in commits to which profiles point. Hints that point elsewhere
/// cost -log2 of the rest in builds.
inline double hint_trust = 0.7;
/// A step at the threshold is measured under it half of the time, so steps begin a little lower.
inline double least_step = 0.9;
/// Outliers often are a second mode, of just a step's size, and so count as this much likelier.
inline double outlier_caution = 3;
/// Before a commit is named, large jitter counts as this much likelier.
inline double jitter_caution = 2000;
/// Among small changes, a search may have found the largest of many offsets of jitter. The odds
/// of that, for a change up to this size, then count as so many times higher.
inline double largest_by_jitter = 2.4;
inline double selection_caution = 30;
/// The doubts of other backgrounds count from this weight on.
inline double least_background = 0.03;
/// Noise that rests on few repeats counts as larger: by this many repeats' worth.
inline double noise_caution = 3;
/// A change is bisected once it is this likely to be a step; until then it is a doubt.
inline double pursue_from = 0.3;
/// A doubt as slight as the allowed risk is worth this many builds with their first runs.
inline double doubt_worth = 1;
/// Where one step accounts for the whole range, further ones are rare, and doubts worth less.
inline double worth_beside_one_step = 0.2;
/// They are worth more if it leaves a change over, since a few noisy steps can look like creep.
inline double worth_beside_creep = 0.5;
/// A change that was measured, but may be under the threshold, is worth more than a mere chance.
inline double worth_of_seen_doubt = 5;
/// A search names several steps, so each is worked on until this share of the allowed risk.
inline double aimed_risk_share = 0.2;
/// A change in the share of slow runs is given up at this chance, over their slowness squared.
inline double doubt_about_slow_runs = 8;

}  // namespace culprit::search
