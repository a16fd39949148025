#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "db/rows.h"
#include "model/report.h"
#include "state/state.h"

// Which of a state's searches a command means. Several configs may share one state.
namespace culprit::state {

using SearchId = db::Id;
using SearchKind = db::SearchKind;
using StoredSearch = db::SearchRow;

inline const std::vector all_kinds{SearchKind::Run, SearchKind::Nightly, SearchKind::Compare};

/// A config file as a search would store it; nothing if it cannot be read.
std::optional<std::string> storable_text_of(const std::filesystem::path& file);

/// Whether a row that names the config `stored` may be taken over by another: that file is gone, as
/// after a rename, or was never recorded.
bool is_orphan(const State& state, const std::string& stored);

/// The latest of these kinds that the config in `file` made or, failing that, an orphan. If there
/// is no such file either, it is the latest of all. With a `variant`, only its searches count.
std::optional<StoredSearch> latest_search(const State& state, const std::filesystem::path& file,
                                          const std::vector<SearchKind>& kinds,
                                          const std::optional<std::string>& variant = {});

/// The one that `--search` named, or else latest_search(). Throws model::InputError.
StoredSearch chosen_search(const State& state, const std::filesystem::path& file,
                           std::optional<SearchId> named, const std::vector<SearchKind>& kinds);

/// Whether the config in `file` is the search's own, or may stand in for it.
bool belongs_to(const State& state, const StoredSearch& search, const std::filesystem::path& file);

/// Starts this config's search of this identity, or goes on with it. `details` is JSON.
SearchId resume_search(const State& state, const config::Settings& settings, SearchKind kind,
                       const std::string& identity, const std::string& details);

model::Cost cost_of(const State& state, SearchId search);

}  // namespace culprit::state
