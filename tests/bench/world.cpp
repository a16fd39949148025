#include "bench/world.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "search/stats/numbers.h"

namespace culprit::bench {

using search::real;

World::World(Scenario scenario, std::uint64_t seed)
    : scenario_(std::move(scenario)), seed_(Dice(seed).bits()), dice_(seed_) {
  const Scenario& s = scenario_;
  if (s.merges || s.shape) {
    plant_in_graph();
    return;
  }
  for (std::size_t i = 0; s.shuffled && i < s.steps.size(); ++i) {
    double& step = scenario_.steps[i];
    step = dice_.uniform() < 0.5 ? step : 1e4 / (100 + step) - 100;
    std::swap(step, scenario_.steps[dice_.between(0, i)]);
  }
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
  std::vector<std::size_t> commits(s.changes > 0 ? s.commits : 0);
  std::iota(commits.begin(), commits.end(), 1);
  draw_changes(commits);
}

void World::draw_changes(const std::vector<std::size_t>& commits) {
  std::size_t place = 0;
  for (std::size_t i = 0; i < scenario_.changes; ++i) {
    const bool in_series = i > 0 && dice_.uniform() < 0.3;
    place = (in_series ? place + dice_.between(1, 4) : dice_.bits()) % commits.size();
    const double size = std::min(0.005 * std::pow(1 - dice_.uniform(), -1.2), 0.7);
    if (!changes_.contains(commits[place]) && !unbuildable_.contains(commits[place])) {
      add_change(commits[place], dice_.uniform() < 0.6 ? size : -size, size >= threshold);
    }
  }
}

void World::plant_in_graph() {
  Scenario& s = scenario_;
  if (!s.shape) {
    s.shape = std::make_shared<Shape>(generate_shape(s.commits, dice_));
  }
  s.commits = s.shape->parents.size() - 1;
  const std::vector<bool> in_old = s.shape->ancestors(old_end());
  std::vector<std::size_t> before;
  std::vector<std::size_t> inside;
  for (std::size_t commit = 1; commit <= s.commits; ++commit) {
    if (s.shape->parents[commit].size() == 1) {
      (in_old[commit] ? before : inside).push_back(commit);
    }
  }
  const auto draw = [&](const std::vector<std::size_t>& from) {
    std::size_t commit = from[dice_.bits() % from.size()];
    while (changes_.contains(commit)) {
      commit = from[dice_.bits() % from.size()];
    }
    return commit;
  };
  for (const double size : s.steps) {
    add_change(draw(inside), std::log1p(size / 100), true);
  }
  for (const double size : s.earlier) {
    add_change(draw(before), std::log1p(size / 100), false);
  }
  draw_changes(inside);
  for (std::size_t i = 0; i < s.breakages; ++i) {
    add_breakage(draw(inside));
  }
}

/// Left out if it would hide a step.
void World::add_breakage(std::size_t start) {
  std::vector<bool> broken = scenario_.shape->descendants(start);
  std::size_t fix = start;
  for (std::size_t left = dice_.between(5, 400); left > 0 && fix < new_end();) {
    left -= broken[++fix] ? 1 : 0;
  }
  const std::vector<bool> mended = scenario_.shape->descendants(fix);
  const auto fails = [&](std::size_t commit) { return broken[commit] && !mended[commit]; };
  if (std::ranges::none_of(
          steps_, [&](std::size_t step) { return fails(step) || fails(first_parent(step)); })) {
    for (std::size_t commit = start; commit < new_end(); ++commit) {
      if (fails(commit)) {
        unbuildable_.insert(commit);
      }
    }
  }
}

std::size_t World::first_parent(std::size_t commit) const {
  return scenario_.shape ? scenario_.shape->parents[commit].front() : commit - 1;
}

bool World::holds(std::size_t commit, std::size_t change) const {
  return scenario_.shape ? holders_.at(change)[commit] : change <= commit;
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
  if (scenario_.shape) {
    holders_[commit] = scenario_.shape->descendants(commit);
  }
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
  last_builds_[commit] = ++builds_;
  odd_.erase(commit);
  if (scenario_.odd_builds > 0 && dice_.uniform() < scenario_.odd_builds) {
    odd_.insert(commit);
  }
  return !unbuildable_.contains(commit);
}

std::size_t World::bytes_of(std::size_t commit) const {
  return scenario_.stamped ? last_builds_.at(commit) : 2 * commit + odd_.count(commit);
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
  return first_value * (odd_.contains(commit) ? 1.08 : 1) *
         std::exp(level(commit) + jitter + machine + noise());
}

double World::level(std::size_t commit) const {
  double sum = 0;
  for (const auto& [place, size] : changes_) {
    sum += holds(commit, place) ? size : 0;
  }
  return sum;
}

Bracket World::tightest(std::size_t step) const {
  Bracket bracket(first_parent(step), step);
  while (bracket.first > 0 && unbuildable_.contains(bracket.first)) {
    bracket.first = first_parent(bracket.first);
  }
  while (unbuildable_.contains(bracket.second)) {
    ++bracket.second;
  }
  return bracket;
}

bool World::holds_step(const Bracket& bracket) const {
  return std::ranges::any_of(steps_, [&](std::size_t step) {
    return holds(bracket.first, step) != holds(bracket.second, step);
  });
}

bool World::is_innocent(const Bracket& bracket) const {
  return !holds_step(bracket) &&
         std::abs(level(bracket.second) - level(bracket.first)) < threshold / 2;
}

double World::cost() const { return real(builds_) * scenario_.build_cost + real(runs_); }

}  // namespace culprit::bench
