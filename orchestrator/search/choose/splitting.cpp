#include "search/choose/splitting.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>
#include <ranges>
#include <utility>

namespace culprit::search {
namespace {

/// The commits of a request that cannot be tested, and what they say of the others.
class Untestable {
 public:
  Untestable(const Trials& trials, const SplitRequest& request) : graph_(&trials.graph()) {
    const auto useless = [&](const Trial& trial) {
      if (trials.record().is_pass_or_fail()) {
        return trial.status == Trial::Status::Skipped;
      }
      return trial.untestable() || (trial.works() && request.samples &&
                                    request.samples->artifacts[trial.artifact].empty());
    };
    for (const Trial& trial : trials.all()) {
      const auto holds = [&](const SplitRequest::Part& part) {
        return part.open && part.commits->contains(trial.commit);
      };
      if (trial.own_settings && useless(trial) && std::ranges::any_of(request.parts, holds)) {
        Broken& broken =
            broken_.emplace_back(trial.commit, real(graph_->count_ancestors(trial.commit)));
        for (const Trial& other : trials.all()) {
          if (other.works() && !useless(other) && graph_->contains(other.commit, trial.commit)) {
            broken.mended.push_back(other.commit);
          } else if (other.works() && !useless(other) &&
                     graph_->contains(trial.commit, other.commit)) {
            broken.sound.push_back(other.commit);
          }
        }
      }
    }
    if (!broken_.empty()) {
      const auto [low, high] = std::ranges::minmax(broken_, {}, &Broken::depth);
      extent_ = high.depth - low.depth;
    }
  }

  bool any() const { return !broken_.empty(); }

  /// It falls with a broken commit's nearness on either side, unless one that works lies between.
  double chance_to_work(Index commit) const {
    const double depth = real(graph_->count_ancestors(commit));
    constexpr double far = std::numeric_limits<double>::infinity();
    double behind = far;
    double ahead = far;
    const auto has = [&](Index other) { return graph_->contains(commit, other); };
    const auto is_in = [&, ancestor = commit](Index tip) {
      return graph_->contains(tip, ancestor);
    };
    for (const Broken& broken : broken_) {
      if (has(broken.commit) && std::ranges::none_of(broken.mended, has)) {
        behind = std::min(behind, depth - broken.depth);
      } else if (is_in(broken.commit) && std::ranges::none_of(broken.sound, is_in)) {
        ahead = std::min(ahead, broken.depth - depth);
      }
    }
    if (behind + ahead <= std::max(2.0, extent_ / real(tries_in_a_breakage))) {
      return 0;
    }
    const double length = std::max(usual_breakage, extent_ / 2);
    return 1 / (1 + length / behind) / (1 + length / ahead);
  }

 private:
  struct Broken {
    Broken(Index own, double ancestors) : commit(own), depth(ancestors) {}
    Index commit;
    double depth;
    std::vector<Index> mended;  ///< Descendants that work.
    std::vector<Index> sound;   ///< Ancestors that work.
  };
  const SearchGraph* graph_;
  std::vector<Broken> broken_;
  double extent_ = 0;
};

class Splitter {
 public:
  Splitter(const Trials& trials, const SplitRequest& request)
      : trials_(&trials),
        graph_(&trials.graph()),
        request_(&request),
        untestable_(trials, request) {
    double total = 0;
    for (const SplitRequest::Part& part : request.parts) {
      total += part.chance;
    }
    for (const SplitRequest::Part& part : request.parts) {
      const double chance = part.chance / total;
      density_.push_back((part.reversed ? -chance : chance) / weight(*part.commits));
      reversed_ += part.reversed ? chance : 0;
    }
    // What is being tried will cut the chance there, so the widest piece is left to divide.
    std::vector<double> cuts{0, 1};
    for (const Index commit : request.taken) {
      cuts.push_back(share_of(commit));
      walls_.push_back(commit);
    }
    std::ranges::sort(cuts);
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      if (cuts[i] - cuts[i - 1] > high_ - low_) {
        low_ = cuts[i - 1];
        high_ = cuts[i];
      }
    }
    aim_ = high_ - low_ > 1 - tiny ? request.aim : std::midpoint(low_, high_);
    for (const Trial& trial : trials.all()) {
      if (trial.own_settings && trial.status != Trial::Status::Ready) {
        walls_.push_back(trial.commit);
      }
    }
    std::ranges::sort(walls_);
  }

