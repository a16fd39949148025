#include "nightly/fixes.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>

namespace culprit::nightly {
namespace {

/// What is left of the regression, or overshot. A cost may be a share of the whole or a fixed
/// amount, and after other steps the two differ.
double mismatch(const Finding& regression, const Finding& improvement) {
  const model::Difference& up = regression.span().difference;
  const model::Difference& down = improvement.span().difference;
  const double as_share = std::abs(up.magnitude - down.magnitude);
  if (regression.series != improvement.series || down.after == 0) {
    return as_share;
  }
  return std::min(as_share,
                  std::abs((up.after - up.before + down.after - down.before) / down.after));
}

bool restores_level(const Finding& regression, const Finding& improvement, double tolerance) {
  const model::Difference& up = regression.span().difference;
  const double still_worse =
      (improvement.span().difference.after - up.before) * (up.after > up.before ? 1 : -1);
  return regression.series == improvement.series && still_worse <= tolerance * std::abs(up.before);
}

}  // namespace

std::vector<Finding*> undone_by(const Finding& improvement,
                                const std::vector<Finding*>& regressions, double threshold,
                                const Lineage& lineage) {
  constexpr std::size_t shortest_hash = 7;
  const model::Commit commit = lineage.repository().commit(improvement.commit());
  // A revert or a "Fixes:" line settles which of two like regressions is meant.
  const auto rank = [&](const Finding* regression) {
    const std::string hash = regression->commit().hex().substr(0, shortest_hash);
    const bool named = (commit.subject + commit.body).find(hash) != std::string::npos ||
                       commit.subject == "Revert \"" + regression->subject + "\"";
    const double left = mismatch(*regression, improvement);
    return std::tuple(left >= threshold, !named, left);
  };
  const auto best = std::ranges::min_element(regressions, {}, rank);
  if (best != regressions.end() && mismatch(**best, improvement) < threshold) {
    return {*best};
  }
  std::vector<Finding*> undone;
  std::ranges::copy_if(regressions, std::back_inserter(undone), [&](const Finding* regression) {
    return restores_level(*regression, improvement, threshold / 2);
  });
  return undone;
}

}  // namespace culprit::nightly
