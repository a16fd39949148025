#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/report.h"

// What `culprit overview` says about several nightly searches.
namespace culprit::model {

/// One metric, at the tip of each night.
struct Trend {
  struct Tip {
    CommitId commit;
    std::int64_t measured_at = 0;
    std::string series;
    double value = 0;
    /// On the scale of the latest series, by way of commits that were measured under two.
    double chained = 0;
    bool is_joined =
        true;  ///< False for the first of a series that no commit ties to the one before.
  };
  Metric metric;
  std::vector<Tip> tips;  ///< Oldest first; never empty.

  /// The tips since the last that is not joined.
  std::span<const Tip> comparable() const {
    const auto start =
        std::find_if(tips.rbegin(), tips.rend() - 1, [](const Tip& tip) { return !tip.is_joined; });
    return {start.base() - 1, tips.end()};
  }
};

struct Job {
  std::string config;
  std::string variant;
  std::string state_folder;
  Watch watch;
  std::vector<std::string> alerts;  ///< Sentences; there are some if it has gone quiet.
  std::vector<Trend> trends;
};

struct Overview {
  std::vector<Job> jobs;
};

}  // namespace culprit::model
