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
inline std::size_t most_cold_runs = 20;

/// Where builds do not repeat, a round builds both commits afresh and runs them side by side. The
/// rounds that show the step must outnumber the others by this lead. Chance shows a step in at most
/// one round of four, so each more makes an innocent commit at least three times rarer.
inline int lead_of_rounds = 2;
inline int lead_where_builds_vary = 5;
/// Odd builds make peaks, and so nearly all such chances.
inline int lead_of_a_peak = 7;
inline int most_rounds_of_builds = 20;
/// A level that more commits share lacks a rebuild for each: odd builds seldom come in a row.
inline int commits_that_spare_no_rebuild = 2;
/// But a search seeks out the odd ones, so a peak of up to so many commits still takes one.
inline int narrow_peak = 6;
/// Odd builds are seldom off by more than this log ratio. Each side of a smaller step takes a
/// rebuild, and its level so many builds in all: a search that starts from an odd end finds the
/// longest row of odd builds that there is.
inline double largest_oddness = 0.14;
inline int builds_of_a_near_level = 6;
/// Had builds been odd often, a long search would have met peaks. So for other levels, beyond
/// the builds of one bisection, each few further ones spare a rebuild.
inline int builds_of_one_bisection = 17;
inline int builds_that_spare_a_rebuild = 7;
/// In a short range, or with so few commits built, nearly every level is a lone one, which then is
/// no sign of anything.
inline int few_builds = 7;

/// A slow run is worse than its build's level by so many deviations of the noise, and thresholds.
inline double deviations_of_a_slow_run = 5;
inline double least_slowness = 1.5;
inline std::size_t runs_for_a_quartile = 5;
/// Below this, whether there is a change is the question, and not yet where.
inline double likely_change = 0.8;
/// A commit is run no more once this many failures were to be expected of it.
inline double most_expected_failures = 40;
inline double most_runs_a_block = 20;
inline double usual_least_change = 0.25;
inline double sure_of_a_rate = 0.997;

}  // namespace culprit::search
