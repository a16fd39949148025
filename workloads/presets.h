#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// The folders under presets/, which are compiled in.
namespace culprit::workloads {

std::vector<std::string> preset_names();

/// By path within the preset's folder; empty if there is no such preset.
std::map<std::string, std::string> files_of_preset(const std::string& name);

/// By path below presets/. Defined by the build.
const std::map<std::string_view, std::string_view>& embedded_presets();

}  // namespace culprit::workloads
