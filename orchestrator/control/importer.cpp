#include "control/importer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "config/mixed_variant.h"
#include "state/stored_json.h"
#include "state/stored_secrets.h"
#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::control {
namespace {

/// Its first two lines, which say what failed and give the first complaint, in whole words.
std::string start_of(const std::string& reason) {
  constexpr std::size_t longest = 300;
  std::string start = reason.substr(0, reason.find('\n', reason.find('\n') + 1));
  if (const std::size_t line_end = start.find('\n');
      line_end != std::string::npos && !start.substr(0, line_end).ends_with(':')) {
    start.insert(line_end, ":");
  }
  return support::one_line(
      start.size() > longest ? start.substr(0, start.rfind(' ', longest)) + " ..." : start);
}

db::RunRow run_row(const db::Attempt& attempt, std::size_t slot, const probe::Result& result,
                   const config::Secrets& secrets) {
  db::RunRow row{attempt,
                 static_cast<std::int64_t>(slot),
                 state::json_text(result.conditions),
                 result.exit_status,
                 state::json_text(result.counters),
                 result.earlier_samples};
  row.samples.push_back({result.times, result.out, result.err});
  for (model::Sample& sample : row.samples) {
    sample.out = secrets.hidden_in(sample.out);
    sample.err = secrets.hidden_in(sample.err);
  }
  return row;
}

}  // namespace

void Importer::store(const probe::Probe& probe, std::size_t slot, probe::Result result) {
  result.attempt.reason = secrets_.hidden_in(result.attempt.reason);
  result.attempt.warnings = state::json_without_secrets(result.attempt.warnings, secrets_);
  state::hide_secrets_in(state_.folders().log(probe.id, static_cast<std::int64_t>(slot)), secrets_);
  db::Attempt attempt = result.attempt;
  attempt.probe_id = probe.id;
  attempt.key = probe.keys.at(slot);
  attempt.commit = probe.target_at(slot).commit_hex();

  const db::Store& store = state_.store();
  if (probe.request.profiles()) {
    store.add_function_costs({attempt, static_cast<std::int64_t>(slot), probe.request.metric,
                              state::json_text(result.profile)});
    if (result.profile.empty()) {
      spdlog::info("there is no profile of {}, so the search goes on without hints: {}",
                   describe(probe.target_at(slot)), support::one_line(attempt.reason));
    }
    return;
  }
  db::Transaction transaction = store.transaction();
  const auto id = probe.request.runs()
                      ? store.add_run(run_row(attempt, slot, result, secrets_))
                      : store.add_build({attempt, result.clean, result.cached,
                                         static_cast<std::int64_t>(probe.builder),
                                         state::json_text(result.differing_files)});
  store.add_build_inputs(attempt.key, result.inputs);
  if (slot + 1 == probe.slots()) {
    store.close_probe(probe.id);
  }
  results_.refresh();
  if (probe.request.runs()) {
    results_.series_named(attempt.key, probe.workload_at(slot));
  }
  store.set_readings(results_.take_readings());
  transaction.commit();
  if (id) {
    attempt.id = *id;
    log(probe, slot, attempt);
  }
  if (!result.differing_files.empty()) {
    warn_once(
        "builds do not repeat, so a step takes more of them to confirm. These files differ: " +
        support::first_few(result.differing_files));
  }
}

void Importer::close(const probe::Probe& probe) {
  for (std::size_t slot = 0; slot < probe.slots(); ++slot) {
    state::hide_secrets_in(state_.folders().log(probe.id, static_cast<std::int64_t>(slot)),
                           secrets_);
  }
  state_.store().close_probe(probe.id);
  vm::remove_tree(state_.folders().probe(probe.id));
}

void Importer::warn_once(const std::string& warning) {
  if (warned_.insert(warning).second) {
    spdlog::warn("warning: {}", support::one_line(warning));
  }
}

void Importer::log_values(const std::string& name, const std::string& workload,
                          const db::Attempt& attempt) {
  const state::Series* series = results_.series_named(attempt.key, workload);
  if (series == nullptr || series->runs.empty()) {
    spdlog::info("ran {}", name);
    return;
  }
  const state::Run& run = series->runs.back();
  std::vector<std::string> values;
  for (std::size_t i = 0; i < run.readings.size(); ++i) {
    const config::Reading& reading = run.readings[i];
    if (reading.has_value()) {
      values.push_back(support::one_line(series->names[i] + " " +
                                         support::format_figure(reading.value, reading.unit)));
    } else if (!series->units[i].empty()) {
      warn_once(series->names[i] + ": " + reading.cause);
    }
  }
  spdlog::info(
      "ran {}: {}", name,
      values.empty() ? "no metric could be read" : fmt::to_string(fmt::join(values, ", ")));
}

void Importer::log(const probe::Probe& probe, std::size_t slot, const db::Attempt& attempt) {
  const bool ran = probe.request.runs();
  const std::string name =
      describe(probe.target_at(slot)) +
      (ran && has_several_workloads_ ? " under " + probe.workload_at(slot) : "");
  const std::string reason = start_of(attempt.reason);
  if (attempt.outcome == model::Outcome::HostFault) {
    spdlog::warn("trouble with the host at {}: {}", name, reason);
  } else if (attempt.outcome == model::Outcome::Skipped) {
    spdlog::info("skipped {}: {}", name, reason);
  } else if (has_test_) {
    if (!ran) {
      spdlog::info("{} is {}", name,
                   attempt.outcome == model::Outcome::Ok
                       ? "good"
                       : "bad: " + reason.substr(0, reason.find(':')));
    }
  } else if (attempt.outcome != model::Outcome::Ok) {
    spdlog::info("failed {} ({}): {}", name, model::name_of(attempt.outcome), reason);
  } else if (ran) {
    log_values(name, probe.workload_at(slot), attempt);
  } else {
    spdlog::info("built {} in {}", name, support::format_duration(attempt.seconds));
  }
  if (config::is_mixed_variant(probe.target_at(slot).variant)) {
    return;  // Nobody wrote its options, and many of them are bound to be overruled.
  }
  for (const std::string warning : nlohmann::json::parse(attempt.warnings)) {
    warn_once(warning);
  }
}

}  // namespace culprit::control
