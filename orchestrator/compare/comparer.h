#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "compare/standing.h"
#include "control/controller.h"

namespace culprit::run {

/// Builds the columns, then runs them in rounds until their differences are decided.
class Comparer : public Strategy {
 public:
  enum class Start { WhereItStopped, Afresh };

  /// Takes the comparison up in `lab`.
  Comparer(Lab& lab, Lineup lineup, std::size_t most_rounds, Start start);

  /// Throws model::InputError for a metric that no run has, and when no column works.
  std::vector<Order> next(const std::vector<Order>& pending, std::size_t slots) override;

  /// Brings standings() up to date.
  void review();

  /// Tells the searches that share these series that the machine may have changed since their last
  /// run, so that they take no drift between their runs and these for a step.
  void mark_pause() const;

  const Lineup& lineup() const { return lineup_; }
  const std::vector<Standing>& standings() const { return standings_; }  ///< By workload.
  bool finished() const;

 private:
  void start_afresh() const;
  std::optional<std::vector<Order>> builds_to_start(const std::vector<Order>& pending);
  std::vector<Order> rounds_to_start(const std::vector<Order>& pending, std::size_t slots);
  Order round_for(const Standing& standing, std::size_t turn);
  void refuse_unreadable_metrics(const Standing& standing);
  void refuse_if_nothing_works();

  Lab& lab_;
  Lineup lineup_;
  search::ComparisonLimits limits_;
  std::string identity_;
  std::vector<Standing> standings_;
};

}  // namespace culprit::run
