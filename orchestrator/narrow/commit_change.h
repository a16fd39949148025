#pragma once

#include <string>
#include <vector>

#include "history/patches.h"
#include "narrow/change.h"

namespace culprit::narrow {

/// The hunks between two commits, grouped by file. Patches that `after` has go over every mix.
class CommitChange : public Change {
 public:
  CommitChange(state::Session& session, state::Target before, state::Target after);

  const history::FilePatch& file_of(std::size_t part) const { return files_[places_[part].file]; }
  std::string patch_of(const Selection& selection) const;
  /// The earlier commit, with `patch` in place of the later one's changes.
  state::Target patched(const std::string& patch) const;

 private:
  struct Place {
    std::size_t file = 0;
    std::optional<std::size_t> hunk;
  };

  state::Target mix(const Selection& selection) const override {
    return patched(patch_of(selection));
  }

  const state::State& state_;
  std::vector<history::FilePatch> files_;
  std::vector<Place> places_;  ///< By part.
};

}  // namespace culprit::narrow
