#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"

// What machines take from this host. Each require_ function throws vm::SetupError, with the fix.
namespace culprit::machine {

void require_program(const std::string& name, std::string_view use, std::string_view package);
void require_workload_programs(const config::Settings& settings);
void require_path(const std::filesystem::path& path, std::string_view setting);
void require_cpus(const std::vector<unsigned>& pin);

/// Of the program and the libraries that it loads.
std::string digest_of_program(const std::string& name);

}  // namespace culprit::machine
