#pragma once

#include <vector>

#include "model/report.h"
#include "nightly/journal.h"
#include "nightly/lineage.h"

namespace culprit::nightly {

/// Brings the journal's findings up to date with a report of `range`, and adds the news of what
/// has changed. Doing so twice adds nothing. The caller provides the transaction.
void track_findings(const Journal& journal, const Lineage& lineage, const NightRange& range,
                    const model::Report& report);

}  // namespace culprit::nightly
