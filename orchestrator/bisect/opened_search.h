#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "bisect/report_builder.h"
#include "bisect/search_spec.h"
#include "state/saved_reports.h"
#include "state/searches.h"
#include "state/source.h"

namespace culprit::bisect {

/// The kinds of search that have a SearchSpec.
inline const std::vector searches_of_ranges{state::SearchKind::Run, state::SearchKind::Nightly};

/// A stored search, which is only read. `state` must outlive it.
class OpenedSearch {
 public:
  /// `present` is the config at hand, if there is one, and `config_file` is where it was sought.
  OpenedSearch(const state::State& state, state::StoredSearch row,
               const std::filesystem::path& config_file,
               const std::optional<config::Settings>& present);

  const state::StoredSearch& row() const { return row_; }
  const SearchSpec& spec() const { return spec_; }
  /// Where its config was when it was last worked on, as far as that is known.
  std::filesystem::path config_file() const {
    return row_.config_file.empty() ? config_file_ : state_.config_named(row_.config_file);
  }
  /// Its config as it is now or, if that is gone or no longer fits the search, as it was.
  config::Settings settings() const;
  /// The commits of a nightly search may be in its mirror alone.
  state::Source source() const;

  /// The saved report. It is worked out again, from the stored output and the repository, only
  /// where that may give another: after the config was edited, or the search was killed.
  model::Report report(state::Detail detail, const Completion& completion = {}) const;

 private:
  model::Report work_out_report(const Completion& completion) const;

  const state::State& state_;
  state::StoredSearch row_;
  SearchSpec spec_;
  std::filesystem::path config_file_;
  std::optional<config::Settings> edited_;
};

}  // namespace culprit::bisect
