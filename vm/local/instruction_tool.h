#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "vm/session/session.h"

// Counting a host command's instructions.
namespace culprit::vm {

enum class InstructionTool {
  Perf,      ///< By the CPU's counters. The kernel's count includes its interrupts.
  Valgrind,  ///< User space only, and many times slower.
};

/// perf where the CPU counts for it, or else valgrind; nothing with neither.
std::optional<InstructionTool> instruction_tool();

/// `script`, changed to leave its counts in `folder`. Throws SetupError without a tool.
std::string counting(const std::string& script, const std::filesystem::path& folder);

InstructionTotals counts_in(const std::filesystem::path& folder);

/// Of what `perf stat -x,` wrote.
InstructionTotals parse_perf_counts(const std::string& text);

}  // namespace culprit::vm
