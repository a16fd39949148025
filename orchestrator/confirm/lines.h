#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "confirm/evidence.h"
#include "model/ancestry.h"

namespace culprit::confirm {

/// A chain of commits, oldest first.
struct Line {
  std::vector<model::CommitId> commits;
  std::unordered_map<model::CommitId, std::size_t> places;
};

/// The lines of one history. It remembers each, as walking a long one takes seconds.
class Lines {
 public:
  using SubjectAt = std::function<Subject(const model::CommitId&)>;
  Lines(const model::Ancestry& ancestry, SubjectAt subject_at)
      : ancestry_(ancestry), subject_at_(std::move(subject_at)) {}

  const model::Ancestry& ancestry() const { return ancestry_; }
  /// The commit under the build settings that apply to it.
  Subject subject_at(const model::CommitId& commit) const { return subject_at_(commit); }

  /// From where `tip` parted from `trunk` up to `tip`, and then to `merge` if one is given.
  const Line& branch(const model::CommitId& trunk, const model::CommitId& tip,
                     const std::optional<model::CommitId>& merge = {}) {
    const auto [entry, is_new] = lines_.try_emplace({trunk, tip, merge});
    Line& line = entry->second;
    if (is_new) {
      line.commits = ancestry_.path(ancestry_.merge_base(trunk, tip), tip);
      if (merge) {
        line.commits.push_back(*merge);
      }
      for (std::size_t place = 0; place < line.commits.size(); ++place) {
        line.places[line.commits[place]] = place;
      }
    }
    return line;
  }

 private:
  const model::Ancestry& ancestry_;
  SubjectAt subject_at_;
  using Ends = std::tuple<model::CommitId, model::CommitId, std::optional<model::CommitId>>;
  std::map<Ends, Line> lines_;
};

}  // namespace culprit::confirm
