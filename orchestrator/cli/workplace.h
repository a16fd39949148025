#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "bisect/bisection.h"
#include "cli/command.h"
#include "control/controller.h"
#include "model/report.h"
#include "state/lab.h"

// How commands open the config and the state, and set workers going.
namespace culprit::cli {

std::filesystem::path state_folder(const Common& common);

std::unique_ptr<run::Lab> open_lab(const Common& common, run::Lab::Access access,
                                   const std::string& variant = {});

/// The latest `run` or `nightly`, with its findings under the config's present metrics.
struct LatestSearch {
  std::unique_ptr<run::Lab> lab;
  db::Id id = 0;
  std::unique_ptr<run::Bisection> bisection;
  model::Report report;
};

/// Only reads, so it works during a run. Throws model::InputError if there has been no search.
LatestSearch read_latest_search(const Common& common);

/// A lab that measures as that search did: in its variant, and with its accelerator.
std::unique_ptr<run::Lab> open_lab_like(const Common& common, const run::SearchSpec& spec);

/// Makes "auto" mean in `lab` what it meant for that search.
void hold_accelerator_of(run::Lab& lab, const run::SearchSpec& spec);

/// run::drive() with the config's executor. On a terminal it shows live what is under way, above
/// the lines that `summary` gives.
run::Ending measure(run::Lab& lab, run::Strategy& strategy, const run::Limits& limits = {},
                    const std::function<std::vector<std::string>()>& summary = {});

/// To the file, replacing it in one step, or without one to standard output.
void write_result(const std::string& text, const std::filesystem::path& file = {});

}  // namespace culprit::cli
