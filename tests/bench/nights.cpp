#include "bench/nights.h"

namespace culprit::bench {

Nights::Nights(World& world, std::size_t first_commits, std::size_t commits_a_night)
    : driver(world), world_(&world), tip_(first_commits), commits_a_night_(commits_a_night) {}

model::LineFindings Nights::next() {
  if (!driver.evidence.runs.empty()) {
    driver.policy.searched_until = driver.evidence.length - 1;
    driver.pause();
  }
  driver.evidence.length = tip_ + 1;
  tip_ += commits_a_night_;
  return driver.search().findings;
}

}  // namespace culprit::bench
