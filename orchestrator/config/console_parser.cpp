#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/algorithm/string/trim.hpp>

#include "config/sections.h"

namespace culprit::config {
namespace {

void read_pattern(Table& table, const std::string& key, std::string& pattern) {
  const auto value = table.get(key);
  if (!value) {
    return;
  }
  pattern = value->text();
  const RE2 regex(pattern, RE2::Quiet);
  if (!regex.ok() || RE2::PartialMatch("", regex)) {
    value->refuse(fmt::format("{}. Write a regular expression for one line of the console.",
                              regex.ok() ? "this needs no text to match" : regex.error()));
  }
}

vm::Console parse_console(Table table, const Workload& workload) {
  vm::Console console;
  read_pattern(table, "ready", console.ready);
  read_pattern(table, "until", console.until);
  read_pattern(table, "failure", console.failure);
  read_pattern(table, "panic", console.panic);
  table.refuse_unknown_keys();
  const bool types = !workload.command.empty() || !workload.setup.empty();
  if (console.ready.empty() && (types || console.until.empty())) {
    table.refuse(R"(this does not say when the guest is up. Add its prompt: ready = '\$ $'.)");
  }
  return console;
}

Metric interval_metric(const std::string& name, double threshold, const std::string& place) {
  return {.judged = {.name = name, .unit = "s", .threshold = threshold},
          .regex = fmt::format(R"({}{}: (\S+))", vm::interval_prefix, RE2::QuoteMeta(name)),
          .place = place};
}

}  // namespace

void read_console(Table& table, Workload& workload) {
  if (const Table console = table.section("console"); console.exists()) {
    table.refuse_any_of({"preset", "prepare", "check", "files", "programs", "env", "download",
                         "reset", "repeats", "sweep", "packages"},
                        "this needs a shell, and `console` is for a guest without one. Remove it.");
    boost::trim(workload.command);
    if (workload.command.find('\n') != std::string::npos) {
      table.refuse_any_of({"command"}, "one line is typed and timed. Move the others to setup.");
    }
    if (workload.command.empty() && workload.warmups > 0) {
      table.refuse_any_of({"warmups"}, "there is no command to repeat. Add one, or remove this.");
    }
    workload.console = parse_console(console, workload);
  }
  const auto intervals = table.get("intervals");
  for (const auto& [name, value] : intervals ? intervals->entries() : Entries()) {
    if (is_time_name(name)) {
      value.refuse("real, user and sys are the command's times. Choose another name.");
    }
    Table ends(value);
    vm::Interval& interval = workload.intervals[plain_name(name, value)];
    read_pattern(ends, "from", interval.from);
    read_pattern(ends, "to", interval.to);
    ends.refuse_unknown_keys();
  }
}

void add_console_metrics(Workload& workload, const std::vector<Value>& metrics, double threshold,
                         const std::string& place) {
  const auto& console = workload.console;
  const bool has_real = console && (!workload.command.empty() || !console->until.empty());
  if (has_real) {
    workload.metrics.push_back(interval_metric("real", threshold, place));
  }
  if (asks_for_built_in("boot", metrics, workload) || (console && !has_real)) {
    workload.intervals.try_emplace("boot");
  }
  for (const auto& [name, interval] : workload.intervals) {
    workload.metrics.push_back(interval_metric(name, threshold, place));
  }
}

}  // namespace culprit::config
