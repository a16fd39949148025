#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "bench/dice.h"
#include "bench/shape.h"

namespace culprit::bench {

/// The default of 5%, as a log ratio.
inline const double threshold = std::log1p(0.05);
/// What the first commit measures, but for noise.
inline constexpr double first_value = 4245;

/// Where profiles point: to 300 commits, of which each has less weight than the one before.
enum class Hinting {
  None,
  Useful,      ///< Each step is among the first ten.
  Useless,     ///< They are drawn at random.
  Misleading,  ///< Likewise, and the first has half of the weight.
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
  /// This many more changes, either way, with heavy-tailed sizes from 0.5% up. About one in seven
  /// is a step, and they come in series.
  std::size_t changes = 0;
  bool merges = false;                 ///< The history is a generated graph, and no line.
  std::shared_ptr<const Shape> shape;  ///< Or it is this one.
  std::vector<double> earlier;         ///< On a graph: steps before the old end.
  std::size_t breakages = 0;           ///< On a graph: each breaks its descendants until a fix.
  bool shuffled = false;               ///< The steps come in any order, and go either way.
  double odd_builds = 0;               ///< The share of builds that come out 8% slower.
  bool stamped = false;                ///< No two builds have the same bytes.
  Hinting hinting = Hinting::None;
};

/// The last commit before a step and the first after it.
using Bracket = std::pair<std::size_t, std::size_t>;
using Answer = std::vector<Bracket>;

/// One draw of a scenario, which counts what is asked of it. A commit's level is the sum of the
/// changes among its ancestors.
class World {
 public:
  World(Scenario scenario, std::uint64_t seed);

  /// Adds a change, as a log ratio. Only those that are steps have to be found.
  void add_change(std::size_t commit, double size, bool is_step);
  void break_commits(std::size_t first, std::size_t last);

  bool build(std::size_t commit);
  /// Equal for last builds that have the same bytes.
  std::size_t bytes_of(std::size_t commit) const;
  /// Empty when the run dies.
  std::optional<double> run(std::size_t commit);

  const Scenario& scenario() const { return scenario_; }
  std::size_t old_end() const { return scenario_.shape ? scenario_.shape->old_end : 0; }
  std::size_t new_end() const { return scenario_.commits; }
  const std::set<std::size_t>& steps() const { return steps_; }
  /// The truth, as a log ratio to the first commit.
  double level(std::size_t commit) const;
  /// The nearest commits on both sides of a step that build.
  Bracket tightest(std::size_t step) const;
  bool holds_step(const Bracket& bracket) const;
  /// It holds no step, and its two commits differ by less than half of the threshold.
  bool is_innocent(const Bracket& bracket) const;

  std::size_t builds() const { return builds_; }
  std::size_t runs() const { return runs_; }
  double cost() const;

 private:
  std::vector<std::size_t> draw_places();
  void draw_changes(const std::vector<std::size_t>& commits);
  void plant_in_graph();
  void add_breakage(std::size_t start);
  std::size_t first_parent(std::size_t commit) const;
  bool holds(std::size_t commit, std::size_t change) const;
  double noise();

  Scenario scenario_;
  std::uint64_t seed_;
  Dice dice_;
  std::map<std::size_t, double> changes_;
  std::map<std::size_t, std::vector<bool>> holders_;  ///< By change, on a graph.
  std::set<std::size_t> steps_;
  std::set<std::size_t> unbuildable_;
  std::map<std::size_t, std::size_t> last_builds_;
  std::set<std::size_t> odd_;  ///< Commits whose last build is.
  double phase_ = 0;
  std::size_t lurch_ = 0;
  std::size_t replay_start_ = 0;
  std::size_t builds_ = 0;
  std::size_t runs_ = 0;
};

}  // namespace culprit::bench
