#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/report.h"

namespace culprit::proof {

/// Samples by function. Names in square brackets, such as "[idle]", stand for no one function.
struct Profile {
  struct Entry {
    std::size_t samples = 0;
    std::string file;
  };
  std::map<std::string, Entry> functions;

  void add(const std::string& function, const std::string& file, std::size_t samples);
  std::size_t samples() const;
};

/// What changed between profiles of equally many runs. Functions that surely `gained` time (or else
/// lost it) come first, largest first; then the few that may have. `touched` is sorted.
///
/// The host's speed differs from run to run, so `after` is scaled to make the bulk of the
/// functions, which did not change, take as long as before.
std::vector<model::FunctionTime> compare_profiles(const Profile& before, const Profile& after,
                                                  const std::vector<std::string>& touched,
                                                  bool gained);

}  // namespace culprit::proof
