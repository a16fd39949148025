#include "search/infer/cells.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace culprit::search {
namespace {

double dilution_of(const SearchGraph& graph, const MetricSamples& samples, const Cell& cell) {
  const Node* nearest = nullptr;
  const Node* on_main_line = nullptr;
  for (std::size_t i = samples.nodes.size(); i-- > 0;) {
    if (cell.held_by[i]) {
      nearest = &samples.nodes[i];
      on_main_line = nearest->trial->place ? nearest : on_main_line;
    }
  }
  if (on_main_line == nullptr || !graph.merged_by(cell.commits.highest())) {
    return 1;
  }
  const double slower = nearest->pooled.level.mean - on_main_line->pooled.level.mean;
  return std::clamp(1 + samples.scale.change(slower), 1.0, most_dilution);
}

}  // namespace

Cells find_cells(const Trials& trials, const MetricSamples& samples) {
  const SearchGraph& graph = trials.graph();
  const std::vector<Node>& nodes = samples.nodes;
  std::vector<std::pair<Index, std::size_t>> edges;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    graph.ancestors(nodes[node].trial->commit).for_ranges([&](Index first, Index end) {
      edges.insert(edges.end(), {{first, node}, {end, node}});
    });
  }
  std::ranges::sort(edges);

  Cells cells;
  std::unordered_map<std::vector<bool>, std::size_t> known;
  std::vector<bool> held_by(nodes.size());
  std::size_t holders = 0;
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
    const auto [first, node] = edges[i];
    const Index end = edges[i + 1].first;
    holders = held_by[node] ? holders - 1 : holders + 1;
    held_by[node].flip();
    if (holders == nodes.size()) {
      cells.shared.append(first, end);
    } else if (holders > 0 && first < end) {
      const auto [entry, is_new] = known.try_emplace(held_by, cells.all.size());
      if (is_new) {
        cells.all.push_back({.held_by = held_by});
      }
      cells.all[entry->second].commits.append(first, end);
    }
  }
  for (Cell& cell : cells.all) {
    cell.count = cell.commits.count();
    cell.is_merge = cell.count == 1 && graph.parents(cell.commits.highest()).size() > 1;
    cell.active = graph.active(cell.commits);
    cell.weight = graph.weight(cell.commits);
    cell.dilution = dilution_of(graph, samples, cell);
    if (!samples.main_line.empty()) {
      cell.direction = (cell.held_by[samples.main_line.back()] ? 1 : 0) -
                       (cell.held_by[samples.main_line.front()] ? 1 : 0);
    }
  }
  return cells;
}

double share_in(const SearchGraph& graph, const Cell& cell, const CommitSet& commits) {
  return graph.weight(cell.commits & commits) / cell.weight;
}

}  // namespace culprit::search
