#include "history/inert.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <string_view>

#include "model/errors.h"

namespace culprit::history {
namespace {

/// Takes one element off the front of `glob` and returns its regular expression.
std::string take_glob_element(std::string_view& glob) {
  const auto take = [&](std::size_t length, std::string regex) {
    glob.remove_prefix(length);
    return regex;
  };
  if (glob.starts_with("**/")) {
    return take(3, "(?:.*/)?");
  }
  if (glob.starts_with("**")) {
    return take(2, ".*");
  }
  if (glob.front() == '*' || glob.front() == '?') {
    return take(1, glob.front() == '*' ? "[^/]*" : "[^/]");
  }
  if (const std::size_t end = glob.find(']', 2); glob.front() == '[' && end != std::string::npos) {
    std::string set(glob.substr(0, end + 1));
    set[1] = set[1] == '!' ? '^' : set[1];
    return take(end + 1, set);
  }
  const std::size_t length = glob.front() == '\\' && glob.size() > 1 ? 2 : 1;
  return take(length, fmt::format("\\x{:02x}", static_cast<unsigned char>(glob[length - 1])));
}

std::string regex_of_glob(std::string_view glob) {
  while (glob.ends_with('/')) {
    glob.remove_suffix(1);
  }
  std::string regex = glob.find('/') == std::string_view::npos ? "(?:.*/)?" : "";
  glob.remove_prefix(glob.starts_with("./") ? 1 : 0);
  glob.remove_prefix(glob.starts_with('/') ? 1 : 0);
  if (glob.empty() || glob == ".") {
    return ".*";
  }
  while (!glob.empty()) {
    regex += take_glob_element(glob);
  }
  return regex + "(?:/.*)?";
}

std::string regex_of_globs(const std::vector<std::string>& globs) {
  std::string regex = "(?s)$^";
  for (const std::string& glob : globs) {
    regex += '|' + regex_of_glob(glob);
  }
  return regex;
}

/// File names are bytes, and need not be UTF-8.
RE2::Options bytewise() {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return options;
}

/// Whether a change can matter to builds that read `inputs`. Only a plain source file or prose can
/// be ruled out: Makefiles, Kconfig files and scripts act without being listed as read, and a file
/// that comes or goes can hide or reveal another.
bool can_affect_build(const FileChange& change, const std::unordered_set<std::string>& inputs) {
  static const RE2 prose(R"(Documentation/.*\.(?:rst|txt|yaml|svg)|Documentation/ABI/.*|)"
                         R"(MAINTAINERS|CREDITS|\.mailmap|README)",
                         bytewise());
  static const RE2 source(R"(.*\.(?:c|h|S|dts|dtsi|rst))", bytewise());
  if (inputs.contains(change.path)) {
    return true;
  }
  if (RE2::FullMatch(change.path, prose)) {
    return false;
  }
  return change.added_or_removed || !RE2::FullMatch(change.path, source);
}

}  // namespace

std::vector<bool> inert_positions(const Repository& repository,
                                  std::span<const model::CommitId> line,
                                  const Relevance& relevance) {
  if (relevance.paths.empty() && relevance.ignore.empty() && relevance.inputs.empty()) {
    return {};
  }
  const RE2 paths(regex_of_globs(relevance.paths), bytewise());
  const RE2 ignore(regex_of_globs(relevance.ignore), bytewise());
  if (!paths.ok() || !ignore.ok()) {
    throw model::InputError(
        fmt::format("source.{} has a glob that cannot be read ({}); put \\ before a plain [",
                    paths.ok() ? "ignore" : "paths", paths.ok() ? ignore.error() : paths.error()));
  }
  const std::function<bool(const FileChange&)> matters = [&](const FileChange& change) {
    return (relevance.paths.empty() || RE2::FullMatch(change.path, paths)) &&
           !RE2::FullMatch(change.path, ignore) &&
           (relevance.inputs.empty() || can_affect_build(change, relevance.inputs));
  };
  std::vector<bool> inert(line.size());
  for (std::size_t position = 1; position < line.size(); ++position) {
    inert[position] = !repository.any_change(line[position - 1], line[position], matters);
  }
  return inert;
}

}  // namespace culprit::history
