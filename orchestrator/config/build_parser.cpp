#include <boost/algorithm/string/trim.hpp>

#include "config/sections.h"

namespace culprit::config {
namespace {

/// "defconfig" and "GENERIC" are names, unless a file beside the config is called so.
std::string name_or_file(const Value& value) {
  std::string name = value.word();
  const bool looks_like_path = name.find('/') != std::string::npos || name.starts_with('.');
  std::error_code error;
  if (looks_like_path || std::filesystem::is_regular_file(value.path(), error)) {
    return value.existing_path().string();
  }
  return name;
}

/// The keys that [build] and [[build.range]] have in common.
template <typename Recipe>
void read_recipe(Table& table, Recipe& recipe) {
  table.read("command", recipe.command);
  table.read("base_config", recipe.base_config, name_or_file);
  table.read("fragments", recipe.fragments);
  table.read("compiler", recipe.compiler);
  table.read("root", recipe.root, &Value::existing_path);
  table.read("make_variables", recipe.make_variables);
  table.read("env", recipe.env);
  table.read("patches", recipe.patches);
  table.read("cherry_pick", recipe.cherry_pick);
}

void check_recipe(Table& table, std::optional<vm::Os> system) {
  if (system != vm::Os::Linux) {
    table.refuse_any_of({"loaded_modules"}, R"(this needs system = "linux". Remove it.)");
  }
  if (!system) {
    table.refuse_any_of({"base_config", "fragments", "modules", "scope"},
                        "this belongs to a build.system, and a build.command would ignore it. "
                        "Remove it, or do the same in the command.");
    return;
  }
  table.refuse_any_of({"command"}, "a build has either a system or a command. Remove one of them.");
  table.refuse_any_of({"test"},
                      "a test runs in the checkout of a build.command. Use a [workload].");
  table.refuse_any_of({"toolchain"}, "a build.system knows its own tools. Remove this key.");
  table.refuse_any_of(
      {"files"},
      "a build.system reads only its `base_config`, `fragments` and `patches`. Remove this key.");
  if (system == vm::Os::Linux) {
    table.refuse_any_of({"scope"}, R"(only "netbsd" and "freebsd" have a scope. Remove this key.)");
  }
}

BuildRange parse_build_range(Table table, std::optional<vm::Os> system) {
  BuildRange range;
  table.read("commits", range.commits);
  read_recipe(table, range);
  table.refuse_unknown_keys();
  boost::trim(range.commits);
  if (range.commits.empty()) {
    table.refuse(R"(this names no commits. Add a line like commits = "v4.0..v4.19".)");
  }
  check_recipe(table, system);
  return range;
}

template <typename Item>
void append_all(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace

Build parse_build(Table table) {
  Build build;
  Choices<std::optional<vm::Os>> systems;
  for (const vm::System& system : vm::systems()) {
    systems.emplace_back(system.os == vm::Os::Other ? "command" : system.name,
                         system.os == vm::Os::Other ? std::nullopt : std::optional(system.os));
  }
  table.read("system", build.system, systems);
  read_recipe(table, build);
  table.read("test", build.test);
  table.read("incremental", build.incremental);
  table.read("toolchain", build.toolchain);
  table.read("files", build.files);
  table.read("modules", build.modules);
  table.read("loaded_modules", build.loaded_modules, &Value::existing_path);
  table.read("scope", build.scope, {{"kernel", Scope::Kernel}, {"release", Scope::Release}});
  if (const auto jobs = table.get("jobs")) {
    build.jobs = static_cast<unsigned>(jobs->whole_number(1, 4096));
  }
  table.read("timeout", build.timeout, &Value::duration);
  const std::vector<Value> ranges = table.list("range");
  table.refuse_unknown_keys();

  if (!build.system && boost::trim_copy(build.command + build.test).empty()) {
    table.refuse(R"(this does not say how to build. Add system = "linux", or command = "...".)");
  }
  check_recipe(table, build.system);
  for (const Value& range : ranges) {
    build.ranges.push_back(parse_build_range(Table(range), build.system));
  }
  return build;
}

Build with_ranges(const Build& build, std::span<const std::size_t> active) {
  Build result = build;
  result.ranges.clear();
  for (const std::size_t index : active) {
    const BuildRange& range = build.ranges.at(index);
    result.command = range.command.value_or(result.command);
    result.compiler = range.compiler.value_or(result.compiler);
    result.root = range.root ? range.root : result.root;
    result.base_config = range.base_config.value_or(result.base_config);
    append_all(result.patches, range.patches);
    append_all(result.cherry_pick, range.cherry_pick);
    append_all(result.fragments, range.fragments);
    for (const auto& [name, value] : range.make_variables) {
      result.make_variables[name] = value;
    }
    for (const auto& [name, value] : range.env) {
      result.env[name] = value;
    }
  }
  return result;
}

}  // namespace culprit::config
