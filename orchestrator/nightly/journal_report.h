#pragma once

#include <optional>

#include "bisect/opened_search.h"
#include "model/report.h"
#include "nightly/journal.h"

// What only the journal knows, added to the report of a nightly search.
namespace culprit::nightly {

/// The steps from before the present old end. They take the repository, and so are saved.
bisect::Completion earlier_steps_in(const Journal& journal);

/// Ids, and what was accepted or fixed. These change after the report is saved.
void add_journal_state(model::Report& report, const Journal& journal);

/// The report of any search, with both of those if it is a nightly one.
model::Report report_of(const state::State& state, const bisect::OpenedSearch& search,
                        state::Detail detail);

/// That of this config and its variant, whatever was run after it.
std::optional<state::StoredSearch> latest_nightly_search(const state::State& state,
                                                         const config::Settings& settings);

}  // namespace culprit::nightly
