#pragma once

#include <set>
#include <string>
#include <vector>

#include "bisect/bisection.h"

namespace culprit::cli {

/// A bisection that logs the difference between the ends, and each step, as soon as it is known.
class Narrator : public run::Strategy {
 public:
  Narrator(run::Lab& lab, run::Bisection& bisection) : lab_(lab), bisection_(bisection) {}

  std::vector<run::Order> next(const std::vector<run::Order>& pending, std::size_t slots) override;

 private:
  run::Lab& lab_;
  run::Bisection& bisection_;
  std::set<std::string> told_;
};

/// The steps so far, a line each, and what is left to do.
std::vector<std::string> progress_lines(run::Lab& lab, const run::Bisection& bisection);

/// "about 12 builds and 40 runs, 5 min 3 s"
std::string describe_remaining(const run::Bisection& bisection);

}  // namespace culprit::cli
