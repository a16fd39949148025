#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/watch.h"
#include "nightly/finding.h"
#include "state/state.h"

namespace culprit::nightly {

using db::Acceptance;
using db::Audience;
using db::News;
using db::Night;
using db::NightRange;

/// What `nightly` remembers of one config and variant.
class Journal : public db::Watch {
 public:
  explicit Journal(db::Watch watch) : Watch(std::move(watch)) {}

  /// One for each variant that the config is followed in.
  static std::vector<Journal> all_of(const state::State& state,
                                     const std::filesystem::path& config);
  /// Those of every config.
  static std::vector<Journal> all_of(const state::State& state);
  static std::optional<Journal> find(const state::State& state, const std::filesystem::path& config,
                                     const std::string& variant);
  /// Finds it, or begins it.
  static Journal start(const state::State& state, const std::filesystem::path& config,
                       const std::string& variant);

  /// Oldest first.
  std::vector<Finding> findings() const;
  using Watch::record;
  void record(const Finding& finding) const;
};

}  // namespace culprit::nightly
