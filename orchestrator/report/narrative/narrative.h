#pragma once

#include <string>
#include <vector>

#include "model/comparison.h"
#include "model/overview.h"
#include "model/report.h"
#include "report/narrative/culprits.h"
#include "report/narrative/document.h"

// The wording of reports, written once for text, Markdown and HTML.
namespace culprit::report {

/// One line that can be a mail's subject.
std::string headline(const model::Report& report);
std::string headline(const model::Comparison& comparison);
std::string headline(const model::Overview& overview);

/// The ends, and how many commits lie between them.
std::string describe_ends(const model::Report& report);
/// That the search is unfinished, found nothing or could not reproduce the problem, if so.
Blocks caveats(const model::Report& report);
/// The ends, each metric's change between them, and the caveats.
Blocks opening(const model::Report& report);

/// "sys +38.0%, real +12.0%: a regression"
std::string verdict_on(const model::Report& report, const Culprit& culprit);
/// Its sizes, its commit, and what verify, narrow and explain found; at most `most` lines of each
/// list.
Blocks account_of(const model::Report& report, const Culprit& culprit, std::size_t most);
/// The commit with which a failure begins, and what verify and narrow found.
Blocks account_of_failure(const model::Report& report, const model::Step& step, std::size_t most);
/// "2 of 5 runs (40%)"
std::string share_of_runs(const model::FailureCount& count);
/// The command that measures both sides of it again.
std::string reproduction_of(const model::Report& report, const Culprit& culprit);

/// What `culprit verify` found, in a sentence.
std::string describe_trial(const model::Metric& metric, const model::Verification& verification);
/// What `culprit explain` found: at most `most` functions.
Blocks describe_profile(const model::Step& step, std::size_t most);
/// Nothing if there are none.
Blocks describe_counters(const std::vector<model::CounterChange>& counters, std::size_t most);
/// What `culprit verify --layout` found.
Blocks describe_layouts(const model::LayoutCheck& check);

/// What `culprit narrow` found; at most `most` lines of each list.
Blocks describe_narrowing(const model::Narrowing& found, std::size_t most);
/// That, between two variants.
Section narrowing_section(const model::Narrowing& found);

/// The waterfall of each metric in which anything was found. Without blocks if there is none.
Section sums(const model::Report& report);
/// The commits that profiles point to. Without blocks if there are none.
Section suspects_section(const model::Report& report);
/// Everything after the steps and their sums: open changes, failures, the method and the cost.
std::vector<Section> closing(const model::Report& report);

/// "did not build", "hung", ...
std::string_view failed_how(model::Outcome kind);
std::string failed_how(const model::FailedStretch& failure);
/// The build, the workload, the machine, and the limits of the instruction clock where it was used.
std::vector<std::string> describe_setup(const model::Setup& setup);
std::string describe_cost(const model::Cost& cost);

std::string_view in_words(model::Verdict verdict);
/// Each metric's figures in each column, with bars for the changes.
Table comparison_table(const model::Comparison& comparison);
/// The whole of a comparison. The first section has no title.
std::vector<Section> sections_of(const model::Comparison& comparison);

/// "1 loss, 2 wins and 3 ties"
std::string tally_of_check(const model::Comparison& check);
/// Its table, with a row for each metric, and the commits that make the losses.
Blocks describe_check(const model::Comparison& check);

/// When a nightly last ran, and what is open, accepted and fixed.
Blocks describe_watch(const model::Watch& watch);
/// A row for each nightly.
Table jobs_table(const model::Overview& overview);
Section section_of(const model::Job& job);

}  // namespace culprit::report
