#include "build/diagnosis.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <csignal>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "build/cures.h"
#include "support/text.h"
#include "vm/host/disk_space.h"

namespace culprit::build {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t most_lines = 8;
constexpr std::size_t longest_line = 300;
constexpr int skip_status = 125;

/// Without the source lines that a compiler quotes, which may say "out of memory" in all innocence.
Lines message_lines(std::string_view output) {
  static const RE2 quotation(R"(^\s*\d*\s\|)", RE2::Latin1);
  Lines lines;
  std::istringstream stream(support::printable(output));
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty() && !RE2::PartialMatch(line, quotation)) {
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

Lines first_matches(const Lines& lines, const RE2& pattern) {
  Lines found;
  for (const std::string& line : lines) {
    if (found.size() < most_lines && RE2::PartialMatch(line, pattern) &&
        std::ranges::count(found, line) == 0) {
      found.push_back(line);
    }
  }
  return found;
}

Lines last_of(const Lines& lines, std::size_t count) {
  return {lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), count)), lines.end()};
}

/// Long builds print errors that stop nothing, as from configure's tests. What counts comes shortly
/// before make first gives up, and need not call itself an error.
Lines telling_lines(const Lines& lines) {
  static const RE2 gives_up(
      R"(\*\*\* (?:\[.*\] )?(?:Error (?:code )?|Signal )\d+$|\*\*\* .*Stop\.$)", RE2::Latin1);
  static const RE2 cause(
      R"((?i:\berror:|\bfatal:)|undefined reference|multiple definition|)"
      R"(\bld: cannot |No rule to make|: not found|command not found|don't know how to make|)"
      R"(make(?:\[\d+\])?: "[^"]+" line \d+: )",
      RE2::Latin1);
  static const RE2 harmless(R"(: warning: |: note: |: NOTE: |^\s*\*\*\*$)", RE2::Latin1);
  constexpr std::size_t shortly_before = 100;
  constexpr std::size_t last_words = 4;
  const auto stop = std::ranges::find_if(
      lines, [&](const std::string& line) { return RE2::PartialMatch(line, gives_up); });
  Lines before(lines.begin(), stop);
  std::erase_if(before, [&](const std::string& line) { return RE2::PartialMatch(line, harmless); });
  if (stop == lines.end()) {
    const Lines found = first_matches(before, cause);
    return found.empty() ? last_of(lines, most_lines) : found;
  }
  Lines found = first_matches(last_of(before, shortly_before), cause);
  found.resize(std::min(found.size(), most_lines - 1));
  if (first_matches(last_of(before, last_words), cause).empty()) {
    found.resize(std::min(found.size(), most_lines - 1 - last_words));
    std::ranges::copy(last_of(before, last_words), std::back_inserter(found));
  }
  found.push_back(*stop);
  return found;
}

std::string reason_from(std::string headline, const Lines& lines) {
  for (const std::string& line : lines) {
    headline += '\n' + boost::trim_copy(support::valid_utf8(line.substr(0, longest_line)));
  }
  return headline;
}

/// By the kernel for want of memory, or by a person or a shutdown. A shell reports 128 + N.
bool was_stopped_from_outside(const vm::Exit& exit) {
  const int signal = exit.signal != 0 ? exit.signal : exit.code - 128;
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP ||
         signal == SIGBUS;
}

}  // namespace

model::BuildResult diagnose(std::string_view what, const vm::Exit& exit, std::string_view output) {
  static const RE2 host_trouble(
      R"(Input/output error|Stale (?:NFS )?file handle|Read-only file system|)"
      R"(Transport endpoint is not connected|Too many open files in system|)"
      R"(Cannot allocate memory|memory exhausted|: [Oo]ut of memory|fork: .*unavailable|)"
      R"(Cannot fork|Killed signal terminated|terminated with signal 9|)"
      R"((?:^|[\]:] |\d )Killed(?:$| )|\] (?:Error 137|Terminated)|\*\*\* Signal 9)",
      RE2::Latin1);
  const Lines lines = message_lines(output);
  const std::string headline = fmt::format("{} {}", what, vm::describe(exit));
  if (const auto full = std::ranges::find_if(lines, vm::says_disk_is_full); full != lines.end()) {
    return {model::Outcome::HostFault, reason_from("the disk is full: " + headline, {*full})};
  }
  if (exit.timed_out) {
    return {model::Outcome::Build, headline + "; if it needs longer, raise build.timeout"};
  }
  if (exit.signal == 0 && exit.code == skip_status) {
    return {model::Outcome::Skipped, reason_from(headline, telling_lines(lines))};
  }
  if (const Lines found = first_matches(lines, host_trouble);
      !found.empty() || was_stopped_from_outside(exit)) {
    return {model::Outcome::HostFault, reason_from(headline, found), model::Outcome::Build};
  }
  const Lines telling = telling_lines(lines);
  const std::string cure = cure_for(telling);
  return {model::Outcome::Build,
          reason_from(headline, telling) + (cure.empty() ? "" : "\nCure: " + cure)};
}

model::BuildResult as_skipped(model::BuildResult failure) {
  if (failure.outcome == model::Outcome::Build) {
    failure.outcome = model::Outcome::Skipped;
  }
  return failure;
}

bool may_come_from_objects(const model::BuildResult& failure) {
  static const RE2 other_cause(R"(:\d+: (?:fatal )?error: |raise build\.timeout$)", RE2::Latin1);
  return !RE2::PartialMatch(failure.reason, other_cause);
}

}  // namespace culprit::build
