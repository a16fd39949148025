#pragma once

#include <string>

#include "config/settings.h"
#include "nightly/journal.h"

namespace culprit::nightly {

/// The open findings, the accepted ones and the suspected ones, each under a heading.
std::string list_findings(const Journal& journal);

model::Watch watch_of(const Journal& journal);

/// A sentence for each way in which the job has gone quiet for `limit` nights or days.
std::vector<std::string> alerts_about(const std::vector<Night>& nights, unsigned limit);

/// What `culprit status` says of the nights so far; empty if there has been none.
std::string overview(const Journal& journal, const config::Settings& settings, bool running);

}  // namespace culprit::nightly
