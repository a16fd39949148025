#pragma once

#include <filesystem>
#include <string>

#include "config/build_settings.h"

// Reading what [build] gives a recipe.
namespace culprit::build {

/// A config, fragment or patch. Throws model::InputError, naming `setting`, if it cannot be read.
std::string read_input(const std::filesystem::path& file, const std::string& setting);

/// Whether build.base_config is a file of the user's, and not a name that the tree knows.
bool has_config_file(const config::Build& build);

/// The value of a make variable or else of an environment variable of `build`, or `fallback`.
std::string variable_of(const config::Build& build, const std::string& name,
                        const std::string& fallback = {});

}  // namespace culprit::build
