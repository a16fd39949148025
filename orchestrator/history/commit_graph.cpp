#include "history/commit_graph.h"

#include <algorithm>
#include <charconv>
#include <queue>
#include <string_view>
#include <utility>

#include "model/errors.h"

namespace culprit::history {
namespace {

/// The time in "committer NAME <EMAIL> TIME ZONE", or 0 if the line is malformed.
std::int64_t time_in_signature(std::string_view line) {
  std::int64_t time = 0;
  const std::size_t digits = line.find_first_not_of(' ', line.rfind('>') + 1);
  if (digits != std::string_view::npos) {
    std::from_chars(line.data() + digits, line.data() + line.size(), time);
  }
  return time;
}

}  // namespace

/// Commits from which a search cannot reach its target: those that it has been through, and the
/// target's own ancestors. The latter are marked only as far back in time as the search has gone,
/// which stops a branch that forked earlier from leading it all the way to the root.
class CommitGraph::DeadEnds {
 public:
  DeadEnds(CommitGraph& graph, Index target) : graph_(&graph) {
    frontier_.emplace(graph.load(target).time, target);
  }

  /// False if `index` is already known to be one.
  bool visit(Index index) {
    const std::int64_t time = graph_->load(index).time;
    while (!frontier_.empty() && frontier_.top().first >= time && !is_marked(index)) {
      expand();
    }
    return mark(index);
  }

 private:
  bool is_marked(Index index) const { return index < marked_.size() && marked_[index]; }

  bool mark(Index index) {
    if (is_marked(index)) {
      return false;
    }
    if (index >= marked_.size()) {
      marked_.resize(2 * graph_->nodes_.size());
    }
    marked_[index] = true;
    return true;
  }

  void expand() {
    const Node node = graph_->load(frontier_.top().second);
    frontier_.pop();
    for (Index edge = node.parents_begin; edge < node.parents_end; ++edge) {
      const Index parent = graph_->edges_[edge];
      if (mark(parent)) {
        frontier_.emplace(graph_->load(parent).time, parent);
      }
    }
  }

  CommitGraph* graph_;
  std::vector<bool> marked_;
  std::priority_queue<std::pair<std::int64_t, Index>> frontier_;
};

/// Walks back from two commits, newest first, and marks each ancestor with the ends that reach it.
class CommitGraph::TwoEndWalk {
 public:
  TwoEndWalk(CommitGraph& graph, Index one, Index other) : graph_(&graph) {
    mark(one, 1);
    mark(other, 2);
    constexpr std::size_t slack_for_wrong_dates = 2000;
    for (std::size_t slack = 0; !frontier_.empty() && slack < slack_for_wrong_dates;) {
      slack = one_sided_ > 0 ? 0 : slack + 1;
      const Index index = reached_[frontier_.top().second];
      frontier_.pop();
      one_sided_ -= marks_[index].ends == both ? 0 : 1;
      marks_[index].expanded = true;
      const Node node = graph_->load(index);
      for (Index edge = node.parents_begin; edge < node.parents_end; ++edge) {
        mark(graph_->edges_[edge], marks_[index].ends);
      }
    }
  }

  model::CommitDag dag() const {
    model::CommitDag dag;
    std::vector<Index> parents;
    for (const Index index : reached_) {
      const Node& node = graph_->nodes_[index];
      parents.clear();
      for (Index edge = node.parents_begin; marks_[index].expanded && edge < node.parents_end;
           ++edge) {
        parents.push_back(marks_[graph_->edges_[edge]].number);
      }
      dag.add(node.id, parents);
    }
    return dag;
  }

 private:
  static constexpr std::uint8_t both = 3;

  struct Mark {
    Index number = 0;  ///< In reached_.
    std::uint8_t ends = 0;
    bool expanded = false;
  };

  void mark(Index start, std::uint8_t ends) {
    for (std::vector<Index> left{start}; !left.empty();) {
      const Index index = left.back();
      left.pop_back();
      const Node node = graph_->load(index);
      marks_.resize(graph_->nodes_.size());
      Mark& own = marks_[index];
      const std::uint8_t before = std::exchange(own.ends, own.ends | ends);
      if (before == 0) {
        own.number = static_cast<Index>(reached_.size());
        reached_.push_back(index);
        frontier_.emplace(node.time, own.number);
        one_sided_ += ends == both ? 0 : 1;
      } else if (before != own.ends && own.expanded) {
        left.insert(left.end(), graph_->edges_.begin() + node.parents_begin,
                    graph_->edges_.begin() + node.parents_end);
      } else if (before != own.ends) {
        --one_sided_;
      }
    }
  }

