#include "proof/explain/call_changes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "support/text.h"

namespace culprit::proof {
namespace {

constexpr std::size_t most_functions = 30;
/// Of the step, for a function to be listed.
constexpr double least_share = 0.005;
constexpr double least_loss_share = 0.05;
/// A call is drawn if it has the first of the run, or the second of the step.
constexpr double least_width = 0.004;
constexpr double least_drawn_share = 0.03;

/// A host program's file is known only by its last part.
bool is_among(const std::string& file, const std::vector<std::string>& paths) {
  return std::ranges::any_of(
      paths, [&](const std::string& path) { return path == file || path.ends_with("/" + file); });
}

/// Both runs' calls in one tree.
class JointTree {
 public:
  JointTree(const machine::CallTree& before, const machine::CallTree& after, bool gained)
      : sign_(gained ? 1 : -1) {
    const double whole = std::max(static_cast<double>(before.total()), 1.0);
    add(before, 0, whole);
    add(after, 1, whole);
  }

  CallChanges changes(const std::vector<std::string>& touched) const {
    double net = 0;
    double ahead = 0;
    std::vector<const Joint*> moved;
    for (const auto& [key, function] : functions_) {
      net += gain(function.own);
      ahead += std::max(gain(function.own), 0.0);
      moved.push_back(&function);
    }
    CallChanges found{.offset = net <= ahead / 2};
    const double step = found.offset ? ahead : net;
    // Losses too, where they are large enough to be mistaken for a part of the story.
    std::erase_if(moved, [&](const Joint* one) {
      return gain(one->own) <= least_share * step && gain(one->own) >= -least_loss_share * step;
    });
    std::ranges::stable_sort(moved, std::greater(),
                             [&](const Joint* one) { return std::abs(gain(one->own)); });
    const auto first_gain =
        std::ranges::find_if(moved, [&](const Joint* one) { return gain(one->own) > 0; });
    if (first_gain == moved.end()) {
      moved.clear();
    } else {
      std::rotate(moved.begin(), first_gain, first_gain + 1);
    }
    for (const Joint* function : std::span(moved).first(std::min(moved.size(), most_functions))) {
      found.functions.push_back({.name = function->name,
                                 .file = function->file,
                                 .before = function->own[0],
                                 .after = function->own[1],
                                 .touched = is_among(function->file, touched),
                                 .share = gain(function->own) / step,
                                 .callers = callers_of(*function)});
    }
    found.stacks = stacks(step);
    return found;
  }

 private:
  using Pair = std::array<double, 2>;  ///< Before and after.
  struct Joint {
    std::string name;
    std::string file;
    Pair own{};
    std::vector<std::size_t> calls;
  };
  struct Call {
    std::optional<std::size_t> caller;
    const Joint* function = nullptr;
    Pair own{};
  };

  double gain(const Pair& pair) const { return sign_ * (pair[1] - pair[0]); }

  void add(const machine::CallTree& tree, std::size_t side, double whole) {
    std::vector<Joint*> functions;
    for (const machine::Function& function : tree.functions) {
      // A kernel's function may move to another file, but each program has its own main().
      Joint& joint = functions_[{function.name, function.in_kernel ? "" : function.file}];
      joint.name = support::one_line(function.name);
      joint.file = support::one_line(function.file);
      functions.push_back(&joint);
    }
    std::vector<std::size_t> own;
    for (const machine::CallTree::Call& call : tree.calls) {
      Joint* function = functions[call.function];
      const auto caller = call.caller ? std::optional(own[*call.caller]) : std::nullopt;
      const auto [entry, is_new] = known_.try_emplace({caller, function}, calls_.size());
      if (is_new) {
        function->calls.push_back(calls_.size());
        calls_.push_back({caller, function});
      }
      own.push_back(entry->second);
      const double share = static_cast<double>(call.instructions) / whole;
      calls_[entry->second].own.at(side) += share;
      function->own.at(side) += share;
    }
  }

  /// The direct caller under which it gained most, and further ones while they hold half of that.
  std::vector<std::string> callers_of(const Joint& function) const {
    using Paths = std::vector<std::pair<std::size_t, double>>;  // A call, and the gain below it.
    Paths paths;
    for (const std::size_t call : function.calls) {
      paths.emplace_back(call, gain(calls_[call].own));
    }
    std::vector<std::string> callers;
    for (double needed = 0;;) {
      std::map<std::string, std::pair<double, Paths>> by_caller;
      for (const auto& [call, amount] : paths) {
        if (const auto caller = calls_[call].caller) {
          auto& [sum, longer] = by_caller[calls_[*caller].function->name];
          sum += amount;
          longer.emplace_back(*caller, amount);
        }
      }
      const auto best = std::ranges::max_element(
          by_caller, {}, [](const auto& entry) { return entry.second.first; });
      if (best == by_caller.end() || best->second.first <= needed) {
        return callers;
      }
      needed = callers.empty() ? best->second.first / 2 : needed;
      callers.push_back(best->first);
      paths = std::move(best->second.second);
    }
  }

  std::vector<model::CallTime> stacks(double step) const {
    std::vector<Pair> sums(calls_.size());
    std::vector<bool> drawn(calls_.size());
    for (std::size_t i = calls_.size(); i-- > 0;) {
      Pair& sum = sums[i];
      sum = {sum[0] + calls_[i].own[0], sum[1] + calls_[i].own[1]};
      drawn[i] = drawn[i] || !calls_[i].caller || std::max(sum[0], sum[1]) >= least_width ||
                 (step > 0 && std::abs(gain(sum)) >= least_drawn_share * step);
      if (const auto caller = calls_[i].caller) {
        sums[*caller] = {sums[*caller][0] + sum[0], sums[*caller][1] + sum[1]};
        drawn[*caller] = drawn[*caller] || drawn[i];
      }
    }
    std::vector<model::CallTime> stacks;
    std::vector<std::size_t> places(calls_.size());
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if (const auto caller = calls_[i].caller; drawn[i]) {
        places[i] = stacks.size();
        stacks.push_back({calls_[i].function->name,
                          caller ? std::optional(places[*caller]) : std::nullopt, sums[i][0],
                          sums[i][1]});
      }
    }
    return stacks;
  }

  double sign_;
  std::map<std::pair<std::string, std::string>, Joint> functions_;
  std::map<std::pair<std::optional<std::size_t>, const Joint*>, std::size_t> known_;
  std::vector<Call> calls_;  ///< Each comes after its caller.
};

}  // namespace

CallChanges compare_calls(const machine::CallTree& before, const machine::CallTree& after,
                          const std::vector<std::string>& touched, bool gained) {
  machine::CallTree earlier = before;
  const auto renames = machine::renames_between(before.costs(), after.costs());
  for (machine::Function& function : earlier.functions) {
    if (const auto later = renames.find(function.name); later != renames.end()) {
      function.name = later->second;
    }
  }
  return JointTree(earlier, after, gained).changes(touched);
}

}  // namespace culprit::proof
