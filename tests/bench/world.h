#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace culprit::bench {

/// Random draws that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  double uniform(double low = 0, double high = 1);
  std::size_t between(std::size_t first, std::size_t last);
  double normal();

 private:
  std::uint64_t state_;
};

/// A kind of history. Sizes are percentages; noise, jitter and drift are in log units.
struct Scenario {
  std::string name;
  std::size_t commits = 1000;
  std::vector<double> steps;   ///< Oldest first.
  std::vector<double> places;  ///< As shares of the range; drawn at random when empty.
  double shift = 0;            ///< All places move together by up to this share.
  bool consecutive = false;    ///< The steps follow the first one, commit by commit.
  double sigma = 0.01;
  double slow_share = 0;  ///< This share of the runs is slower, by `slow_least` to `slow_most`.
  double slow_least = 0;
  double slow_most = 0;
  std::vector<double> recorded;  ///< Noise to draw from, in place of the above.
  bool in_order = false;         ///< It is replayed from a random start, wrapping around.
  double jitter = 0.003;
  std::size_t small_steps = 0;
  double small_total = 0;
  double broken = 0;                  ///< The share of commits that do not build, in stretches.
  std::optional<std::size_t> buried;  ///< The step that lies inside a broken stretch.
  double flaky = 0;                   ///< The share of runs that die for no reason.
  double drift = 0;                   ///< The machine swings by this much, and lurches once.
  double cold_start = 0;              ///< The first run of a block is slower by this much.
  double zeros = 0;                   ///< The share of runs that print zero by mistake.
  double build_cost = 5;
  bool higher_is_better = false;
};

/// The last commit before a step and the first after it.
using Bracket = std::pair<std::size_t, std::size_t>;
using Answer = std::vector<Bracket>;

/// One draw of a scenario, which counts what is asked of it. A step at i lies between i - 1 and i.
class World {
 public:
  World(Scenario scenario, std::uint64_t seed);

  /// Adds a change, as a log ratio. Only those that are steps have to be found.
  void add_change(std::size_t commit, double size, bool is_step);
  void break_commits(std::size_t first, std::size_t last);

  bool build(std::size_t commit);
  /// Empty when the run dies.
  std::optional<double> run(std::size_t commit);

  const Scenario& scenario() const { return scenario_; }
  const std::set<std::size_t>& steps() const { return steps_; }
  /// The truth, as a log ratio to the first commit.
  double level(std::size_t commit) const;
  /// The nearest commits on both sides of a step that build.
  Bracket tightest(std::size_t step) const;
  bool holds_step(const Bracket& bracket) const;

  std::size_t builds() const { return builds_; }
  std::size_t runs() const { return runs_; }
  double cost() const;

 private:
  std::vector<std::size_t> draw_places();
  double noise();

  Scenario scenario_;
  std::uint64_t seed_;
  Dice dice_;
  std::map<std::size_t, double> changes_;
  std::set<std::size_t> steps_;
  std::set<std::size_t> unbuildable_;
  double phase_ = 0;
  std::size_t lurch_ = 0;
  std::size_t replay_start_ = 0;
  std::size_t builds_ = 0;
  std::size_t runs_ = 0;
};

}  // namespace culprit::bench
