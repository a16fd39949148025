#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/bisection.h"
#include "cli/command.h"
#include "control/controller.h"
#include "model/report.h"

namespace culprit::cli {

/// What `culprit run` can be told.
struct SearchOptions {
  std::string range;
  std::optional<std::string> variant;
  std::vector<std::string> workloads;  ///< Empty for all.
  std::string only;
  std::optional<std::size_t> top;
  std::vector<std::string> suspects;
  std::optional<double> expect;
  run::Limits limits;
};

/// A lab that measures, and the search that the options ask of it.
struct PreparedSearch {
  std::unique_ptr<run::Lab> lab;
  run::SearchSpec spec;
};

/// Without a range, an unfinished search goes on; else it is the config's range.
PreparedSearch prepare_search(const Common& common, const SearchOptions& options);

/// Fills in what `spec` records of the lab: its machine, build ranges and, unless named, workloads.
void complete_spec(run::Lab& lab, run::SearchSpec& spec);

/// Takes up the search of this kind, with `ends` as its identity beside its series, and works on it
/// until it is finished or a limit is reached.
model::Report pursue(run::Lab& lab, const run::SearchSpec& spec, const std::string& kind,
                     const std::string& ends, const run::Limits& limits);

/// All of `culprit run` but the printing.
model::Report run_search(const Common& common, const SearchOptions& options);

/// A confirmed regression, or a failure that reaches the new end.
bool has_regression(const model::Report& report);

}  // namespace culprit::cli
