#include "control/budget.h"

#include <algorithm>

namespace culprit::control {
namespace {

class OneAtATime : public Strategy {
 public:
  explicit OneAtATime(const Budget::NextRequest& next) : next_(next) {}

  std::vector<state::ProbeRequest> next(const std::vector<state::ProbeRequest>& pending,
                                        std::size_t /*slots*/) override {
    const auto request = pending.empty() ? next_() : std::nullopt;
    return request ? std::vector{*request} : std::vector<state::ProbeRequest>();
  }

 private:
  const Budget::NextRequest& next_;
};

}  // namespace

Limits Budget::left() const {
  Limits left = limits_;
  if (left.time) {
    *left.time -= std::chrono::duration_cast<std::chrono::milliseconds>(
        std::chrono::steady_clock::now() - start_);
  }
  if (left.runs) {
    *left.runs -= std::min(*left.runs, session_.state.store().count_runs() - runs_at_start_);
  }
  return left;
}

void Budget::work(const NextRequest& next) const {
  if (!next()) {
    return;
  }
  OneAtATime strategy(next);
  const Ending ending = drive_(strategy, left());
  session_.results.refresh();
  if (ending == Ending::OutOfBudget) {
    throw OutOfBudget();
  }
}

}  // namespace culprit::control
