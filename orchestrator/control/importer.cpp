#include "control/importer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "state/json.h"
#include "support/text.h"

namespace culprit::run {
namespace {

std::string name_of_target(const Target& target) {
  std::string name =
      target.commit ? target.commit->brief() : "image " + target.ready_made.substr(0, 8);
  if (!target.revert.empty() || !target.cherry_pick.empty() || !target.patches.empty()) {
    name += " (changed)";
  }
  return target.variant.empty() ? name
                                : fmt::format("{} [{}]", name, support::one_line(target.variant));
}

db::RunRow run_row(const db::Attempt& attempt, std::size_t slot, const Result& result) {
  db::RunRow row{.attempt = attempt,
                 .slot = static_cast<std::int64_t>(slot),
                 .conditions = json_text(result.conditions),
                 .out = result.out,
                 .err = result.err};
  if (result.times) {
    row.real = result.times->real;
    row.user = result.times->user;
    row.sys = result.times->sys;
  }
  return row;
}

}  // namespace

std::string describe_order(const Order& order) {
  if (order.kind != Order::Kind::Run) {
    return "building " + name_of_target(order.targets.front());
  }
  std::vector<std::string> names;
  for (const Target& target : order.targets) {
    if (std::ranges::count(names, name_of_target(target)) == 0) {
      names.push_back(name_of_target(target));
    }
  }
  return fmt::format("running {} ({})", fmt::join(names, ", "),
                     support::count_of(order.targets.size(), "run"));
}

void Importer::store(const Probe& probe, std::size_t slot, const Result& result) {
  db::Attempt attempt = result.attempt;
  attempt.probe_id = probe.id;
  attempt.key = probe.keys.at(slot);
  attempt.commit = probe.order.targets.at(slot).commit_hex();

  const db::Store& store = lab_.store();
  db::Transaction transaction = store.transaction();
  const auto id = probe.order.kind == Order::Kind::Run
                      ? store.add_run(run_row(attempt, slot, result))
                      : store.add_build({attempt, result.clean});
  store.add_build_inputs(attempt.key, result.inputs);
  if (slot + 1 == probe.order.targets.size()) {
    store.close_probe(probe.id);
  }
  lab_.ledger().refresh();
  transaction.commit();
  if (id) {
    attempt.id = *id;
    log(probe, slot, attempt);
  }
}

void Importer::close(const Probe& probe) {
  lab_.store().close_probe(probe.id);
  vm::remove_tree(lab_.folders().probe(probe.id));
}

std::string Importer::values_of(const Probe& probe, std::size_t slot, db::Id run) {
  const auto& workloads = lab_.settings().workloads;
  const auto workload = std::ranges::find(workloads, probe.order.workload, &config::Workload::name);
  if (workload == workloads.end()) {
    return "done";
  }
  const Series& series = lab_.ledger().series(probe.keys[slot], *workload);
  const auto found =
      std::ranges::find(series.runs, run, [](const LedgerRun& one) { return one.attempt.id; });
  std::vector<std::string> values;
  for (std::size_t i = 0; found != series.runs.end() && i < found->values.size(); ++i) {
    if (found->values[i]) {
      values.push_back(support::one_line(fmt::format(
          "{} {:.6g} {}", workload->metrics[i].judged.name, *found->values[i], series.units[i])));
    }
  }
  return values.empty() ? "no metric could be read" : fmt::to_string(fmt::join(values, ", "));
}

void Importer::log(const Probe& probe, std::size_t slot, const db::Attempt& attempt) {
  const bool ran = probe.order.kind == Order::Kind::Run;
  const std::string name = name_of_target(probe.order.targets[slot]);
  const std::string reason = fmt::format("{:.200}", support::one_line(attempt.reason));
  if (attempt.outcome == db::outcome::host_fault) {
    spdlog::warn("trouble with the host at {}: {}", name, reason);
  } else if (attempt.outcome == db::outcome::skipped) {
    spdlog::info("skipped {}: {}", name, reason);
  } else if (attempt.outcome != db::outcome::ok) {
    spdlog::info("failed {} ({}): {}", name, attempt.outcome, reason);
  } else if (ran) {
    spdlog::info("ran {}: {}", name, values_of(probe, slot, attempt.id));
  } else {
    spdlog::info("built {} in {}", name, support::format_duration(attempt.seconds));
  }
  for (const std::string warning : nlohmann::json::parse(attempt.warnings)) {
    if (warned_.insert(warning).second) {
      spdlog::warn("warning: {}", support::one_line(warning));
    }
  }
}

}  // namespace culprit::run
