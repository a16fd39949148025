#include "workloads/presets.h"

namespace culprit::workloads {

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const auto& [path, bytes] : embedded_presets()) {
    if (path.ends_with("/preset.toml")) {
      names.emplace_back(path.substr(0, path.find('/')));
    }
  }
  return names;
}

std::map<std::string, std::string> files_of_preset(const std::string& name) {
  const std::string folder = name + "/";
  std::map<std::string, std::string> files;
  for (const auto& [path, bytes] : embedded_presets()) {
    if (path.starts_with(folder)) {
      files.emplace(path.substr(folder.size()), bytes);
    }
  }
  return files;
}

}  // namespace culprit::workloads
