#pragma once

#include "bench/world.h"
#include "model/ancestry.h"

namespace culprit::bench {

/// A world's commits are numbers, which these two write into a hash and read from it.
model::CommitId id_of(std::size_t commit);
std::size_t number_of(const model::CommitId& id);

/// A world's history, as a repository would give it.
class WorldAncestry : public model::Ancestry {
 public:
  explicit WorldAncestry(const World& world) : shape_(world.scenario().shape) {}

  std::vector<model::CommitId> parents(const model::CommitId& commit) const override;
  std::optional<model::CommitId> merge_base(const model::CommitId& one,
                                            const model::CommitId& other) const override;
  std::vector<model::CommitId> path(const std::optional<model::CommitId>& ancestor,
                                    const model::CommitId& descendant) const override;

 private:
  std::shared_ptr<const Shape> shape_;  ///< Null for a line.
};

}  // namespace culprit::bench
