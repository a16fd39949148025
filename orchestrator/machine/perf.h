#pragma once

#include <string>

#include "machine/profile.h"

// Shell lines for perf, and what it answers. `data` is its file, quoted for the shell.
namespace culprit::machine {

/// `unwinding` is how perf finds a program's callers: "fp" or "dwarf".
std::string under_perf(const std::string& command, const std::string& data,
                       std::string_view unwinding);
std::string perf_report_line(const std::string& data);

/// Adds what that line printed.
void add_perf_report(const std::string& report, Profile& profile);

}  // namespace culprit::machine
