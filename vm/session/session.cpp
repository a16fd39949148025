#include "vm/session/session.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <sstream>

#include "vm/host/text.h"

namespace culprit::vm {

std::uint64_t BlockCounts::total(Root root) const {
  std::uint64_t sum = 0;
  for (const Count& count : counts) {
    sum += stacks[count.stack].root == root ? count.instructions : 0;
  }
  return sum;
}

std::string InstructionTotals::lines() const {
  const auto line = [](std::string_view name, const std::optional<std::uint64_t>& count) {
    return count ? fmt::format("\n{}{}: {}\n", count_prefix, name, *count) : "";
  };
  return line("instructions", user ? std::optional(*user + kernel.value_or(0)) : user) +
         line("user_instructions", user) + line("kernel_instructions", kernel);
}

void SessionResult::add_to_every_err(const std::string& lines) {
  const auto add = [&](SessionResult& workload) {
    workload.err += lines;
    for (Sample& sample : workload.earlier_samples) {
      sample.err += lines;
    }
  };
  add(*this);
  std::ranges::for_each(earlier_workloads, add);
}

std::optional<Times> parse_times(const std::string& text) {
  std::map<std::string, double> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    double seconds = 0;
    if (words >> name >> seconds && std::isfinite(seconds) && seconds >= 0) {
      found[name] = seconds;
    }
  }
  if (!found.contains("real") || !found.contains("user") || !found.contains("sys")) {
    return std::nullopt;
  }
  return Times{found["real"], found["user"], found["sys"]};
}

std::string peak_memory_line(const std::string& times) {
  static const RE2 line(R"((\d{1,15}) +maximum resident set size)", RE2::Latin1);
  std::uint64_t kibibytes = 0;
  return RE2::PartialMatch(times, line, &kibibytes) && kibibytes > 0
             ? fmt::format("\n{}peak_memory: {}\n", count_prefix, kibibytes * 1024)
             : "";
}

std::string last_words(std::string_view output) {
  constexpr int max_lines = 6;
  constexpr std::size_t max_bytes = 800;
  output = output.substr(0, output.find_last_not_of(" \t\r\n") + 1);
  std::size_t start = output.size();
  for (int lines = 0; start > 0 && output.size() - start < max_bytes; --start) {
    lines += output[start - 1] == '\n' ? 1 : 0;
    if (lines == max_lines) {
      break;
    }
  }
  std::string words(output.substr(start));
  std::erase(words, '\r');
  return words.empty() ? words : ":\n" + words;
}

void fail_stage(SessionResult& result, Stage stage, int status) {
  constexpr int killed = 128 + SIGKILL;
  result.exit_status = status;
  result.outcome = runs_workload(stage) ? Outcome::Workload : Outcome::Boot;
  if (stage == Stage::Unpack) {
    result.outcome = Outcome::Transfer;
  } else if (status == skip_status) {
    result.outcome = Outcome::Skipped;
  }
  const std::string& said = result.err.empty() ? result.out : result.err;
  result.reason = fmt::format("{} exited with {}{}{}", describe(stage), status,
                              status == killed ? " (killed, perhaps for lack of memory)" : "",
                              last_words(stage == Stage::Command ? said : result.notes));
  if (contains_any(result.err + result.notes,
                   {"cannot stat shared object", "FATAL: kernel too old"})) {
    result.reason +=
        "\nThe kernel is too old for this libc. Link the workload statically, or boot an image of "
        "the kernel's time";
  }
}

std::string timeout_reason(Stage stage, std::chrono::milliseconds timeout) {
  return fmt::format("{} did not end within {:g} s", describe(stage),
                     std::chrono::duration<double>(timeout).count());
}

}  // namespace culprit::vm
