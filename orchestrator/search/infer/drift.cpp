#include "search/infer/drift.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include <Eigen/SparseCholesky>

namespace culprit::search {
namespace {

double build_time(const Trials& trials) {
  return std::min(trials.policy().build_cost, walks::longest_build);
}

/// A block's place in its host's sequence.
struct Link {
  std::optional<std::size_t> previous;
  double elapsed = 0;
  std::size_t unknown = 0;  ///< Its row in the equations.
};

struct Reading {
  std::size_t block = 0;
  std::size_t unknown = 0;  ///< The row of its artifact.
  double level = 0;         ///< Less its artifact's median.
  double novelty = 0;       ///< The share of its artifact's runs that lie in other blocks.
};

struct Walk {
  double rate = walks::still_rate;
  double variance = 0;  ///< Of the noise.
  double score = 0;     ///< The log of the marginal likelihood, by Laplace's method.
  std::vector<double> solution;
};

std::size_t block_of(const std::vector<Drift::Block>& blocks, std::size_t run) {
  return static_cast<std::size_t>(
      std::ranges::lower_bound(blocks, run, {}, &Drift::Block::last_run) - blocks.begin());
}

/// Least squares for one level an artifact and one offset a block.
class WalkFitter {
 public:
  WalkFitter(const Trials& trials, const std::vector<Samples>& artifacts) {
    read_blocks(trials);
    read_samples(artifacts);
  }

  bool several_hosts() const { return latest_.size() > 1; }

  /// Whether runs near in time lean the same way, which is all that a walk could explain.
  bool looks_restless() const {
    const double variance = first_variance();
    double best = 0;
    for (const double memory : walks::memories) {
      double recent = 0;
      double agreement = 0;
      double scatter = 1e-9;
      for (const Reading& reading : readings_) {
        if (reading.novelty > 0) {
          const double lean = std::tanh(reading.level / std::sqrt(variance));
          agreement += lean * recent;
          scatter += square(lean * recent);
          recent = memory * recent + lean;
        }
      }
      best = std::max(best, agreement / std::sqrt(scatter));
    }
    return best > walks::least_restlessness;
  }

  Walk fit(double rate) const {
    Walk walk{
        .rate = rate, .variance = first_variance(), .solution = std::vector<double>(unknowns_)};
    std::vector<double> weights(readings_.size(), 1);
    double log_determinant = 0;
    double roughness = 0;
    for (int round = 0; round < 4; ++round) {
      for (std::size_t i = 0; i < readings_.size(); ++i) {
        weights[i] = (walks::tail_weight + 1) /
                     (walks::tail_weight + square(residual(walk, readings_[i])) / walk.variance);
      }
      log_determinant = solve(weights, walk);
      roughness = roughness_of(walk);
      double squares = roughness + square(least_noise);
      for (std::size_t i = 0; i < readings_.size(); ++i) {
        squares += weights[i] * square(residual(walk, readings_[i]));
      }
      walk.variance = std::max(squares / (freedom() + 1), square(least_noise));
    }
    double deviance =
        log_determinant + roughness / walk.variance + freedom() * std::log(walk.variance);
    for (const Reading& reading : readings_) {
      deviance += (walks::tail_weight + 1) *
                  std::log1p(square(residual(walk, reading)) / walk.variance / walks::tail_weight);
    }
    for (std::size_t block = 0; block < links_.size(); ++block) {
      deviance += std::log(link_variance(block, rate));
    }
    walk.score = -deviance / 2;
    return walk;
  }

  /// The offsets, with the variances that a smoother along each host's blocks gives them.
  Drift describe(const Walk& walk, double wait) const {
    Drift drift{.blocks = blocks_, .moving = walk.rate > walks::still_rate};
    std::vector<double> own(links_.size());
    for (const Reading& reading : readings_) {
      own[reading.block] += reading.novelty;
    }
    std::vector<double> past(links_.size());
    std::vector<double> future(links_.size());
    for (std::size_t block = 0; block < links_.size(); ++block) {
      const auto previous = links_[block].previous;
      past[block] =
          own[block] + 1 / (link_variance(block, walk.rate) + (previous ? 1 / past[*previous] : 0));
    }
    for (std::size_t block = links_.size(); block-- > 0;) {
      if (const auto previous = links_[block].previous) {
        const double known = own[block] + future[block];
        future[*previous] = known / (1 + known * link_variance(block, walk.rate));
      }
      drift.blocks[block].offset = {walk.solution[links_[block].unknown],
                                    walk.variance / (past[block] + future[block])};
    }
    for (const auto& [host, block] : latest_) {
      drift.next_doubt = std::max(
          drift.next_doubt, drift.blocks[block].offset.variance + walk.variance * walk.rate * wait);
    }
    drift.sigma = drift.moving ? std::sqrt(walk.variance) : 0;
    return drift;
  }

 private:
  void read_blocks(const Trials& trials) {
    const auto& runs = trials.record().runs;
    std::vector<double> times;
    double pauses = 0;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      pauses += runs[i].observation.after_pause ? walks::pause_length : 0;
      if (i > 0 && runs[i].observation.block == runs[i - 1].observation.block &&
          runs[i].observation.host == runs[i - 1].observation.host) {
        blocks_.back().last_run = i;
        continue;
      }
      times.push_back(real(i) + pauses +
                      real(runs[i].observation.builds_before) * build_time(trials));
      Link link;
      if (const auto found = latest_.find(runs[i].observation.host); found != latest_.end()) {
        link = {found->second, std::max(times.back() - times[found->second], 1.0)};
      }
      latest_[runs[i].observation.host] = blocks_.size();
      links_.push_back(link);
      blocks_.push_back({i, i, runs[i].observation.host});
    }
  }

