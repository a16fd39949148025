#include "probe/probe.h"

#include "state/json.h"
#include "vm/host/files.h"

namespace culprit::db {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attempt, artifact, outcome, reason, host, started_at, seconds,
                                   time_limit, warnings)
}  // namespace culprit::db

namespace culprit::model {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Times, real, user, sys)
}  // namespace culprit::model

namespace culprit::run {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probe, order, keys, artifacts, builder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Briefing, probe, probe.id, config_file, config_text,
                                   accelerators, cherry_pick, repository, work_folder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, attempt, if_repeated, clean, inputs, conditions, times,
                                   out, err, refusal)

namespace {

// The files are CBOR, which unlike JSON carries output and paths that are not UTF-8.
std::string as_cbor(const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

std::filesystem::path result_file(const std::filesystem::path& folder, std::size_t slot) {
  return folder / ("result-" + std::to_string(slot));
}

}  // namespace

std::string probe_to_json(const Probe& probe) { return json_text(probe); }

Probe probe_from_row(const db::ProbeRow& row) {
  auto probe = nlohmann::json::parse(row.request).get<Probe>();
  probe.id = row.id;
  return probe;
}

void write_briefing(const std::filesystem::path& folder, const Briefing& briefing) {
  vm::write_file(folder / "probe", as_cbor(briefing));
}

Briefing read_briefing(const std::filesystem::path& folder) {
  return nlohmann::json::from_cbor(vm::read_file(folder / "probe")).get<Briefing>();
}

void publish_result(const std::filesystem::path& folder, std::size_t slot, const Result& result) {
  vm::publish_file(result_file(folder, slot), as_cbor(result));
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

}  // namespace culprit::run
