#include "search/graph/search_graph.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "model/mapped.h"
#include "search/stats/numbers.h"

namespace culprit::search {
namespace {

constexpr Index no_commit = std::numeric_limits<Index>::max();

/// Lists commits after their parents, depth first and first parent first.
struct DepthFirst {
  explicit DepthFirst(const model::CommitDag& history)
      : dag(&history), seen(history.commits().size()), merged_by(seen.size(), no_commit) {}

  /// With `on_main_line`, every parent not yet listed counts as merged by `tip`.
  void visit(Index tip, bool on_main_line = false) {
    if (seen[tip]) {
      return;
    }
    seen[tip] = true;
    std::vector<std::pair<Index, Index>> trail{{tip, 0}};
    while (!trail.empty()) {
      const auto [commit, next] = trail.back();
      if (next == dag->parents(commit).size()) {
        order.push_back(commit);
        trail.pop_back();
        continue;
      }
      ++trail.back().second;
      if (const Index parent = dag->parents(commit)[next]; !seen[parent]) {
        seen[parent] = true;
        const bool merged = next > 0 || (on_main_line && commit == tip);
        merged_by[parent] = merged ? commit : merged_by[commit];
        trail.emplace_back(parent, 0);
      }
    }
  }

  const model::CommitDag* dag;
  std::vector<bool> seen;
  std::vector<Index> merged_by;
  std::vector<Index> order;
};

/// From `base` to `tip`, by the first parent that still leads to `base`.
std::vector<Index> line_to(const DepthFirst& walk, Index base) {
  std::vector<bool> leads(walk.seen.size());
  const auto leads_there = [&](Index commit) -> bool { return leads[commit]; };
  for (const Index commit : walk.order) {
    leads[commit] = commit == base || std::ranges::any_of(walk.dag->parents(commit), leads_there);
  }
  std::vector<Index> line{walk.order.back()};
  while (line.back() != base) {
    line.push_back(*std::ranges::find_if(walk.dag->parents(line.back()), leads_there));
  }
  std::ranges::reverse(line);
  return line;
}

Index number_in(const model::CommitDag& dag, const model::CommitId& id) {
  const auto found = std::ranges::find(dag.commits(), id);
  if (found == dag.commits().end()) {
    throw std::invalid_argument("the history lacks an end of the search, " + id.hex());
  }
  return static_cast<Index>(found - dag.commits().begin());
}

}  // namespace

SearchGraph::SearchGraph(const model::CommitDag& dag, const model::CommitId& old_end,
                         const model::CommitId& new_end, CommitFacts facts)
    : facts_(std::move(facts)) {
  number(dag, number_in(dag, old_end), number_in(dag, new_end));
  by_hash_.resize(dag_.commits().size());
  std::iota(by_hash_.begin(), by_hash_.end(), 0);
  std::ranges::sort(by_hash_, {}, [this](Index i) -> const model::CommitId& { return id(i); });
  find_chains();
  find_spans();
}

void SearchGraph::number(const model::CommitDag& dag, Index old_end, Index new_end) {
  DepthFirst from_old(dag);
  DepthFirst from_new(dag);
  DepthFirst walk(dag);
  from_old.visit(old_end);
  from_new.visit(new_end);
  for (const Index commit : from_old.order) {
    if (from_new.seen[commit]) {
      walk.visit(commit);
    }
  }
  if (walk.order.empty() || old_end == new_end) {
    throw std::invalid_argument("a search needs two ends with a common ancestor");
  }
  first_own_ = static_cast<Index>(walk.order.size());
  first_new_ = static_cast<Index>(from_old.order.size());
  const std::vector<Index> backward = line_to(from_old, walk.order.back());
  const std::vector<Index> forward = line_to(from_new, walk.order.back());
  std::vector<Index> line_parent(walk.seen.size(), no_commit);
  for (const auto* line : {&backward, &forward}) {
    for (std::size_t i = 1; i < line->size(); ++i) {
      walk.visit((*line)[i], true);
      line_parent[(*line)[i]] = (*line)[i - 1];
    }
  }

  std::vector<Index> numbers(walk.seen.size());
  std::vector<Index> parents;
  for (Index i = 0; i < walk.order.size(); ++i) {
    numbers[walk.order[i]] = i;
  }
  const auto renumber = [&](Index commit) {
    return commit == no_commit ? no_commit : numbers[commit];
  };
  for (const Index commit : walk.order) {
    parents.assign(dag.parents(commit).begin(), dag.parents(commit).end());
    if (const auto first = std::ranges::find(parents, line_parent[commit]);
        first != parents.end()) {
      std::rotate(parents.begin(), first, first + 1);
    }
    std::ranges::transform(parents, parents.begin(), renumber);
    dag_.add(dag.commits()[commit], parents);
    merged_by_.push_back(renumber(walk.merged_by[commit]));
  }
  turn_ = backward.size() - 1;
  main_line_.assign(backward.rbegin(), backward.rend());
  main_line_.insert(main_line_.end(), forward.begin() + 1, forward.end());
  std::ranges::transform(main_line_, main_line_.begin(), renumber);
}

void SearchGraph::find_chains() {
  is_base_.resize(first_own_);
  for (Index commit = 0; commit < dag_.commits().size(); ++commit) {
    const auto own = parents(commit);
    for (const Index parent : own) {
      if (commit >= first_own_ && parent < first_own_) {
        is_base_[parent] = true;
      }
    }
    if (own.size() == 1 && own[0] + 1 == commit && merged_by_[commit] == merged_by_[commit - 1]) {
      continue;
    }
    CommitSet before;
    for (const Index parent : own) {
      before = before | ancestors(parent);
    }
    const std::size_t count = before.count();
    chains_.push_back({commit, std::move(before), count});
  }
}

void SearchGraph::find_spans() {
  if (!facts_.settings_along) {
    spans_.resize(1);
    return;
  }
  auto line = mapped(main_line_, [this](Index commit) { return id(commit); });
  const auto backward = std::span(line).first(turn_ + 1);
  std::ranges::reverse(backward);
  const std::vector<SettingsSpan> back = facts_.settings_along(backward);
  for (std::size_t i = back.size(); i-- > 0;) {
    const std::size_t end = i + 1 < back.size() ? back[i + 1].first : backward.size();
    spans_.push_back({backward.size() - end, back[i].settings});
  }
  std::ranges::reverse(backward);
  for (const SettingsSpan& span : facts_.settings_along(std::span(line).subspan(turn_))) {
    if (span.first > 0) {
      spans_.push_back({turn_ + span.first, span.settings});
    }
  }
}

std::optional<Index> SearchGraph::find(const model::CommitId& wanted) const {
  const auto found =
      std::ranges::partition_point(by_hash_, [&](Index i) { return id(i) < wanted; });
  return found != by_hash_.end() && id(*found) == wanted ? std::optional(*found) : std::nullopt;
}

std::vector<SearchGraph::Chain>::const_iterator SearchGraph::chain_of(Index commit) const {
  return std::ranges::upper_bound(chains_, commit, {}, &Chain::first) - 1;
}

CommitSet SearchGraph::ancestors(Index commit) const {
  const auto chain = chain_of(commit);
  CommitSet all = chain->before;
  all.append(chain->first, commit + 1);
  return all;
}

std::size_t SearchGraph::count_ancestors(Index commit) const {
  const auto chain = chain_of(commit);
  return chain->count_before + (commit - chain->first) + 1;
}

bool SearchGraph::contains(Index commit, Index ancestor) const {
  if (ancestor > commit) {
    return false;
  }
  const auto chain = chain_of(commit);
  return ancestor >= chain->first || chain->before.contains(ancestor);
}

Index SearchGraph::chain_end(Index commit) const {
  const auto next = chain_of(commit) + 1;
  return next == chains_.end() ? static_cast<Index>(dag_.commits().size()) : next->first;
}

std::optional<Index> SearchGraph::merged_by(Index commit) const {
  return merged_by_[commit] == no_commit ? std::nullopt : std::optional(merged_by_[commit]);
}

std::optional<std::size_t> SearchGraph::place_on_main_line(Index commit) const {
  const auto found = std::ranges::lower_bound(main_line_, position(commit), {},
                                              [this](Index other) { return position(other); });
  return found != main_line_.end() && *found == commit
             ? std::optional<std::size_t>(found - main_line_.begin())
             : std::nullopt;
}

std::vector<Index> SearchGraph::merge_bases(Index one, Index other) const {
  std::vector<Index> bases;
  for (CommitSet shared = ancestors(one) & ancestors(other); !shared.empty();
       shared = shared - ancestors(bases.back())) {
    bases.push_back(shared.highest());
  }
  return bases;
}

bool SearchGraph::borders_range(Index commit) const {
  return commit >= first_own_ || is_base_[commit];
}

model::Position SearchGraph::position(Index commit) const {
  if (commit >= first_new_) {
    return commit - first_own_ + 1;
  }
  return first_new_ - std::max(commit + 1, first_own_);
}

std::size_t SearchGraph::settings_of(Index commit) const {
  if (!facts_.settings_along) {
    return 0;
  }
  if (const auto place = place_on_main_line(commit)) {
    return (std::ranges::upper_bound(spans_, *place, {}, &SettingsSpan::first) - 1)->settings;
  }
  if (!branch_settings_.contains(commit)) {
    branch_settings_[commit] = facts_.settings_along({&id(commit), 1}).front().settings;
  }
  return branch_settings_.at(commit);
}

void SearchGraph::read_hints(double doubt) {
  if (hints_read_ || !facts_.inert_among) {
    return;
  }
  const auto inert = facts_.inert_among(std::span(dag_.commits()).subspan(first_own_ - 1));
  hints_read_ = inert.has_value();
  if (!inert || inert->empty()) {
    return;
  }
  active_before_.resize(first_own_ + 1);
  std::iota(active_before_.begin(), active_before_.end(), 0);
  for (std::size_t i = 1; i < inert->size(); ++i) {
    active_before_.push_back(active_before_.back() + ((*inert)[i] ? 0 : 1));
  }
  if (const Index own = active_before_.back() - first_own_; own > 0) {
    inert_weight_ = doubt;
    active_weight_ = (1 - doubt) * real(last_position()) / real(own);
  }
}

std::size_t SearchGraph::active(Index first, Index end) const {
  return active_before_.empty() ? end - first : active_before_[end] - active_before_[first];
}

std::size_t SearchGraph::active(const CommitSet& commits) const {
  std::size_t sum = 0;
  commits.for_ranges([&](Index first, Index end) { sum += active(first, end); });
  return sum;
}

double SearchGraph::weight(Index first, Index end) const {
  const Index own = std::clamp(first_own_, first, end);
  return real(own - first) + inert_weight_ * real(end - own) +
         active_weight_ * real(active(own, end));
}

double SearchGraph::weight(const CommitSet& commits) const {
  double sum = 0;
  commits.for_ranges([&](Index first, Index end) { sum += weight(first, end); });
  return sum;
}

std::vector<model::CommitId> SearchGraph::merges_of(Index commit) const {
  std::vector<model::CommitId> merges;
  for (auto merge = merged_by(commit); merge; merge = merged_by(*merge)) {
    merges.insert(merges.begin(), id(*merge));
  }
  return merges;
}

}  // namespace culprit::search
