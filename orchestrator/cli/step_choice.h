#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "cli/wiring.h"
#include "report/narrative/culprits.h"

// How `explain`, `narrow` and `verify` are told which steps to look at.
namespace culprit::cli {

void add_step_argument(CLI::App& command, std::string& step);

/// They point into `found`. Throws model::InputError, listing the steps that there are.
std::vector<report::Culprit> chosen_steps(const model::Report& found,
                                          const history::Repository& repository,
                                          const std::string& step);

/// The step's number, sizes, commit and subject, as lines of text.
std::string step_heading(const model::Report& report, const report::Culprit& culprit);

}  // namespace culprit::cli
