#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bisect/started_search.h"

// What `culprit run` does.
namespace culprit::bisect {

struct SearchOptions {
  std::string range;
  std::optional<state::SearchId> search;  ///< In place of a range: go on with this one.
  std::optional<std::string> variant;
  std::vector<std::string> workloads;  ///< Empty for all.
  model::Only only = model::Only::Everything;
  std::optional<std::size_t> top;
  std::vector<std::string> suspects;
  std::optional<double> expect;
  bool expect_sign = false;
  bool stop_at_merges = false;
  std::optional<double> failure_rate;
  bool wants_suspects = false;
};

/// The search that some options ask for. Without a range, the config's unfinished search goes on;
/// else it is the config's range.
class RangeSearch {
 public:
  /// `state` must be locked.
  RangeSearch(const state::State& state, const config::Settings& settings,
              const SearchOptions& options);

  state::Session& session() { return *session_; }
  /// What is known and what is left, without starting it.
  model::Report forecast();
  model::Report run(const control::Drive& drive, const control::Limits& limits,
                    const StartedSearch::Listener& listener);

 private:
  std::optional<state::Session> session_;
  SearchSpec spec_;
};

/// A confirmed regression, or a failure that reaches the new end.
bool has_regression(const model::Report& report);

}  // namespace culprit::bisect
