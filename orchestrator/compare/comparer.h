#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compare/contrasts.h"
#include "control/controller.h"

namespace culprit::compare {

/// Builds the columns, then runs them in rounds until their differences are decided.
class Comparer : public control::Strategy {
 public:
  /// Called after each review.
  using Listener = std::function<void(const Comparer&)>;
  enum class Start { WhereItStopped, Afresh };

  /// Starts the comparison, or goes on with it.
  Comparer(state::Session& session, Layout layout, std::size_t most_rounds, Start start,
           Listener listener);

  /// Throws model::InputError for a metric that no run has, and when no column works.
  std::vector<state::ProbeRequest> next(const std::vector<state::ProbeRequest>& pending,
                                        std::size_t slots) override;
  std::optional<state::SearchId> search() const override { return id_; }

  /// Brings tables() up to date.
  void review();

  /// See bisect::mark_pause().
  void mark_pause() const;

  const Layout& layout() const { return layout_; }
  const std::vector<WorkloadTable>& tables() const { return tables_; }  ///< By workload.
  bool finished() const;

 private:
  void start_afresh() const;
  std::optional<std::vector<state::ProbeRequest>> builds_to_start(
      const std::vector<state::ProbeRequest>& pending);
  std::vector<state::ProbeRequest> rounds_to_start(const std::vector<state::ProbeRequest>& pending,
                                                   std::size_t slots);
  state::ProbeRequest round_for(const WorkloadTable& judged, std::size_t turn);
  std::vector<const state::Series*> series_under(const std::string& workload) const;
  void refuse_if_nothing_works();

  state::Session& session_;
  Layout layout_;
  Listener listener_;
  search::ComparisonLimits limits_;
  std::string identity_;
  state::SearchId id_ = 0;
  std::vector<WorkloadTable> tables_;
};

}  // namespace culprit::compare
