#pragma once

#include "history/repository.h"
#include "model/report.h"

namespace culprit::bisect {

/// Gives each step the releases that first had it, its mailing lists, and the later step that
/// reverts it. The report must have its commits.
void add_step_history(model::Report& report, const history::Repository& repository);

}  // namespace culprit::bisect
