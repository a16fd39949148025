#pragma once

#include <string>

#include "model/report.h"

namespace culprit::report {

/// What the page's chart draws, as JSON that is safe inside a <script> element. Its shape is
/// declared in page/data.js.
std::string chart_data(const model::Report& report);

}  // namespace culprit::report
