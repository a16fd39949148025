#include "bench/nights.h"

namespace culprit::bench {

Nights::Nights(World& world, std::size_t first_commits, std::size_t commits_a_night)
    : driver(world), world_(&world), tip_(first_commits), commits_a_night_(commits_a_night) {}

model::Report Nights::next() {
  if (!driver.record.runs.empty()) {
    driver.question.searched_until = id_of(tip());
    driver.pause();
  }
  driver.end_at(tip_);
  tip_ += commits_a_night_;
  return driver.search().report;
}

}  // namespace culprit::bench
