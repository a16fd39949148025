#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <optional>

#include "control/controller.h"

namespace culprit::control {

/// --max-time or --max-runs has been reached.
class OutOfBudget : public std::exception {};

/// One command's limits, over all the times that it sets the controller to work.
class Budget {
 public:
  using NextRequest = std::function<std::optional<state::ProbeRequest>()>;

  Budget(state::Session& session, Drive drive, const Limits& limits)
      : session_(session), drive_(std::move(drive)), limits_(limits) {}

  const Drive& drive() const { return drive_; }
  Limits left() const;
  /// Carries out one request after the other, until `next` gives none. Throws OutOfBudget.
  void work(const NextRequest& next) const;
  state::Session& session() const { return session_; }

 private:
  state::Session& session_;
  Drive drive_;
  Limits limits_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::size_t runs_at_start_ = session_.state.store().count_runs();
};

}  // namespace culprit::control
