#include "config/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "config/mixed_variant.h"
#include "config/sections.h"
#include "vm/host/files.h"

namespace culprit::config {
namespace {

constexpr std::size_t max_entries = 256;

/// The [[workload]], [[metric]] or [variant.NAME] of a file.
template <typename List>
List bounded(List entries, const Table& root, const std::string& what) {
  if (entries.size() > max_entries) {
    root.refuse(fmt::format("there are more than {} {}. Split the config.", max_entries, what));
  }
  return entries;
}

/// Sets the build, the machine and the workloads on it, with `variant`'s keys laid over the file's.
void read_subject(Table root, Table variant, const std::vector<Workload>& workloads,
                  Settings& settings) {
  Table build = root.section("build");
  Table machine = root.section("machine");
  build.overlay(variant.section("build"));
  variant.section("machine").refuse_any_of(
      {"share_boots"},
      "variants are run side by side, so all or none share boots. Move this to [machine].");
  machine.overlay(variant.section("machine"));
  variant.refuse_unknown_keys();
  settings.build = build.exists() ? std::optional(parse_build(build)) : std::nullopt;
  settings.machine = parse_machine(machine, settings.build);
  if (settings.has_test()) {
    settings.machine.kind = MachineKind::Host;
  }
  if (settings.machine.is_lab() && settings.build && settings.build->system &&
      settings.build->base_config.empty()) {
    const std::string stem = settings.file.parent_path() / settings.machine.lab.hosts.front();
    settings.build->has_machines_config = true;
    settings.build->base_config = stem + ".config";
    if (settings.build->loaded_modules.empty()) {
      settings.build->loaded_modules = stem + ".modules";
    }
  }
  settings.workloads = workloads;
  fit_together(machine, settings.machine, settings.workloads);
}

/// Checks every variant, so that a mistake in one shows before hours are spent on another.
void read_variants(const Table& root, const Entries& variants, Settings& settings) {
  const std::vector<Workload> workloads = settings.workloads;
  read_subject(root, {}, workloads, settings);
  Table chosen;
  for (const auto& [name, variant] : variants) {
    settings.variants.push_back(plain_name(name, variant));
    read_subject(root, Table(variant), workloads, settings);
    if (name == settings.variant) {
      chosen = Table(variant);
    }
  }
  if (is_mixed_variant(settings.variant)) {
    const Document mixed = parse_document(vm::read_file(settings.variant), settings.file);
    read_subject(root, Table(Value(mixed.root, mixed, "")), workloads, settings);
    return;
  }
  if (!settings.variant.empty() && !chosen.exists()) {
    root.refuse(fmt::format("there is no [variant.{}]. {}", settings.variant,
                            suggestion(settings.variant, settings.variants)));
  }
  if (!variants.empty()) {
    read_subject(root, chosen, workloads, settings);
  }
}

Settings settings_in(const Document& document, const std::filesystem::path& file,
                     const std::string& variant) {
  Table root(Value(document.root, document, ""));
  for (const char* section : {"source", "build", "machine", "workload", "metric", "search",
                              "variant", "executor", "cache", "notify", "nightly"}) {
    root.get(section);
  }
  root.refuse_unknown_keys();

  Settings settings{
      .file = document.folder / file.filename(), .text = document.text, .variant = variant};
  settings.storable_text = config_without_secrets(document.text, settings.secrets);
  settings.source = parse_source(root.section("source"));
  double threshold = model::Metric().threshold;
  settings.search = parse_search(root.section("search"), threshold);
  settings.executor = parse_executor(root.section("executor"));
  settings.cache = parse_cache(root.section("cache"));
  settings.notify = parse_notify(root.section("notify"));
  settings.nightly = parse_nightly(root.section("nightly"));
  const auto workloads = bounded(root.list("workload"), root, "workloads");
  const bool has_test = root.section("build").get("test").has_value();
  if (has_test) {
    root.refuse_any_of({"workload", "metric", "machine"},
                       "build.test only passes or fails, on the host. Remove one of the two.");
  } else if (workloads.empty()) {
    root.refuse(R"(there is nothing to run. Add [workload] with preset = "compile" or a command, )"
                "or start from `culprit init`.");
  }
  settings.workloads =
      bounded(parse_workloads(workloads, bounded(root.list("metric"), root, "metrics"), threshold),
              root, "workloads and points of sweeps");
  if (has_test) {
    settings.workloads.push_back({{.command = ":"}, "test"});
  }
  const auto variants = root.get("variant");
  read_variants(root, bounded(variants ? variants->entries() : Entries(), root, "variants"),
                settings);
  if (settings.source.repo.empty() && (settings.build || !settings.source.range.empty())) {
    settings.source.repo = document.folder.string();
  }
  return settings;
}

}  // namespace

Settings load(const std::filesystem::path& file, const std::string& variant) {
  std::string bytes;
  try {
    bytes = vm::read_file(file, max_config_size + 1);
  } catch (const std::system_error& error) {
    refuse_at(file.string(),
              fmt::format("cannot read the config ({}). Write one with `culprit init`, or name "
                          "another with --config.",
                          error.code().message()));
  }
  Document document = parse_document(bytes, file);
  document.check_files = true;
  return settings_in(document, file, variant);
}

std::size_t place_of(const Settings& settings, const std::string& workload) {
  return static_cast<std::size_t>(std::ranges::find(settings.workloads, workload, &Workload::name) -
                                  settings.workloads.begin());
}

vm::Variables variables_of(const Settings& settings, const Workload& workload) {
  vm::Variables variables = workload.env;
  if (settings.build) {
    variables.insert(settings.build->env.begin(), settings.build->env.end());
    variables.insert(settings.build->make_variables.begin(), settings.build->make_variables.end());
  }
  variables.merge(vm::variables_named_in(settings.text));
  return variables;
}

Settings parse(const std::string& text, const std::filesystem::path& file,
               const std::string& variant) {
  return settings_in(parse_document(text, file), file, variant);
}

}  // namespace culprit::config
