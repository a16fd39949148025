#pragma once

#include <cstdint>
#include <string>

#include "e2e/project.h"

namespace culprit::e2e {

/// What one `culprit nightly` did.
struct OneNight {
  int exit = 0;
  Words news;  ///< The lines that it announced.
  std::int64_t builds = 0;
  std::int64_t runs = 0;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& to, const OneNight& night);

/// A branch that grows, watched from the tag "old". The [notify] command appends to "mail".
class NightlyProject : public Project {
 protected:
  NightlyProject();

  /// Adds `count` commits, of which the middle one has `change`, and returns that one.
  std::string grow(std::size_t count, const Files& change = {});
  /// Multiplies each run's value by seeded, normally distributed noise.
  void add_noise(double deviation, unsigned seed);

  OneNight night(const Words& options = {}) const;
  std::string status() const { return culprit({"status"}).out; }
  /// Empty if there is no such file in the config's folder.
  std::string file(const std::string& name) const;

 private:
  std::size_t grown_ = 0;
};

/// Matches a line that starts with `start` and names the commit.
::testing::Matcher<std::string> says(const std::string& start, const std::string& commit = {});

}  // namespace culprit::e2e
