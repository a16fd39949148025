#include "machine/host/callgrind.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/algorithm/string/split.hpp>
#include <map>
#include <ranges>
#include <sstream>
#include <utility>

#include "vm/host/process.h"

namespace culprit::machine {

// With --separate-callers, a function's name is followed by its callers', each after an apostrophe.
std::string under_callgrind(const std::string& command, const std::filesystem::path& folder) {
  return fmt::format(
      "CULPRIT_COUNTS={} exec valgrind --tool=callgrind --trace-children=yes --separate-callers=12 "
      "--separate-recs=1 --compress-strings=no --compress-pos=no --log-file=/dev/null "
      "--callgrind-out-file='%q{{CULPRIT_COUNTS}}/%p' sh -ec {}",
      vm::shell_quote(folder), vm::shell_quote(command));
}

void add_callgrind_counts(const std::string& text, CallTree& calls) {
  static const RE2 cost_line(R"(\d+ (\d+))");
  std::map<std::string, std::uint64_t> by_stack;
  std::map<std::string, std::string> files;
  std::string object;
  std::string source;
  std::string stack;
  bool is_of_callee = false;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::uint64_t count = 0;
    if (line.starts_with("ob=")) {
      object = std::filesystem::path(line.substr(3)).filename();
    } else if (line.starts_with("fl=")) {
      source = line.substr(3);
    } else if (line.starts_with("fn=")) {
      stack = line.substr(3);
      files[stack.substr(0, stack.find('\''))] =
          source == "???" ? object : std::filesystem::path(source).filename().string();
    } else if (line.starts_with("calls=")) {
      is_of_callee = true;
    } else if (RE2::FullMatch(line, cost_line, &count) && !std::exchange(is_of_callee, false)) {
      by_stack[stack] += count;
    }
  }
  for (const auto& [joined, count] : by_stack) {
    std::vector<std::string> names;
    boost::split(names, joined, [](char c) { return c == '\''; });
    std::vector<Function> path{{user_space_entry}};
    for (const std::string& name : std::views::reverse(names)) {
      path.push_back(
          {name.starts_with("0x") ? "[" + files[name] + "]" : plain_name(name), files[name]});
    }
    calls.add_stack(path, count);
  }
}

}  // namespace culprit::machine
