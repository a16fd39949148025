#include "nightly/finding.h"

#include <fmt/format.h>

#include <cmath>
#include "support/text.h"

namespace culprit::nightly {
namespace {

std::string_view what_the_tip_does(model::Outcome kind) {
  switch (kind) {
    case model::Outcome::Build:
      return "does not build";
    case model::Outcome::Boot:
      return "does not boot";
    case model::Outcome::Transfer:
      return "fails in culprit's own part of a run";
    case model::Outcome::Panic:
      return "panics";
    case model::Outcome::Timeout:
      return "hangs";
    case model::Outcome::Test:
      return "fails the test";
    default:
      return "fails the workload";
  }
}

bool names_one_commit(const Finding& finding) {
  return finding.kind == Finding::Kind::Failure ||
         (finding.kind == Finding::Kind::Step && finding.announced() &&
          finding.step.kind != model::Step::Kind::Range);
}

}  // namespace

std::string place_of(const Finding& finding) {
  if (names_one_commit(finding)) {
    return fmt::format("{} (\"{}\")", finding.commit().brief(), support::one_line(finding.subject));
  }
  return fmt::format("{}..{} ({})", finding.span().before.brief(), finding.span().after.brief(),
                     support::count_of(finding.span().commits, "commit"));
}

std::string describe(const Finding& finding) {
  if (finding.kind == Finding::Kind::Failure) {
    const std::string& metric = finding.span().metric;
    return fmt::format("the branch {}{} since {}{}",
                       metric.empty() ? std::string(what_the_tip_does(finding.failure))
                                      : "gives no figure for " + support::one_line(metric),
                       finding.failure_rate < 1
                           ? fmt::format(" in {:.0f}% of its runs", 100 * finding.failure_rate)
                           : "",
                       place_of(finding), finding.first_is_exact ? "" : " or earlier");
  }
  const auto& change = finding.span().difference.change;
  const std::string size = fmt::format("{} {}", support::one_line(finding.span().metric),
                                       change ? support::format_change(*change) : "away from zero");
  if (finding.kind == Finding::Kind::Creep) {
    return fmt::format("{} as a creep over {}", size, place_of(finding));
  }
  const auto& branch = finding.step.branch;
  // The branch's other commits may have taken much of it back before it was merged.
  const bool differs = branch && branch->change && change &&
                       std::abs(*branch->change - *change) > std::abs(*change) / 4;
  return fmt::format(
      "{} {} {}{}", size, names_one_commit(finding) ? "at" : "somewhere in", place_of(finding),
      differs ? ", on a branch that as a whole makes " + support::format_change(*branch->change)
              : "");
}

}  // namespace culprit::nightly
