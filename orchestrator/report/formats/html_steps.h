#pragma once

#include <string>

#include "model/report.h"
#include "report/formats/html_blocks.h"

namespace culprit::report {

/// The page's list of steps, each of which opens to its evidence. Nothing if there is none.
std::string html_steps(const model::Report& report, const HtmlWriter& writer);

}  // namespace culprit::report
