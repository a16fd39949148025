#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "model/policy.h"
#include "model/report.h"
#include "state/project.h"

namespace culprit::bisect {

/// What a search was asked, as the store keeps it, so that it can be continued or reported.
struct SearchSpec {
  std::string range;         ///< As the user typed it.
  std::string config_range;  ///< What the config said at the time.
  model::CommitId old_end;
  model::CommitId new_end;
  std::string variant;
  std::vector<std::string> workloads;
  std::vector<std::string> build_ranges;  ///< Their `commits`, to which the search's keys refer.
  config::Accel accelerator = config::Accel::Tcg;

  model::Only only = model::Only::Everything;
  std::optional<std::size_t> top;
  std::vector<model::CommitId> suspects;
  std::optional<double> expect;
  bool expect_sign = false;
  bool stop_at_merges = false;
  std::optional<double> failure_rate;  ///< Look for failures that are as rare as this.
  std::optional<model::CommitId> searched_until;

  model::Setup setup;
  bool is_check = false;        ///< `culprit check` made it, and goes on with it.
  bool is_unmerged = false;     ///< Its commits are in state::Folders::unmerged().
  bool wants_suspects = false;  ///< Profiles are made whatever they cost, and no more.
};

std::string spec_to_json(const SearchSpec& spec);
SearchSpec spec_from_json(const std::string& json);

/// Fills in what `spec` records of the project: its machine, build ranges and, unless they are
/// named, its workloads.
void complete_spec(const state::Project& project, SearchSpec& spec);
/// Whether the search's keys can be looked up by the names in these settings.
bool fits(const config::Settings& settings, const SearchSpec& spec);

}  // namespace culprit::bisect
