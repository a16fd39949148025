#pragma once

#include <string>
#include <vector>

#include "config/settings.h"
#include "nightly/journal.h"

namespace culprit::nightly {

/// A line each.
std::string text_of(const std::vector<News>& news);

/// Gives the [notify] command all the news that it has yet to take, followed by `report`. If it
/// fails, that is logged and the news stays for the next call.
void notify(const Journal& journal, const config::Settings& settings, const std::string& report);

}  // namespace culprit::nightly
