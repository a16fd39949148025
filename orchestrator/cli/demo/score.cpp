#include "cli/demo/score.h"

#include <fmt/format.h>

#include <vector>

namespace culprit::cli::demo {

Score score(std::span<const ExpectedStep> expected, std::span<const model::CommitId> line,
            const model::Report& found) {
  Score result{.exact = true};
  std::vector<model::Step> unplanned = found.steps;
  for (const ExpectedStep& step : expected) {
    const bool named = std::erase_if(unplanned, [&](const model::Step& other) {
                         return other.span.before == line[step.before] &&
                                other.span.after == line[step.after] &&
                                other.span.difference.regression == step.regression;
                       }) > 0;
    const std::string from = step.after - step.before > 1 ? line[step.before].brief() + ".." : "";
    result.text +=
        fmt::format("  {}  {}{}  {} {}()\n", named ? "found " : "MISSED", from,
                    line[step.after].brief(), step.regression ? "adds" : "removes", step.function);
    result.exact = result.exact && named;
  }
  for (const model::Step& step : unplanned) {
    result.text += fmt::format("  WRONG   {}  was not planted\n", step.span.after.brief());
    result.exact = false;
  }
  result.text += result.exact ? "The search named exactly the planted commits.\n"
                              : "The search did not name exactly the planted commits.\n";
  return result;
}

}  // namespace culprit::cli::demo
