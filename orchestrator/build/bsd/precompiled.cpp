#include "build/bsd/precompiled.h"

#include <fmt/format.h>

#include "model/mapped.h"
#include "vm/host/files.h"
#include "workloads/presets.h"

namespace culprit::build {
namespace {

std::vector<config::Workload> presets_with_c_programs() {
  std::vector<config::Workload> presets;
  for (const std::string& name : workloads::preset_names()) {
    config::Workload preset =
        config::parse(fmt::format("workload.preset = '{}'", name), "/culprit.toml").workloads[0];
    if (!preset.precompiled.empty()) {
      presets.push_back(std::move(preset));
    }
  }
  return presets;
}

}  // namespace

std::vector<std::string> precompiled_folders() {
  return mapped(presets_with_c_programs(), &config::Workload::precompiled);
}

void add_precompiled(StagedRoot& root, const std::string& compiler, const Workspace& workspace,
                     model::BuildResult& notes) {
  const std::filesystem::path folder = workspace.builder().work() / "precompiled";
  for (const config::Workload& preset : presets_with_c_programs()) {
    vm::remove_tree(folder);
    std::filesystem::create_directories(folder / "made");
    for (const auto& [name, text] : preset.preset_files) {
      vm::write_file(folder / name, text);
    }
    vm::Command prepare = vm::strict_shell(preset.prepare);
    prepare.folder = folder;
    // Relative, or the builder's path would get into the programs.
    prepare.env = {
        {"OPTION_COMPILER", compiler}, {"CULPRIT_PRESET", "."}, {"CULPRIT_PREPARED", "made"}};
    try {
      workspace.run("compiling the preset " + preset.name, prepare);
    } catch (const BuildStopped& stopped) {
      if (stopped.failure().outcome == model::Outcome::HostFault) {
        throw;
      }
      notes.warnings.push_back(fmt::format(
          "the preset {} does not compile for this image, which then needs a cc to run it",
          preset.name));
      continue;
    }
    for (const auto& program : std::filesystem::directory_iterator(folder / "made")) {
      root.put(preset.precompiled.substr(1) / program.path().filename(), vm::read_file(program),
               0755);
    }
  }
}

}  // namespace culprit::build
