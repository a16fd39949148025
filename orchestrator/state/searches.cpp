#include "state/searches.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/errors.h"
#include "vm/host/files.h"

namespace culprit::state {

std::optional<std::string> storable_text_of(const std::filesystem::path& file) {
  try {
    config::Secrets found;
    return config::config_without_secrets(vm::read_file(file), found);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

bool is_orphan(const State& state, const std::string& stored) {
  std::error_code hidden;
  return stored.empty() || !std::filesystem::exists(state.config_named(stored), hidden);
}

bool belongs_to(const State& state, const StoredSearch& search, const std::filesystem::path& file) {
  return search.config_file == state.name_of_config(file) || is_orphan(state, search.config_file);
}

std::optional<StoredSearch> latest_search(const State& state, const std::filesystem::path& file,
                                          const std::vector<SearchKind>& kinds,
                                          const std::optional<std::string>& variant) {
  std::vector<StoredSearch> searches = state.store().searches();
  std::erase_if(searches, [&](const auto& row) {
    return std::ranges::count(kinds, row.kind) == 0 ||
           (variant && nlohmann::json::parse(row.details).value("variant", "") != *variant);
  });
  std::error_code hidden;
  const bool present = std::filesystem::is_regular_file(file, hidden);
  const std::string name = state.name_of_config(file);
  auto found = std::ranges::find_if(searches, [&](const StoredSearch& row) {
    return row.config_file == name ||
           (present && is_orphan(state, row.config_file) && row.config == storable_text_of(file));
  });
  if (found == searches.end()) {
    found = std::ranges::find_if(searches, [&](const StoredSearch& row) {
      return !present || is_orphan(state, row.config_file);
    });
  }
  return found == searches.end() ? std::nullopt : std::optional(*found);
}

StoredSearch chosen_search(const State& state, const std::filesystem::path& file,
                           std::optional<SearchId> named, const std::vector<SearchKind>& kinds) {
  const std::vector<StoredSearch> searches = state.store().searches();
  const std::string folder = state.folders().state;
  if (!named) {
    if (auto latest = latest_search(state, file, kinds)) {
      return *latest;
    }
    throw model::InputError(fmt::format(
        "{} holds no search of {} yet. Start one with `culprit run`{}", folder, file.string(),
        searches.empty() ? "" : ", or give --search an id from `culprit searches`"));
  }
  const auto found = std::ranges::find(searches, *named, &StoredSearch::id);
  if (found == searches.end()) {
    throw model::InputError(
        fmt::format("{} holds no search {}. `culprit searches` lists the ids", folder, *named));
  }
  if (std::ranges::count(kinds, found->kind) == 0) {
    throw model::InputError(
        fmt::format("search {} was made by `culprit {}`, which this command cannot work on. "
                    "`culprit searches` lists the others",
                    *named, model::name_of(found->kind)));
  }
  return *found;
}

SearchId resume_search(const State& state, const config::Settings& settings, SearchKind kind,
                       const std::string& identity, const std::string& details) {
  StoredSearch row{.kind = kind,
                   .identity = identity,
                   .config_file = state.name_of_config(settings.file),
                   .details = details,
                   .config = settings.storable_text};
  for (const StoredSearch& earlier : state.store().searches()) {
    const bool own = earlier.config_file == row.config_file;
    if (earlier.kind == kind && earlier.identity == identity &&
        (own || (row.id == 0 && is_orphan(state, earlier.config_file)))) {
      row.id = earlier.id;
    }
  }
  return state.store().resume_search(row);
}

model::Cost cost_of(const State& state, SearchId search) {
  const db::Totals totals = state.store().totals_of(search);
  return {.builds = static_cast<std::size_t>(totals.builds),
          .runs = static_cast<std::size_t>(totals.runs),
          .seconds = totals.seconds};
}

}  // namespace culprit::state
