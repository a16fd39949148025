#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "config/settings.h"
#include "model/report.h"
#include "state/state.h"

namespace culprit::cli {

/// To the file, replacing it in one step, or without one to standard output.
void write_result(const std::string& text, const std::filesystem::path& file = {});

/// Throws model::InputError if the file exists.
void create_config(const std::filesystem::path& file, const std::string& text);

/// Replaces the HTML and JUnit files of `nightly`. Without a `report`, it is the stored one.
void publish_nightly_files(const state::State& state, const config::Settings& settings,
                           std::optional<model::Report>& report);

}  // namespace culprit::cli
