#pragma once

#include <cstddef>

#include "bench/driver.h"

namespace culprit::bench {

/// Searches a world's first `first_commits`, then `commits_a_night` more on each call.
class Nights {
 public:
  Nights(World& world, std::size_t first_commits, std::size_t commits_a_night);

  model::Report next();
  /// Of the latest night.
  std::size_t tip() const { return tip_ - commits_a_night_; }
  bool over() const { return tip_ > world_->scenario().commits; }

  Driver driver;

 private:
  World* world_;
  std::size_t tip_;
  std::size_t commits_a_night_;
};

}  // namespace culprit::bench
