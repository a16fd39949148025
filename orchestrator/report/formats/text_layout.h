#pragma once

#include <string>
#include <string_view>

#include "report/graph/staircase.h"
#include "report/narrative/document.h"

// Plain text at the width of a mail, safe for a terminal.
namespace culprit::report {

constexpr std::size_t mail_columns = 72;

/// Whole lines. The first starts with `prefix`, and the others are indented as far.
std::string wrapped(std::string_view text, std::string_view prefix = "");

/// Underlined, after two empty lines.
std::string text_heading(const std::string& title);

/// With an empty line between blocks.
std::string lay_out(const Blocks& blocks, std::size_t indent = 0);

/// In ASCII, with each step's number below the axis. Nothing if no level is known.
std::string draw_in_text(const Staircase& graph);

}  // namespace culprit::report
