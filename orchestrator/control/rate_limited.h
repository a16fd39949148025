#pragma once

#include <chrono>
#include <functional>

namespace culprit::control {

/// Lets a recurring task take no more than a fiftieth of the time, however slow it is.
class RateLimited {
 public:
  void run_if_due(const std::function<void()>& task) {
    constexpr int rest = 50;
    if (const auto start = Clock::now(); start >= due_) {
      task();
      due_ = Clock::now() + rest * (Clock::now() - start);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point due_;
};

}  // namespace culprit::control
