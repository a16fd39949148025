#include "bisect/step_history.h"

#include <algorithm>
#include "history/edits.h"
#include "history/maintainers.h"
#include "history/releases.h"

namespace culprit::bisect {
namespace {

void note_revert(model::Step& step, const model::Report& report) {
  for (const model::Step& later : report.steps) {
    const auto reverted = history::reverted_in(report.commits.at(later.span.after).body);
    if (later.span.metric == step.span.metric &&
        later.span.difference.regression != step.span.difference.regression &&
        std::ranges::any_of(reverted, [&](const std::string& hash) {
          return step.span.after.hex().starts_with(hash);
        })) {
      step.span.closed = "Reverted by " + later.span.after.brief();
    }
  }
}

}  // namespace

void add_step_history(model::Report& report, const history::Repository& repository) {
  const std::vector<model::Step*> steps = provable_steps(report);
  if (steps.empty()) {
    return;
  }
  const auto releases = history::releases_of(repository);
  const std::string maintainers =
      report.setup.system == "linux"
          ? repository.file_at(report.new_end, "MAINTAINERS").value_or("")
          : "";
  for (model::Step* step : steps) {
    step->releases = history::first_releases_with(repository, releases, step->span.after);
    step->lists = history::lists_for(maintainers, report.commits.at(step->span.after).files);
    note_revert(*step, report);
  }
}

}  // namespace culprit::bisect
