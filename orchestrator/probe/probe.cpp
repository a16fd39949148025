#include "probe/probe.h"

#include "state/stored_json.h"
#include "vm/host/files.h"

namespace culprit::db {

CULPRIT_STORED(Attempt, id, probe_id, key, commit, artifact, outcome, reason, host, started_at,
               seconds, time_limit, warnings)

}  // namespace culprit::db

namespace culprit::model {

CULPRIT_STORED(Times, real, user, sys)
CULPRIT_STORED(Sample, times, out, err)

}  // namespace culprit::model

namespace culprit::probe {

void to_json(nlohmann::json& to, const Probe& probe) {
  to = {{"id", probe.id},           {"order", probe.request},
        {"keys", probe.keys},       {"artifacts", probe.artifacts},
        {"builder", probe.builder}, {"earlier_workloads", probe.earlier_workloads}};
}

void from_json(const nlohmann::json& from, Probe& probe) {
  probe = {from.value("id", db::Id()),
           from.at("order"),
           from.at("keys"),
           from.at("artifacts"),
           from.at("builder"),
           from.value("earlier_workloads", std::vector<std::string>())};
}

CULPRIT_STORED(ProbeFile, probe, config_file, config_text, accelerators, cherry_pick, tools,
               repository, work_folder, verbose)
CULPRIT_STORED(Result, attempt, if_repeated, clean, cached, differing_files, inputs, conditions,
               times, exit_status, out, err, refusal, counters, earlier_samples, profile)

namespace {

std::filesystem::path result_file(const std::filesystem::path& folder, std::size_t slot) {
  return folder / ("result-" + std::to_string(slot));
}

}  // namespace

std::string as_stored(const Probe& probe) { return state::json_text(probe); }

Probe from_row(const db::ProbeRow& row) {
  auto probe = nlohmann::json::parse(row.request).get<Probe>();
  probe.id = row.id;
  return probe;
}

void write_probe_file(const std::filesystem::path& folder, const ProbeFile& file) {
  vm::write_file(folder / "probe", state::as_cbor(file));
}

ProbeFile read_probe_file(const std::filesystem::path& folder) {
  return nlohmann::json::from_cbor(vm::read_file(folder / "probe")).get<ProbeFile>();
}

void publish_result(const std::filesystem::path& folder, std::size_t slot, const Result& result) {
  vm::publish_file(result_file(folder, slot), state::as_cbor(result));
}

std::optional<Result> read_result(const std::filesystem::path& folder, std::size_t slot) {
  if (!std::filesystem::exists(result_file(folder, slot))) {
    return std::nullopt;
  }
  try {
    return nlohmann::json::from_cbor(vm::read_file(result_file(folder, slot))).get<Result>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace culprit::probe
