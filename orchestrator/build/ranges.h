#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "config/settings.h"
#include "history/repository.h"
#include "model/commit.h"

namespace culprit::build {

/// From position `first` of a line up to the next segment, these ranges apply.
struct Segment {
  std::size_t first = 0;
  std::vector<std::size_t> active;  ///< For config::with_ranges().

  bool operator==(const Segment&) const = default;
};

/// Tells which [[build.range]] entries apply to which commits. `repository` must outlive it.
class RangeRules {
 public:
  /// Throws model::InputError for a range that names an unknown revision or has its ends swapped.
  RangeRules(const history::Repository& repository, const config::Settings& settings);

  std::vector<std::size_t> active_at(const model::CommitId& commit) const;

  /// For a line on which each commit descends from the one before. The first segment starts at 0.
  std::vector<Segment> segments(std::span<const model::CommitId> line) const;

 private:
  struct Ends {
    std::optional<model::CommitId> first;
    std::optional<model::CommitId> last;
  };
  bool has_begun(const Ends& ends, const model::CommitId& commit) const;
  bool is_over(const Ends& ends, const model::CommitId& commit) const;

  const history::Repository* repository_;
  std::vector<Ends> ranges_;
};

/// `build` with every `cherry_pick`, those of its ranges too, as a full hash. Apply it before
/// recipe_facts(), so that a branch that moves changes the key. Throws model::InputError.
config::Build with_pinned_picks(const history::Repository& repository, config::Build build);

}  // namespace culprit::build
