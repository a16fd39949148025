#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/comparison.h"
#include "model/overview.h"
#include "model/report.h"

// Findings in every format. Pure: the same input gives the same bytes.
namespace culprit::report {

enum class Format { Text, Json, Csv, Markdown, Html, Svg, Junit, Mail };

/// Takes one of format_names(), in any letter case, or a usual file extension such as "md".
std::optional<Format> format_named(std::string_view name);
std::vector<std::string> format_names();

std::string render(const model::Report& report, Format format);
std::string render(const model::Comparison& comparison, Format format);
/// As JSON, as HTML, or else as text.
std::string render(const model::Overview& overview, Format format);

}  // namespace culprit::report
