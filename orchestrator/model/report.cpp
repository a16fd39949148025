#include "model/report.h"

#include <algorithm>
#include <functional>

namespace culprit::model {

void sort_largest_first(Report& report) {
  const auto size = [](const auto& finding) { return finding.span.difference.magnitude; };
  std::ranges::stable_sort(report.steps, std::greater(), size);
  std::ranges::stable_sort(report.minor_steps, std::greater(), size);
  std::ranges::stable_sort(report.undecided, std::greater(), size);
  std::ranges::stable_sort(report.gradual, std::greater(),
                           [](const Span& span) { return span.difference.magnitude; });
}

}  // namespace culprit::model
