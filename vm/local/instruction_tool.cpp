#include "vm/local/instruction_tool.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::vm {
namespace {

/// Of all matches: a CPU with two kinds of core has a line for each.
std::optional<std::uint64_t> sum_of(const RE2& pattern, const std::string& text) {
  std::optional<std::uint64_t> sum;
  re2::StringPiece rest(text);
  for (std::uint64_t count = 0; RE2::FindAndConsume(&rest, pattern, &count);) {
    sum = sum.value_or(0) + count;
  }
  return sum;
}

std::string under_perf_stat(const std::string& script, const std::filesystem::path& folder) {
  // Most users may not count the kernel's. perf would scale up the count of each kind of core to
  // the whole run.
  return fmt::format(
      "{0},instructions:k true 2>/dev/null && kernel=,instructions:k\nexec {0}$kernel -- sh -ec "
      "{1}",
      "perf stat --no-scale -x, -o " + shell_quote(folder / "counts") + " -e instructions:u",
      shell_quote(script));
}

std::string under_valgrind(const std::string& script, const std::filesystem::path& folder) {
  // Through the environment, as valgrind would expand a % in the folder's name.
  return fmt::format(
      "CULPRIT_COUNTS={} exec valgrind --tool=cachegrind --cache-sim=no --trace-children=yes "
      "--log-file=/dev/null --cachegrind-out-file='%q{{CULPRIT_COUNTS}}/%p' sh -ec {}",
      shell_quote(folder), shell_quote(script));
}

}  // namespace

std::optional<InstructionTool> instruction_tool() {
  static const auto found = []() -> std::optional<InstructionTool> {
    const TemporaryFolder folder;
    if (run(shell(under_perf_stat("true", folder.path()))).exit.ok() &&
        parse_perf_counts(read_file(folder.path() / "counts")).user > 0U) {
      return InstructionTool::Perf;
    }
    return find_program("valgrind") ? std::optional(InstructionTool::Valgrind) : std::nullopt;
  }();
  return found;
}

std::string counting(const std::string& script, const std::filesystem::path& folder) {
  if (!instruction_tool()) {
    throw SetupError("counting instructions needs perf or valgrind; install one where runs happen");
  }
  std::filesystem::create_directories(folder);
  return instruction_tool() == InstructionTool::Perf ? under_perf_stat(script, folder)
                                                     : under_valgrind(script, folder);
}

InstructionTotals parse_perf_counts(const std::string& text) {
  static const RE2 user(R"((?m)^(\d+),[^,]*,[^,]*instructions[:/]+u)");
  static const RE2 kernel(R"((?m)^(\d+),[^,]*,[^,]*instructions[:/]+k)");
  return {sum_of(user, text), sum_of(kernel, text)};
}

InstructionTotals counts_in(const std::filesystem::path& folder) {
  std::string text;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    text += read_file(entry.path());
  }
  static const RE2 summary(R"((?m)^summary: (\d+))", RE2::Latin1);
  return instruction_tool() == InstructionTool::Perf
             ? parse_perf_counts(text)
             : InstructionTotals{.user = sum_of(summary, text)};
}

}  // namespace culprit::vm
