#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nightly/journal.h"

// The alarm for a watch that has gone blind.
namespace culprit::nightly {

/// On one line; empty if the night went well.
std::string problem_of(const Night& night);

/// A sentence, if `limit` or more nights in a row have given no measurement.
std::optional<std::string> alert_about(const std::vector<Night>& nights, unsigned limit);

/// Announces the alert after every `limit` such nights. Returns whether it did.
bool raise_alert_if_due(const Journal& journal, unsigned limit);

}  // namespace culprit::nightly
