#include "bisect/movements.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "machine/profile.h"

namespace culprit::bisect {
namespace {

/// A callee's own cost stands for the number of calls, which profiles do not have. It is out of
/// step with its caller's if it differs by more than this share.
constexpr double out_of_step = 0.3;

using Sides = std::array<model::FunctionCost, 2>;

/// How much more often it ran, as far as its own cost tells.
double growth_of(const Sides& sides) { return sides[0].own > 0 ? sides[1].own / sides[0].own : 1; }

std::pair<double, double> calls_of(const model::FunctionCost& caller, const std::string& callee) {
  const auto found = caller.callees.find(callee);
  return found == caller.callees.end() ? std::pair(0.0, 0.0) : found->second;
}

}  // namespace

std::map<std::string, Movement> movements_between(const model::FunctionCosts& before,
                                                  const model::FunctionCosts& after) {
  const auto renames = machine::renames_between(before, after);
  const auto later_name = [&](const std::string& name) {
    return renames.contains(name) ? renames.at(name) : name;
  };
  std::map<std::string, Sides> functions;
  std::array<double, 2> totals{};
  for (const model::FunctionCost& cost : before) {
    model::FunctionCost& own = functions[later_name(cost.name)][0] = cost;
    own.callees.clear();
    for (const auto& [callee, calls] : cost.callees) {
      own.callees[later_name(callee)] = calls;
    }
    totals[0] += cost.own;
  }
  for (const model::FunctionCost& cost : after) {
    functions[cost.name][1] = cost;
    totals[1] += cost.own;
  }
  const double step = std::max(std::abs(totals[1] - totals[0]), 0.05 * std::ranges::max(totals));

  std::map<std::string, Movement> movements;
  std::map<std::string, double> expected_own;  // Had each function done the same in each call.
  for (const auto& [name, sides] : functions) {
    const double growth = growth_of(sides);
    auto callees = sides[0].callees;
    callees.insert(sides[1].callees.begin(), sides[1].callees.end());
    for (const auto& [callee, unused] : callees) {
      const auto [own_before, whole_before] = calls_of(sides[0], callee);
      const auto [own_after, whole_after] = calls_of(sides[1], callee);
      const bool is_in_step = std::abs(own_after - (growth * own_before)) <=
                              out_of_step * std::max(own_after, growth * own_before);
      // What only one of the two profiles has cannot be out of step with itself.
      const bool ran_in_both = sides[0].whole > 0 && sides[1].whole > 0;
      expected_own[callee] += ran_in_both ? growth * own_before : own_after;
      if (!is_in_step && ran_in_both) {
        movements[name].unexplained += std::abs(whole_after - (growth * whole_before)) / step;
        movements[name].odd_callees.insert(callee);
      }
    }
  }
  for (const auto& [name, sides] : functions) {
    Movement& movement = movements[name];
    const double whole = std::abs(sides[1].whole - sides[0].whole);
    movement.files = {sides[0].file, sides[1].file};
    movement.in_kernel = sides[0].in_kernel || sides[1].in_kernel;
    movement.moved = std::min(std::max(std::abs(sides[1].own - sides[0].own), whole) / step, 1.0);
    movement.sharp = movement.moved * whole / std::max({sides[0].whole, sides[1].whole, 1e-9});
    const double expected = expected_own.contains(name) ? expected_own.at(name) : sides[0].own;
    movement.unexplained =
        std::min(movement.unexplained + (std::abs(sides[1].own - expected) / step), 1.0);
  }
  for (const auto& [earlier, later] : renames) {
    movements[earlier] = movements.at(later);
  }
  return movements;
}

}  // namespace culprit::bisect
