#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "db/rows.h"
#include "model/result.h"
#include "state/order.h"

// What passes between the controller and a worker: files in the probe's folder.
namespace culprit::run {

/// An order, bound to the keys that its results will be stored under.
struct Probe {
  db::Id id = 0;
  Order order;
  std::vector<std::string> keys;       ///< By target: its recipe, or for a run its series.
  std::vector<std::string> artifacts;  ///< By target, for a run.
  std::size_t builder = 0;             ///< Which private checkout a build uses.
};

/// A probe with all else that a worker needs.
struct Briefing {
  Probe probe;
  std::string config_file;
  std::string config_text;
  std::vector<config::Accel> accelerators;  ///< By target.
  std::vector<std::string> cherry_pick;     ///< Of a build's settings, as full hashes.
  std::string repository;
  std::string work_folder;
};

/// Of a build, or of one run. Each is published as soon as it is known.
struct Result {
  db::Attempt attempt;
  std::string if_repeated;  ///< For a host fault that a commit could cause: the failure's kind.
  bool clean = true;
  std::vector<std::string> inputs;
  model::Facts conditions;
  std::optional<model::Times> times;
  std::string out;
  std::string err;
  std::string refusal;  ///< In place of all the above: what is wrong with the user's input.
};

/// As the store keeps it, without the id.
std::string probe_to_json(const Probe& probe);
Probe probe_from_row(const db::ProbeRow& row);

void write_briefing(const std::filesystem::path& folder, const Briefing& briefing);
Briefing read_briefing(const std::filesystem::path& folder);

void publish_result(const std::filesystem::path& folder, std::size_t slot, const Result& result);
/// Nothing unless it has been published, whole.
std::optional<Result> read_result(const std::filesystem::path& folder, std::size_t slot);

}  // namespace culprit::run