  /// Of equal dates, the commit that was reached first comes first.
  struct Older {
    bool operator()(std::pair<std::int64_t, Index> a, std::pair<std::int64_t, Index> b) const {
      return a.first != b.first ? a.first < b.first : a.second > b.second;
    }
  };

  CommitGraph* graph_;
  std::vector<Mark> marks_;
  std::vector<Index> reached_;
  std::priority_queue<std::pair<std::int64_t, Index>, std::vector<std::pair<std::int64_t, Index>>,
                      Older>
      frontier_;
  std::size_t one_sided_ = 0;  ///< On the frontier.
};

CommitGraph::CommitGraph(git_repository* repository)
    : objects_(acquire("open the object store", git_odb_free, git_repository_odb, repository)) {}

CommitGraph::Index CommitGraph::index_of(const model::CommitId& commit) {
  const auto [entry, added] = indexes_.try_emplace(commit, static_cast<Index>(nodes_.size()));
  if (added) {
    nodes_.push_back({.id = commit});
  }
  return entry->second;
}

// Reads the raw object, since git_commit_lookup() would also parse and cache names and messages.
CommitGraph::Node CommitGraph::load(Index index) {
  Node node = nodes_[index];
  if (node.loaded) {
    return node;
  }
  const git_oid oid = to_oid(node.id);
  const auto object =
      acquire("read a commit", git_odb_object_free, git_odb_read, objects_.get(), &oid);
  if (git_odb_object_type(object.get()) != GIT_OBJECT_COMMIT) {
    throw model::InputError(node.id.hex() + " is not a commit; check the repository: git fsck");
  }
  std::string_view rest(static_cast<const char*>(git_odb_object_data(object.get())),
                        git_odb_object_size(object.get()));
  constexpr std::string_view parent_field = "parent ";
  node.parents_begin = static_cast<Index>(edges_.size());
  while (!rest.empty() && rest.front() != '\n') {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (line.starts_with(parent_field)) {
      git_oid parent{};
      const std::string_view hex = line.substr(parent_field.size());
      check(git_oid_fromstrn(&parent, hex.data(), hex.size()), "read a commit's parent");
      edges_.push_back(index_of(to_id(parent)));
    } else if (line.starts_with("committer ")) {
      node.time = time_in_signature(line);
      break;
    }
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  }
  node.parents_end = static_cast<Index>(edges_.size());
  node.loaded = true;
  nodes_[index] = node;
  return node;
}

std::vector<model::CommitId> CommitGraph::parents(const model::CommitId& commit) {
  const Node node = load(index_of(commit));
  std::vector<model::CommitId> ids;
  for (Index edge = node.parents_begin; edge < node.parents_end; ++edge) {
    ids.push_back(nodes_[edges_[edge]].id);
  }
  return ids;
}

std::int64_t CommitGraph::committed_at(const model::CommitId& commit) {
  return load(index_of(commit)).time;
}

std::vector<CommitGraph::Index> CommitGraph::first_parents(Index from) {
  std::vector<Index> trail{from};
  for (Node node = load(from); node.parents_begin < node.parents_end; node = load(trail.back())) {
    trail.push_back(edges_[node.parents_begin]);
  }
  return trail;
}

// Depth first and first parent first, so that the trail that arrives is the one asked for.
std::vector<CommitGraph::Index> CommitGraph::search(Index from, Index target) {
  DeadEnds dead_ends(*this, target);
  std::vector<Index> trail{from};
  std::vector<Index> next_edges{load(from).parents_begin};
  while (!trail.empty() && trail.back() != target) {
    if (next_edges.back() == nodes_[trail.back()].parents_end) {
      trail.pop_back();
      next_edges.pop_back();
      continue;
    }
    const Index parent = edges_[next_edges.back()++];
    if (parent == target || dead_ends.visit(parent)) {
      trail.push_back(parent);
      next_edges.push_back(load(parent).parents_begin);
    }
  }
  return trail;
}

model::CommitDag CommitGraph::between(const model::CommitId& one, const model::CommitId& other) {
  return TwoEndWalk(*this, index_of(one), index_of(other)).dag();
}

std::vector<model::CommitId> CommitGraph::path(const std::optional<model::CommitId>& ancestor,
                                               const model::CommitId& descendant) {
  const Index from = index_of(descendant);
  const std::vector<Index> trail =
      ancestor ? search(from, index_of(*ancestor)) : first_parents(from);
  std::vector<model::CommitId> ids(trail.size());
  auto slot = ids.rbegin();
  for (const Index index : trail) {
    *slot++ = nodes_[index].id;
  }
  return ids;
}

}  // namespace culprit::history
