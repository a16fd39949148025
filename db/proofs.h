#pragma once

#include "db/store.h"

namespace culprit::db {

/// What `explain`, `verify` and `narrow` have found about the step between two commits, as JSON.
class Proofs {
 public:
  struct Profile {
    std::string method;
    std::string functions;
    std::string stacks;
  };
  struct Verification {
    model::CommitId base;
    std::string outcome;
  };
  /// Between two settings of one commit. Each side is its commit and its series, joined.
  struct OfSettings {
    std::string before;
    std::string after;
    std::string outcome;
  };

  Proofs(const Store& store, const model::CommitId& before, const model::CommitId& after,
         std::string metric)
      : database_(store.database_), step_{before, after}, metric_(std::move(metric)) {}

  void add(const std::string& series, const Profile& profile) const;
  void add(const std::string& series, const Verification& verification) const;
  void add_narrowing(const std::string& before_series, const std::string& series,
                     const std::string& outcome) const;
  void add_layout_check(const std::string& series, const std::string& outcome) const;

  // The latest of each, or all with the oldest first, in any of a JSON list of series.
  std::optional<Profile> profile(const std::string& series) const;
  std::optional<std::string> narrowing(const std::string& series) const {
    return latest("narrowings", series);
  }
  std::optional<std::string> layout_check(const std::string& series) const {
    return latest("layout_checks", series);
  }
  std::vector<Verification> verifications(const std::string& series) const;
  static std::vector<OfSettings> narrowings_of_settings(const Store& store);

 private:
  struct Step {
    model::CommitId before;
    model::CommitId after;
  };
  std::optional<std::string> latest(const std::string& table, const std::string& series) const;

  const Connection& database_;
  Step step_;
  std::string metric_;
};

}  // namespace culprit::db
