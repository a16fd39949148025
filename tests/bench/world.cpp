#include "bench/world.h"

#include <cmath>
#include <numbers>

#include "search/stats/numbers.h"

namespace culprit::bench {

using search::real;

/// SplitMix64.
std::uint64_t Dice::bits() {
  std::uint64_t x = state_ += 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

double Dice::uniform(double low, double high) {
  return low + (high - low) * std::ldexp(real(bits() >> 11U), -53);
}

std::size_t Dice::between(std::size_t first, std::size_t last) {
  return first + bits() % (last - first + 1);
}

double Dice::normal() {
  const double radius = std::sqrt(-2 * std::log1p(-uniform()));
  return radius * std::cos(uniform(0, 2 * std::numbers::pi));
}

World::World(Scenario scenario, std::uint64_t seed)
    : scenario_(std::move(scenario)), seed_(Dice(seed).bits()), dice_(seed_) {
  const Scenario& s = scenario_;
  const std::vector<std::size_t> places = draw_places();
  for (std::size_t i = 0; i < places.size(); ++i) {
    add_change(places[i], std::log1p(s.steps[i] / 100), true);
  }
  for (std::size_t i = 0; i < s.small_steps; ++i) {
    const double size = std::log1p(s.small_total / 100) / real(s.small_steps) * dice_.uniform(0, 2);
    changes_.try_emplace(dice_.between(1, s.commits), size);
  }
  while (real(unbuildable_.size()) < s.broken * real(s.commits)) {
    const std::size_t first = dice_.between(1, s.commits - 1);
    break_commits(first, std::min(first + dice_.between(0, 29), s.commits - 1));
  }
  if (s.buried) {
    break_commits(places[*s.buried] - 3, places[*s.buried] + 3);
  }
  phase_ = dice_.uniform(0, 2 * std::numbers::pi);
  lurch_ = dice_.between(15, 60);
  replay_start_ = dice_.between(0, 1'000'000);
}

std::vector<std::size_t> World::draw_places() {
  const Scenario& s = scenario_;
  std::set<std::size_t> places;
  const double offset = dice_.uniform(-s.shift, s.shift);
  for (const double share : s.places) {
    places.insert(search::rounded((share + offset) * real(s.commits)));
  }
  while (places.size() < s.steps.size()) {
    const std::size_t room = s.consecutive ? s.steps.size() - 1 : 0;
    places.insert(s.consecutive && !places.empty() ? *places.rbegin() + 1
                                                   : dice_.between(1, s.commits - room));
  }
  return {places.begin(), places.end()};
}

void World::add_change(std::size_t commit, double size, bool is_step) {
  changes_[commit] += size;
  if (is_step) {
    steps_.insert(commit);
  }
}

void World::break_commits(std::size_t first, std::size_t last) {
  for (std::size_t commit = first; commit <= last; ++commit) {
    unbuildable_.insert(commit);
  }
}

bool World::build(std::size_t commit) {
  ++builds_;
  return !unbuildable_.contains(commit);
}

double World::noise() {
  const Scenario& s = scenario_;
  if (!s.recorded.empty()) {
    return s.recorded[(s.in_order ? replay_start_ + runs_ : dice_.bits()) % s.recorded.size()];
  }
  const double slow = dice_.uniform() < s.slow_share ? dice_.uniform(s.slow_least, s.slow_most) : 0;
  return slow + s.sigma * dice_.normal();
}

std::optional<double> World::run(std::size_t commit) {
  const Scenario& s = scenario_;
  ++runs_;
  if (dice_.uniform() < s.flaky || unbuildable_.contains(commit)) {
    return std::nullopt;
  }
  if (s.zeros > 0 && dice_.uniform() < s.zeros) {
    return 0;
  }
  const double jitter = s.jitter * Dice(seed_ ^ Dice(commit).bits()).normal();
  const double machine = s.drift * (std::sin(phase_ + cost() / 80) + (runs_ > lurch_ ? 1 : 0));
  return 4245 * std::exp(level(commit) + jitter + machine + noise());
}

double World::level(std::size_t commit) const {
  double sum = 0;
  for (const auto& [place, size] : changes_) {
    sum += place <= commit ? size : 0;
  }
  return sum;
}

Bracket World::tightest(std::size_t step) const {
  Bracket bracket(step - 1, step);
  while (bracket.first > 0 && unbuildable_.contains(bracket.first)) {
    --bracket.first;
  }
  while (unbuildable_.contains(bracket.second)) {
    ++bracket.second;
  }
  return bracket;
}

bool World::holds_step(const Bracket& bracket) const {
  const auto next = steps_.upper_bound(bracket.first);
  return next != steps_.end() && *next <= bracket.second;
}

double World::cost() const { return real(builds_) * scenario_.build_cost + real(runs_); }

}  // namespace culprit::bench
