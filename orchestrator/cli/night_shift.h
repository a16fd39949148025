#pragma once

#include <exception>
#include <optional>

#include "cli/command.h"
#include "control/controller.h"
#include "model/report.h"
#include "nightly/journal.h"

namespace culprit::cli {

struct NightsWork {
  std::optional<model::Report> report;  ///< Empty if there was nothing to search, or no way to.
  std::string summary;                  ///< A sentence on what was done.
  std::exception_ptr trouble;           ///< What went wrong first, to be thrown once all is told.
};

/// Fetches, searches, and records in the journal what that has shown and how `night` went.
NightsWork work_night(const Common& common, run::Lab& lab, run::nightly::Night night,
                      run::Limits limits);

}  // namespace culprit::cli
