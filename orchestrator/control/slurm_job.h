#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "config/settings.h"
#include "control/slurm_client.h"
#include "probe/probe.h"

// What a probe's Slurm job asks for and does.
namespace culprit::control {

/// Options of sbatch for all but the time limit.
std::vector<std::string> job_options(const config::Settings& settings, const probe::Probe& probe,
                                     const SlurmClient& slurm);

/// How long the job may take before one of the config's own timeouts ends it.
std::chrono::minutes job_time(const config::Settings& settings, const probe::Probe& probe);

/// Runs `program` as the worker of the probe in `folder`, once however often it is submitted.
std::string job_script(const config::Executor& settings, const std::filesystem::path& program,
                       const std::filesystem::path& folder);

/// Whether that script has come to its end.
bool job_is_done(const std::filesystem::path& folder);

/// What it printed, on one line.
std::string job_messages(const std::filesystem::path& folder);

}  // namespace culprit::control
