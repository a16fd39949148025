#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "bisect/proofs.h"
#include "cli/wiring.h"
#include "report/narrative/culprits.h"
#include "report/narrative/document.h"

// How `explain`, `narrow` and `verify` are told which steps to look at.
namespace culprit::cli {

void add_step_argument(CLI::App& command, std::string& step);

/// Whether a commit from which on builds or runs fail can be chosen too.
enum class WithFailures { No, Yes };

/// The steps that a command was asked about, in the search that found them.
struct ChosenSteps {
  /// Throws model::InputError, listing the steps that there are.
  ChosenSteps(const Common& common, const std::optional<state::SearchId>& search,
              const std::string& step, WithFailures failures = WithFailures::No);

  bisect::MeasuredStep measured(const model::Step& step);
  /// Under the step's number, sizes, commit and subject.
  void print(const report::Culprit& culprit, const report::Blocks& blocks) const;

  Remeasuring again;
  model::Report report;
  std::vector<report::Culprit> culprits;  ///< They point into `report`.
};

}  // namespace culprit::cli