  std::optional<Split> find() {
    for (std::size_t part = 0; part < density_.size(); ++part) {
      if (request_->parts[part].open) {
        request_->parts[part].commits->for_ranges(
            [&](Index first, Index end) { scan(part, first, end); });
      }
    }
    return best_;
  }

 private:
  static constexpr double tiny = 1e-9;

  double weight(const CommitSet& commits) const {
    return graph_->weight(commits) + request_->hints.of(commits);
  }

  double share_of(Index commit) const {
    const CommitSet ancestors = graph_->ancestors(commit);
    double share = reversed_;
    for (std::size_t part = 0; part < density_.size(); ++part) {
      share += density_[part] * weight(*request_->parts[part].commits & ancestors);
    }
    return share;
  }

  void scan(std::size_t part, Index first, Index end) {
    while (first < end) {
      const auto wall = std::ranges::lower_bound(walls_, first);
      const Index stop =
          std::min({end, graph_->chain_end(first), wall == walls_.end() ? end : *wall});
      if (stop > first && !(trials_->policy().stop_at_merges && graph_->merged_by(first))) {
        try_chain(part, first, stop);
      }
      first = std::max(stop, first + 1);
    }
  }

  /// Untried commits, each the parent of the next: the share grows with their weight.
  void try_chain(std::size_t part, Index first, Index end) {
    const CommitSet& commits = *request_->parts[part].commits;
    // A commit that contains the whole part cannot divide it.
    if (end - 1 == commits.highest() && (commits - graph_->ancestors(end - 1)).empty()) {
      --end;
      if (end == first) {
        return;
      }
    }
    const double start = share_of(first);
    const auto share = [&](Index commit) {
      return start + density_[part] * (graph_->weight(first + 1, commit + 1) +
                                       request_->hints.of(first + 1, commit + 1));
    };
    const auto all = std::views::iota(first, end - 1);
    const Index nearest = *std::ranges::partition_point(
        all, [&](Index commit) { return (share(commit) < aim_) == (density_[part] > 0); });
    for (const Index commit : {std::max(nearest, first + 1) - 1, nearest}) {
      consider({commit, share(commit)});
    }
    for (Index quarter = 1; quarter < 4 && untestable_.any(); ++quarter) {
      const Index commit = first + (end - first) * quarter / 4;
      consider({commit, share(commit)});
    }
    const std::vector<Trial>& trials = trials_->all();
    for (auto ready = std::ranges::lower_bound(trials, first, {}, &Trial::commit);
         ready != trials.end() && ready->commit < end; ++ready) {
      if (ready->own_settings) {
        consider({.commit = ready->commit, .share = share(ready->commit), .built = true});
      }
    }
  }

  void consider(Split split) {
    const double along = split.share < aim_ ? (split.share - low_) / (aim_ - low_)
                                            : (high_ - split.share) / (high_ - aim_);
    const double worth = entropy(std::max(along / 2, tiny)) /
                         (1 + (split.built ? 0 : trials_->build_cost_of(split.commit)));
    if (worth <= best_worth_ || (along <= 0 && !request_->taken.empty())) {
      return;
    }
    split.works = split.built ? 1 : untestable_.chance_to_work(split.commit);
    if (worth * split.works > best_worth_) {
      best_worth_ = worth * split.works;
      best_ = split;
    }
  }

