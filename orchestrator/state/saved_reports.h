#pragma once

#include <optional>

#include "model/comparison.h"
#include "model/report.h"
#include "state/searches.h"

// A search's findings as they last stood. Reading them takes no config, repository or raw output.
namespace culprit::state {

enum class Detail { Findings, WithMeasurements };

void save_report(const State& state, SearchId search, model::Report report);
void save_report(const State& state, SearchId search, model::Comparison comparison);

// Nothing for a search that was last worked on in format 1.
std::optional<model::Report> saved_report(const State& state, SearchId search, Detail detail);
std::optional<model::Comparison> saved_comparison(const State& state, SearchId search);

/// False if the search was killed after storing results that its saved report lacks.
bool saved_report_is_current(const State& state, SearchId search);

}  // namespace culprit::state
