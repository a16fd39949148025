#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "db/rows.h"
#include "model/function_cost.h"
#include "model/result.h"
#include "state/request.h"

// What passes between the controller and a worker: files in the probe's folder.
namespace culprit::probe {

/// A request, bound to the keys that its results will be stored under.
struct Probe {
  db::Id id = 0;
  state::ProbeRequest request;
  std::vector<std::string> keys;       ///< By slot: its recipe, or for a run its series.
  std::vector<std::string> artifacts;  ///< By slot: what to run, or its last fresh build.
  std::size_t builder = 0;  ///< Which private checkout a build uses, or lab machine a run.
  /// Those that run before the request's own in each boot.
  std::vector<std::string> earlier_workloads;

  /// Each result has a slot: target by target, and within each workload by workload.
  std::size_t slots() const { return request.targets.size() * slots_a_target(); }
  std::size_t slots_a_target() const { return earlier_workloads.size() + 1; }
  const state::Target& target_at(std::size_t slot) const {
    return request.targets.at(slot / slots_a_target());
  }
  const std::string& workload_at(std::size_t slot) const {
    const std::size_t place = slot % slots_a_target();
    return place < earlier_workloads.size() ? earlier_workloads[place] : request.workload;
  }
};

/// A probe with all else that a worker needs.
struct ProbeFile {
  Probe probe;
  std::string config_file;
  std::string config_text;
  std::vector<config::Accel> accelerators;  ///< By slot.
  std::vector<std::string> cherry_pick;     ///< Of a build's settings, as full hashes.
  std::vector<std::string> tools;           ///< By slot: see machine::RunRequest.
  std::string repository;
  std::string work_folder;
  bool verbose = false;  ///< The worker notes each command that it starts.
};

/// Of a build, or of one run. Each is published as soon as it is known.
struct Result {
  db::Attempt attempt;
  std::optional<model::Outcome> if_repeated;  ///< For a host fault that a commit could cause.
  bool clean = true;
  bool cached = false;
  std::vector<std::string> differing_files;
  std::vector<std::string> inputs;
  model::Facts conditions;
  std::optional<model::Times> times;
  std::optional<int> exit_status;
  std::string out;
  std::string err;
  std::string refusal;  ///< In place of all the above: what is wrong with the user's input.
  std::map<std::string, double> counters;
  std::vector<model::Sample> earlier_samples;
  model::FunctionCosts profile;
};

/// As the store keeps it, without the id.
std::string as_stored(const Probe& probe);
Probe from_row(const db::ProbeRow& row);

void write_probe_file(const std::filesystem::path& folder, const ProbeFile& file);
ProbeFile read_probe_file(const std::filesystem::path& folder);

void publish_result(const std::filesystem::path& folder, std::size_t slot, const Result& result);
/// Nothing unless it has been published, whole.
std::optional<Result> read_result(const std::filesystem::path& folder, std::size_t slot);

}  // namespace culprit::probe
