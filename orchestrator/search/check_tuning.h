#pragma once

#include <cstddef>

// The constants of the checks before a commit is named; see tuning.h.
namespace culprit::search {

/// A difference that noise alone makes only costs builds, so one in a hundred is tolerable.
inline double errors_that_differ = 2.5;
/// The middle between a change and none is then two standard errors from either.
inline double errors_in_a_change = 4;
inline double most_runs_to_see = 16;

/// So many commits must have changed alike for the environment to have moved: more where builds are
/// known to vary by chance or a commit has stayed as it was, and fewer if no more were built
/// before.
inline std::size_t witnesses_of_a_move = 3;
inline std::size_t witnesses_among_varying_builds = 5;
inline std::size_t least_witnesses = 2;
/// A commit is built until those of its builds that agree outnumber the others by so many.
inline std::size_t lead_of_typical_builds = 2;
/// If so many show no typical level, all of them count.
inline std::size_t most_builds_to_choose_from = 10;
/// The median of so many runs ignores an odd one.
inline std::size_t runs_of_a_changed_build = 3;
/// Chance is not taken to make a step that is so many times the largest change between builds.
inline double margin_over_changes = 3;
inline std::size_t builds_that_show_cold = 4;
inline double risk_of_calling_cold = 1e-5;
inline std::size_t most_cold_runs = 20;

/// A step is guarded against so many odd builds, which are seldom off by more than this log ratio.
inline double share_of_odd_builds = 0.2;
inline double usual_oddness = 0.1;
/// That an odd build is off by just a step's size. The second holds if builds were seen to be, and
/// for one that only has to land between a step's two levels.
inline double chance_of_a_like_size = 0.03;
inline double chance_of_a_fitting_size = 0.2;
/// For that, a step counts as no less likely than in a range of two hundred commits.
inline double least_step_odds = 0.01;
/// Each side of a step is built again until odd builds would have misled only so often.
inline double risk_of_odd_builds = 0.001;
inline double most_rebuilds = 9;
/// With so few commits built, that would be most of the search, and so is done once at most.
inline int few_builds = 7;
/// Where builds do not repeat, a round builds both commits afresh and runs them side by side. The
/// rounds that show the step must outnumber the others by at least this lead.
inline int lead_of_rounds = 2;
/// A step is given up after so many rounds, or once those against it lead by the second.
inline int most_rounds_of_builds = 20;
inline int lead_against = 5;

/// A slow run is worse than its build's level by so many deviations of the noise, and thresholds.
inline double deviations_of_a_slow_run = 5;
inline double least_slowness = 1.5;
inline std::size_t runs_for_a_quartile = 5;
/// Below this, whether there is a change is the question, and not yet where.
inline double likely_change = 0.8;
/// A commit is run no more once this many failures were to be expected of it.
inline double most_expected_failures = 40;
/// With so many, its own rate is no longer in question.
inline double telling_expected_failures = 8;
inline double most_runs_a_block = 20;
inline double usual_least_change = 0.25;
inline double sure_of_a_rate = 0.997;

}  // namespace culprit::search
