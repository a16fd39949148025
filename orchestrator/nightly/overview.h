#pragma once

#include <string>

#include "config/settings.h"
#include "nightly/journal.h"

namespace culprit::nightly {

/// The open findings, the accepted ones and the suspected ones, each under a heading.
std::string list_findings(const Journal& journal);

/// What `culprit status` says of the nights so far; empty if there has been none.
std::string overview(const Journal& journal, const config::Settings& settings, bool running);

}  // namespace culprit::nightly
