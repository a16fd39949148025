#pragma once

#include <string>

#include "config/settings.h"

namespace culprit::state {

/// See model::Setup::by_hand. It has no secrets.
std::string steps_by_hand(const config::Settings& settings);

}  // namespace culprit::state
