#include "state/project.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "build/build.h"
#include "machine/machine.h"
#include "model/errors.h"
#include "state/by_hand.h"
#include "support/text.h"

namespace culprit::state {

Project::Project(config::Settings settings, Source source, Complete complete)
    : settings_(std::move(settings)), source_(std::move(source)), complete_(std::move(complete)) {}

Project Project::to_read(config::Settings settings, Source source) {
  return {std::move(settings), std::move(source), [](config::Settings& /*variant*/) {}};
}

Project Project::to_measure(config::Settings settings, Source source, config::Accel accelerator) {
  const auto complete = [source, accelerator](config::Settings& variant) {
    const auto machine = machine::machine_for(variant);
    machine->check();  // First, as it may fetch the kernel's config.
    variant.machine.lab.identity = machine->identify();
    if (variant.build) {
      build::check_tools(variant);
      variant.build = build::with_pinned_picks(source.repository(), *variant.build);
    }
    if (variant.machine.accel == config::Accel::Auto) {
      variant.machine.accel =
          accelerator == config::Accel::Auto ? machine->choose_accelerator() : accelerator;
    }
  };
  return {std::move(settings), std::move(source), complete};
}

const config::Settings& Project::settings_of(const std::string& variant) const {
  if (const auto known = variants_.find(variant); known != variants_.end()) {
    return known->second;
  }
  config::Settings settings = variant == settings_.variant
                                  ? settings_
                                  : config::parse(settings_.text, settings_.file, variant);
  complete_(settings);
  return variants_.emplace(variant, std::move(settings)).first->second;
}

void Project::give_back_machines() const noexcept {
  std::set<std::vector<std::string>> done;
  for (const auto& [name, variant] : variants_) {
    try {
      if (done.insert(variant.machine.lab.hosts).second) {
        machine::machine_for(variant)->give_back();
      }
    } catch (const std::exception& trouble) {
      spdlog::warn("the machine could not be given back; `culprit gc` tries again. {}",
                   trouble.what());
    }
  }
}

const build::RangeRules& Project::range_rules(const std::string& variant) const {
  const config::Settings& settings = settings_of(variant);
  if (!settings.build) {
    throw model::InputError(
        fmt::format("{} does not say how to build a commit. Add a [build] section with `system` "
                    "or `command`",
                    settings.file.string()));
  }
  return range_rules_.try_emplace(variant, repository(), settings).first->second;
}

Target Project::target_at(const model::CommitId& commit, const std::string& variant) const {
  return {.commit = commit, .variant = variant, .ranges = range_rules(variant).active_at(commit)};
}

model::Setup Project::setup(const std::string& variant) const {
  const config::Settings& settings = settings_of(variant);
  std::vector<std::string> workloads;
  workloads.reserve(settings.workloads.size());
  for (const config::Workload& workload : settings.workloads) {
    const bool plain =
        settings.workloads.size() == 1 && workload.preset.empty() && !workload.command.empty();
    workloads.push_back(plain ? support::one_line(workload.command) : workload.name);
  }
  model::Setup setup{.system = settings.build && settings.build->system
                                   ? std::string(settings.machine.system().name)
                                   : "command",
                     .machine = machine::machine_for(settings)->description(),
                     .workload = fmt::to_string(fmt::join(workloads, ", ")),
                     .instruction_clock = settings.machine.clock == config::Clock::Instructions,
                     .commit_url = settings.source.commit_url,
                     .variant = variant,
                     .by_hand = steps_by_hand(settings)};
  if (settings.has_test()) {
    setup.system = "test";
    setup.workload = support::one_line(settings.build->test.substr(
        settings.build->test.rfind('\n', settings.build->test.size() - 2) + 1));
  }
  if (settings.build) {
    setup.build = build::recipe_summary(settings, *settings.build);
    setup.commit_url = setup.commit_url.empty() ? repository().commit_url() : setup.commit_url;
  }
  setup.workload = settings.secrets.hidden_in(setup.workload);
  setup.commit_url = config::Secrets().hidden_in(setup.commit_url);
  for (auto& [topic, words] : setup.build) {
    words = settings.secrets.hidden_in(words);
  }
  return setup;
}

std::vector<std::string> workloads_named(const config::Settings& settings,
                                         const std::vector<std::string>& names) {
  std::vector<std::string> chosen;
  std::set<std::string> unknown(names.begin(), names.end());
  for (const config::Workload& workload : settings.workloads) {
    const std::array own{workload.name, model::without_point(workload.name)};
    if (names.empty() || std::ranges::find_first_of(names, own) != names.end()) {
      chosen.push_back(workload.name);
      unknown.erase(own[0]);
      unknown.erase(own[1]);
    }
  }
  for (const std::string& name : unknown) {
    workload_named(settings, name);
  }
  return chosen;
}

const config::Workload& workload_named(const config::Settings& settings, const std::string& name) {
  std::vector<std::string> names;
  for (const config::Workload& workload : settings.workloads) {
    if (workload.name == name) {
      return workload;
    }
    names.push_back(workload.name);
  }
  throw model::InputError(fmt::format("{} has no workload named \"{}\". Choose from: {}",
                                      settings.file.string(), name, fmt::join(names, ", ")));
}

}  // namespace culprit::state