  const Trials* trials_;
  const SearchGraph* graph_;
  const SplitRequest* request_;
  Untestable untestable_;
  std::vector<double> density_;  ///< By part: the share that a unit of its weight adds.
  double reversed_ = 0;
  double low_ = 0;
  double high_ = 0;
  double aim_ = 0;
  std::vector<Index> walls_;
  std::optional<Split> best_;
  double best_worth_ = 0;
};

/// How far from a broken end to try, given the distances of the nearest commits that fail and
/// work. A breakage is as likely to be ten commits long as a thousand.
std::size_t next_distance(std::size_t failing, std::size_t working) {
  if (working > lopsided_breakage * (failing + 1)) {
    return rounded(std::sqrt(real(failing + 1) * real(working)));
  }
  return (failing + working) / 2;
}

/// A commit that narrows down which of those that a broken merge brought in is the first to fail.
std::optional<Halving> edge_inside(const Trials& trials, Index merge) {
  const SearchGraph& graph = trials.graph();
  CommitSet suspects = graph.ancestors(merge) & graph.range();
  for (const Trial& trial : trials.all()) {
    if (trial.works()) {
      suspects = suspects - graph.ancestors(trial.commit);
    }
  }
  const auto first = std::ranges::find_if(trials.all(), [&](const Trial& trial) {
    return trial.status == Trial::Status::Fails && trial.own_settings &&
           suspects.contains(trial.commit);
  });
  if (first == trials.all().end()) {
    return std::nullopt;
  }
  suspects = suspects & graph.ancestors(first->commit);
  if (const auto split = best_split(trials, {{{&suspects}}})) {
    return Halving{split->commit, suspects};
  }
  const auto parents = graph.parents(first->commit);
  const auto untried = std::ranges::find_if(
      parents, [&](Index parent) { return !trials.is_tried(trials.subject(parent)); });
  const bool inside = graph.merged_by(first->commit) || trials.record().is_pass_or_fail();
  return inside && untried != parents.end() ? std::optional(Halving{*untried, suspects})
                                            : std::nullopt;
}

}  // namespace

std::optional<Split> best_split(const Trials& trials, const SplitRequest& request) {
  return Splitter(trials, request).find();
}

std::vector<Index> spread_points(const Trials& trials) {
  const SearchGraph& graph = trials.graph();
  const std::vector<Index>& line = graph.main_line();
  const auto position = [&](Index commit) { return real(graph.position(commit)); };
  const double last = real(trials.surveyed_until());
  const std::size_t pieces = rounded(std::ceil(last / trials.survey_spacing()));
  std::vector<Index> points;
  std::queue<std::pair<std::size_t, std::size_t>> halves({{0, pieces}});
  for (; !halves.empty() && points.size() <= trials.policy().slots + trials.all().size();
       halves.pop()) {
    if (const auto [low, high] = halves.front(); high - low > 1) {
      const std::size_t middle = (low + high) / 2;
      const double aim = std::floor(last * real(middle) / real(pieces));
      points.push_back(*std::ranges::lower_bound(line, aim, {}, position));
      halves.emplace(low, middle);
      halves.emplace(middle, high);
    }
  }
  return points;
}

std::vector<Halving> edge_points(const Trials& trials) {
  std::vector<Halving> points;
  if (!trials.old_end()) {
    return points;
  }
  const std::vector<Index>& line = trials.graph().main_line();
  const std::size_t first = *trials.old_end()->place;
  const std::size_t last = *trials.new_end()->place;
  const std::size_t end = line.size() - 1;
  std::optional<std::size_t> bad_before;
  std::optional<std::size_t> bad_after;
  for (const Trial* trial : trials.on_main_line()) {
    if (trial->untestable() && trial->place < first) {
      bad_before = trial->place;
    } else if (trial->untestable() && trial->place > last && !bad_after) {
      bad_after = trial->place;
    }
  }
  const auto between = [&](std::size_t one, std::size_t other) {
    return trials.graph().between(line[one], line[other]);
  };
  // A test may have begun to fail anywhere, so its whole range is halved.
  const bool halves = trials.record().is_pass_or_fail();
  if (bad_after && *bad_after - last > 1 && !halves) {
    points.push_back(
        {line[end - next_distance(end - *bad_after, end - last)], between(last, *bad_after)});
  } else if (auto inside =
                 bad_after ? edge_inside(trials, line[halves ? end : *bad_after]) : std::nullopt) {
    points.push_back(std::move(*inside));
  }
  if (bad_before && first - *bad_before > 1) {
    points.push_back({line[halves ? (*bad_before + first) / 2 : next_distance(*bad_before, first)],
                      between(*bad_before, first)});
  }
  return points;
}

}  // namespace culprit::search
