#pragma once

#include <span>
#include <string>

#include "cli/demo/history_spec.h"
#include "model/report.h"

namespace culprit::cli::demo {

struct Score {
  bool exact = false;  ///< Every planted step was named, in its direction, and nothing else was.
  std::string text;    ///< A line for each step, then the verdict.
};

/// Compares what the search found on `line` with what was planted there.
Score score(std::span<const ExpectedStep> expected, std::span<const model::CommitId> line,
            const model::Report& found);

}  // namespace culprit::cli::demo
