#include "state/logs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::state {
namespace {

std::string log_section(std::string_view title, const std::string& text) {
  return text.empty() ? ""
                      : fmt::format("--- {}\n{}{}", title, text, text.ends_with('\n') ? "" : "\n");
}

std::string log_entry(const Folders& folders, std::string_view what, const db::Attempt& attempt,
                      std::int64_t slot) {
  const auto file = folders.log(attempt.probe_id, slot);
  return fmt::format("=== probe {}: {} on {} at {}, {}: {}\n", attempt.probe_id, what, attempt.host,
                     support::format_time(attempt.started_at),
                     support::format_duration(attempt.seconds), model::name_of(attempt.outcome)) +
         log_section("reason", attempt.reason) +
         log_section(file.string(), vm::read_if_present(file));
}

const char* kind_of(const db::BuildRow& build) {
  if (build.fresh()) {
    return "fresh build";
  }
  return build.clean ? "clean build" : "build";
}

}  // namespace

std::vector<std::string> logs_of(const State& state, const Target& target,
                                 std::optional<db::Id> probe, std::optional<SearchId> search) {
  const auto keys = state.store().keys_of(search.value_or(0));
  const auto wanted = [&](const db::Attempt& attempt) {
    return attempt.commit == target.commit_hex() &&
           (target.commit || attempt.artifact == target.ready_made) &&
           attempt.probe_id == probe.value_or(attempt.probe_id) &&
           (!search ||
            std::ranges::any_of(keys, [&](const auto& key) { return key.second == attempt.key; }));
  };
  std::map<db::Id, std::string> by_probe;
  for (const db::BuildRow& build : state.store().builds()) {
    if (wanted(build.attempt)) {
      by_probe[build.attempt.probe_id] +=
          log_entry(state.folders(), kind_of(build), build.attempt, 0);
    }
  }
  for (const db::RunRow& row : state.store().runs_of_commit(target.commit_hex())) {
    if (wanted(row.attempt)) {
      std::string& text = by_probe[row.attempt.probe_id];
      text += log_entry(state.folders(), "run", row.attempt, row.slot);
      for (std::size_t i = 0; i < row.samples.size(); ++i) {
        const std::string which = row.samples.size() > 1 ? fmt::format(" of sample {}", i + 1) : "";
        text += log_section("standard output" + which, row.samples[i].out) +
                log_section("standard error" + which, row.samples[i].err);
      }
    }
  }
  std::vector<std::string> logs;
  logs.reserve(by_probe.size());
  for (auto& [id, text] : by_probe) {
    logs.push_back(std::move(text));
  }
  return logs;
}

}  // namespace culprit::state
