#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bisect/bisection.h"
#include "bisect/report_builder.h"
#include "control/controller.h"
#include "control/rate_limited.h"
#include "state/session.h"

namespace culprit::bisect {

/// A search that this process works on. Its report is saved as it goes, and when it stops.
class StartedSearch : public control::Strategy {
 public:
  /// Hears the findings after every plan. They have no measurements, and only the steps' commits.
  using Listener = std::function<void(const model::Report&)>;

  /// Starts it, or goes on with the one that has the same `ends`, series and config.
  StartedSearch(state::Session& session, state::SearchKind kind, const std::string& ends,
                const SearchSpec& spec, Completion completion = {});

  /// Works until it is finished or a limit is reached. Throws as control::drive() does, also if a
  /// metric cannot be read or nothing in the range works.
  void run(const control::Drive& drive, const control::Limits& limits, Listener listener = {});
  /// From all that is stored now. It is saved too.
  model::Report report();
  /// What it had cost before this process took it up.
  const model::Cost& earlier_cost() const { return earlier_cost_; }

  std::vector<state::ProbeRequest> next(const std::vector<state::ProbeRequest>& pending,
                                        std::size_t slots) override;
  void while_waiting() override;
  std::optional<state::SearchId> search() const override { return id_; }

 private:
  model::Report save();
  void refuse_if_nothing_works(const WorkloadState& state);

  state::Session& session_;
  Bisection bisection_;
  Completion completion_;
  Listener listener_;
  state::SearchId id_ = 0;
  model::Cost earlier_cost_;
  control::RateLimited saving_;
  bool saved_ = false;  ///< The last plan's findings are.
};

}  // namespace culprit::bisect
