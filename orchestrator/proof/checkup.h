#pragma once

#include <functional>
#include <string>

#include "control/controller.h"
#include "state/session.h"

// What `culprit doctor` does.
namespace culprit::proof {

enum class Health { Ok, Warning, Missing, Failed, Hint };
using Diagnose = std::function<void(Health, const std::string&)>;

/// Checks the tools, builds `commit` (or the new end) and runs each workload `runs` times, telling
/// `diagnose` as it goes. Returns whether a search could start.
bool check_up(state::Session& session, const std::string& commit, std::size_t runs,
              const control::Drive& drive, const Diagnose& diagnose);

}  // namespace culprit::proof
