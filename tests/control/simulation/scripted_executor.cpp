#include "simulation/scripted_executor.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/digest.h"

namespace culprit::simulation {

void ScriptedExecutor::start(const probe::Probe& probe, const std::filesystem::path& folder) {
  started_[probe.id] = {probe, folder};
  most_at_once_ = std::max(most_at_once_, started_.size());
}

std::vector<control::Executor::Ended> ScriptedExecutor::wait(
    std::chrono::milliseconds /*patience*/) {
  if (started_.empty()) {
    return {};
  }
  const auto [probe, folder] = started_.extract(started_.begin()).mapped();
  for (std::size_t slot = 0; slot < probe.request.targets.size(); ++slot) {
    const bool is_run = probe.request.runs();
    const std::string artifact = is_run ? probe.artifacts[slot] : "";
    auto result = script_({is_run, *probe.request.targets[slot].commit, artifact});
    if (!result) {
      break;
    }
    if (is_run) {
      result->attempt.artifact = artifact;
    } else {
      std::filesystem::create_directories(artifacts_ / result->attempt.artifact);
    }
    result->attempt.time_limit = 1e9;
    probe::publish_result(folder, slot, *result);
    if (result->attempt.outcome == model::Outcome::HostFault) {
      break;
    }
  }
  return {{probe.id, "the worker died"}};
}

probe::Result built(const std::string& contents) {
  return {.attempt = {.artifact = support::digest_of_bytes(contents), .seconds = 5}};
}

probe::Result ran(double value) {
  return {.attempt = {.seconds = 1}, .out = fmt::format("value {}\n", value)};
}

probe::Result failed(model::Outcome outcome, const std::string& reason) {
  return {.attempt = {.outcome = outcome, .reason = reason, .seconds = 1}};
}

config::Settings settings_for(const std::filesystem::path& repository,
                              const std::filesystem::path& file, const std::string& search) {
  return config::parse(fmt::format(R"toml(
[source]
repo = "{}"
[build]
command = "true"
toolchain = "echo none"
[machine]
kind = "command"
run = "true"
[workload]
command = "true"
[[metric]]
name = "value"
regex = 'value (\S+)'
[search]
build_cost = 5
{})toml",
                                   repository.string(), search),
                       file);
}

}  // namespace culprit::simulation
