#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bisect/opened_search.h"
#include "bisect/started_search.h"
#include "cli/command.h"
#include "control/controller.h"

// How commands open the config and the state, and set workers going.
namespace culprit::cli {

std::filesystem::path state_folder(const Common& common);

/// For commands that can do without: nothing if the file is absent, or with a warning if it is bad.
std::optional<config::Settings> config_if_any(const Common& common);

/// A state and its config, for commands that only read.
struct ReadOnly {
  explicit ReadOnly(const Common& common);
  bisect::OpenedSearch open(const state::StoredSearch& search) const;
  /// The one that is named; or the latest search of a range, in `variant` if that is given; or
  /// else the latest comparison. Throws model::InputError for a name or variant that has none.
  std::optional<state::StoredSearch> search_to_show(std::optional<state::SearchId> named,
                                                    const std::string& variant) const;

  std::filesystem::path config_file;
  std::optional<config::Settings> settings;
  state::State state;
};

/// A search of a range, and what it takes to measure as it did.
struct Remeasuring {
  Remeasuring(const Common& common, std::optional<state::SearchId> named);

  config::Settings settings;
  state::State state;
  bisect::OpenedSearch search;
  state::Session session;
};

/// Sets the config's executor to work. On a terminal it shows live what is under way, above
/// `lines`.
class Progress {
 public:
  explicit Progress(state::Session& session) : session_(session) {}

  control::Drive drive();
  /// Logs the difference between the ends, and each step, as soon as it is known.
  bisect::StartedSearch::Listener listener();
  std::vector<std::string>& lines() { return lines_; }

 private:
  state::Session& session_;
  std::vector<std::string> lines_;
  std::set<std::string> logged_;
};

/// "building 0123456789ab, for 3 s", and what it waits for.
std::string describe(const control::Activity& activity);

}  // namespace culprit::cli
