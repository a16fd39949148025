#include "machine/perf.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <sstream>

#include "vm/host/process.h"

namespace culprit::machine {

// The clock event works in virtual machines too, where there are no cycle counters.
std::string under_perf(const std::string& command, const std::string& data,
                       std::string_view unwinding) {
  return fmt::format(
      "exec perf record --quiet --no-buildid --no-buildid-cache --event cpu-clock --freq 1999 "
      "--call-graph {} --output {} -- sh -ec {}",
      unwinding, data, vm::shell_quote(command));
}

std::string perf_report_line(const std::string& data) {
  return fmt::format(
      "DEBUGINFOD_URLS= perf report --input {} --stdio --quiet --no-children --no-inline "
      "--call-graph folded,0,caller,count --fields sample,dso,sym --field-separator '\t'",
      data);
}

// A function's line is followed by one for each of its stacks, with that separator too.
void add_perf_report(const std::string& report, Profile& profile) {
  static const RE2 function_line(R"( *(\d+) *\t *([^\t]*?) *\t *\[.\] (.*?)\s*)", RE2::Latin1);
  static const RE2 stack_line(R"((\d+) (.*))", RE2::Latin1);
  static const RE2 address(R"(0x?[0-9a-f]*)");
  profile.source = "by perf";
  std::string function;
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    std::size_t samples = 0;
    std::string text;
    if (RE2::FullMatch(line, function_line, &samples, &text, &function)) {
      function = RE2::FullMatch(function, address) ? fmt::format("[no symbol] {}", text)
                                                   : plain_name(function);
      profile.add(function, text, samples);
    } else if (RE2::FullMatch(line, stack_line, &samples, &text)) {
      std::string stack;
      std::istringstream callers(text.substr(0, text.rfind('\t') + 1));
      for (std::string caller; std::getline(callers, caller, '\t');) {
        stack += RE2::FullMatch(caller, address) ? "" : plain_name(caller) + ";";
      }
      profile.stacks[stack + function] += samples;
    }
  }
}

}  // namespace culprit::machine
