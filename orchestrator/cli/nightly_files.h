#pragma once

#include <optional>

#include "cli/command.h"
#include "model/report.h"
#include "state/lab.h"

namespace culprit::cli {

/// The nightly search as it stands in the store, unless there is none or a `run` came after it.
std::optional<model::Report> read_nightly_report(const Common& common, const run::Lab& lab);

/// Replaces the HTML and JUnit files.
void publish_nightly_files(const run::Lab& lab, const model::Report& report);

}  // namespace culprit::cli
