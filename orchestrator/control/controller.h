#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "control/executor.h"
#include "state/lab.h"

namespace culprit::run {

/// Decides what to measure next, from what the lab holds.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// At most `slots` orders. None, with none pending, ends the work. A run may name targets that
  /// are not built yet: they are then built first and this is asked again, so it must look out for
  /// those that turn out broken.
  virtual std::vector<Order> next(const std::vector<Order>& pending, std::size_t slots) = 0;
};

/// For one call of drive(). At the time limit, whatever is under way is stopped.
struct Limits {
  std::optional<std::chrono::milliseconds> time;
  std::optional<std::size_t> runs;
};

struct Activity {
  std::string what;
  double seconds = 0;
};

/// Called a few times a second with what is under way.
using Watcher = std::function<void(const std::vector<Activity>&)>;

enum class Ending { Finished, OutOfBudget };

/// Carries out a strategy's orders for the search that the lab has taken up, storing each result
/// before anything acts on it. It begins with what an earlier controller left. Throws Interrupted,
/// model::HostError or model::InputError, with no worker left and no result lost.
Ending drive(Lab& lab, Executor& executor, Strategy& strategy, const Limits& limits = {},
             const Watcher& watcher = {});

}  // namespace culprit::run
