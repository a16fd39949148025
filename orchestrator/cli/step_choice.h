#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "cli/workplace.h"
#include "report/narrative/culprits.h"

// How `explain` and `verify` are told which steps to look at.
namespace culprit::cli {

void add_step_argument(CLI::App& command, std::string& step);

/// They point into `latest.report`. Throws model::InputError, listing the steps that there are.
std::vector<report::Culprit> chosen_steps(const LatestSearch& latest, const std::string& step);

/// The step's number, sizes, commit and subject, as lines of text.
std::string step_heading(const model::Report& report, const report::Culprit& culprit);

/// Throws model::InputError if `lab` would not measure `span` as the search did.
void require_same_series(const LatestSearch& latest, run::Lab& lab, const model::Span& span);

}  // namespace culprit::cli