  /// An artifact's row follows that of its last block, which keeps the matrix's factor sparse.
  void read_samples(const std::vector<Samples>& artifacts) {
    std::vector<std::vector<const Samples*>> ending(blocks_.size());
    for (const Samples& samples : artifacts) {
      if (samples.size() > 1) {
        ending[block_of(blocks_, samples.back().run)].push_back(&samples);
      }
    }
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      Link& link = links_[block];
      link.unknown = unknowns_++;
      for (const Samples* samples : ending[block]) {
        add_artifact(*samples);
      }
    }
    std::ranges::stable_sort(readings_, {}, &Reading::block);
  }

  void add_artifact(const Samples& samples) {
    const double centre = median_level(samples);
    for (auto first = samples.begin(); first != samples.end();) {
      const std::size_t block = block_of(blocks_, first->run);
      const auto end =
          std::ranges::upper_bound(first, samples.end(), blocks_[block].last_run, {}, &Sample::run);
      const double novelty = 1 - static_cast<double>(end - first) / real(samples.size());
      for (; first != end; ++first) {
        readings_.push_back({block, unknowns_, first->level - centre, novelty});
      }
    }
    ++unknowns_;
  }

  double freedom() const { return real(readings_.size()) - real(unknowns_ - links_.size()); }

  double first_variance() const {
    double deviation = least_noise;
    for (const Reading& reading : readings_) {
      deviation += std::abs(reading.level);
    }
    return square(std::max(deviation / (freedom() + 1), least_noise));
  }

  /// The very first block defines the offset zero.
  double link_variance(std::size_t block, double rate) const {
    if (links_[block].previous) {
      return rate * links_[block].elapsed;
    }
    return block == 0 ? walks::still_rate : walks::host_variance;
  }

  double residual(const Walk& walk, const Reading& reading) const {
    return reading.level - walk.solution[reading.unknown] -
           walk.solution[links_[reading.block].unknown];
  }

  double roughness_of(const Walk& walk) const {
    double sum = 0;
    for (std::size_t block = 0; block < links_.size(); ++block) {
      const Link& link = links_[block];
      const double from = link.previous ? walk.solution[links_[*link.previous].unknown] : 0;
      sum += square(walk.solution[link.unknown] - from) / link_variance(block, walk.rate);
    }
    return sum;
  }

  /// Returns the log of the equations' determinant.
  double solve(const std::vector<double>& weights, Walk& walk) const {
    std::vector<Eigen::Triplet<double>> entries;
    const auto add = [&](std::size_t row, std::size_t column, double value) {
      entries.emplace_back(static_cast<int>(column), static_cast<int>(row), value);
    };
    std::ranges::fill(walk.solution, 0);
    for (std::size_t block = 0; block < links_.size(); ++block) {
      const Link& link = links_[block];
      const double stiffness = 1 / link_variance(block, walk.rate);
      add(link.unknown, link.unknown, stiffness);
      if (link.previous) {
        const std::size_t previous = links_[*link.previous].unknown;
        add(previous, previous, stiffness);
        add(link.unknown, previous, -stiffness);
      }
    }
    for (std::size_t i = 0; i < readings_.size(); ++i) {
      const Reading& reading = readings_[i];
      const std::size_t offset = links_[reading.block].unknown;
      add(reading.unknown, offset, weights[i]);
      for (const std::size_t unknown : {reading.unknown, offset}) {
        add(unknown, unknown, weights[i]);
        walk.solution[unknown] += weights[i] * reading.level;
      }
    }
    const auto size = static_cast<Eigen::Index>(unknowns_);
    Eigen::SparseMatrix<double> matrix(size, size);
    matrix.setFromTriplets(entries.begin(), entries.end());
    const Eigen::SimplicialLDLT<decltype(matrix), Eigen::Upper, Eigen::NaturalOrdering<int>> factor(
        matrix);
    Eigen::Map<Eigen::VectorXd> solution(walk.solution.data(), size);
    solution = factor.solve(solution.eval());
    return factor.vectorD().array().log().sum();
  }

  std::vector<Drift::Block> blocks_;
  std::vector<Link> links_;
  std::map<std::size_t, std::size_t> latest_;  ///< Each host's last block.
  std::vector<Reading> readings_;
  std::size_t unknowns_ = 0;
};

}  // namespace

Drift fit_drift(const Trials& trials, const std::vector<Samples>& artifacts) {
  const WalkFitter fitter(trials, artifacts);
  if (!fitter.several_hosts() && !fitter.looks_restless()) {
    return {};
  }
  Walk best = fitter.fit(walks::still_rate);
  double previous_score = best.score;
  best.score += walks::odds_against_moving;
  for (const double rate : walks::moving_rates) {
    Walk walk = fitter.fit(rate);
    if (walk.score < std::exchange(previous_score, walk.score) - 0.5) {
      break;
    }
    if (walk.score > best.score) {
      best = std::move(walk);
    }
  }
  if (best.rate == walks::still_rate && !fitter.several_hosts()) {
    return {};
  }
  return fitter.describe(best, build_time(trials) + 1);
}

void remove_drift(const Drift& drift, std::vector<Samples>& artifacts) {
  if (drift.blocks.empty()) {
    return;
  }
  for (Samples& samples : artifacts) {
    for (auto first = samples.begin(); first != samples.end();) {
      const Drift::Block& block = drift.blocks[block_of(drift.blocks, first->run)];
      const auto end =
          std::ranges::upper_bound(first, samples.end(), block.last_run, {}, &Sample::run);
      // Runs of one block share the error, so repeating them there must not shrink it.
      const double doubt = block.offset.variance * static_cast<double>(end - first);
      for (; first != end; ++first) {
        first->level -= block.offset.mean;
        first->doubt = doubt;
      }
    }
  }
}

}  // namespace culprit::search
