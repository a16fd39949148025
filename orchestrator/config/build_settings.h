#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "vm/spec/systems.h"

namespace culprit::config {

/// What a BSD recipe builds.
enum class Scope { Kernel, Release };

/// [[build.range]]: settings for some commits only. Lists and maps add to those of [build].
struct BuildRange {
  /// "A..B" is A, B and what lies between: commits that descend from A and do not come after B.
  /// Either end may be left out.
  std::string commits;
  std::vector<std::filesystem::path> patches;
  std::vector<std::string> cherry_pick;
  std::optional<std::string> command;
  std::optional<std::string> compiler;
  std::optional<std::filesystem::path> root;
  std::optional<std::string> base_config;
  std::vector<std::filesystem::path> fragments;
  std::map<std::string, std::string> make_variables;
  std::map<std::string, std::string> env;
};

/// [build]
struct Build {
  std::optional<vm::Os> system;  ///< Whose recipe builds it. Empty if `command` does.
  std::string command;
  bool incremental = false;
  std::string toolchain;  ///< A command whose output identifies the tools that `command` uses.
  std::vector<std::filesystem::path> files;  ///< What `command` reads outside the repository.
  /// A make target or kernel config name, or the absolute path of a file; empty for the default.
  std::string base_config;
  std::vector<std::filesystem::path> fragments;
  bool modules = true;
  Scope scope = Scope::Kernel;
  std::string compiler;
  std::optional<std::filesystem::path> root;  ///< A root file system to build in.
  std::map<std::string, std::string> make_variables;
  std::map<std::string, std::string> env;
  std::vector<std::filesystem::path> patches;
  std::vector<std::string> cherry_pick;
  std::optional<unsigned> jobs;
  std::chrono::milliseconds timeout = std::chrono::hours(24);
  std::vector<BuildRange> ranges;
  /// A script for `git bisect run`, which follows `command` and takes the place of all workloads.
  std::string test;
  std::filesystem::path
      loaded_modules;  ///< What lsmod printed; Linux's other modules are left out.
  bool has_machines_config =
      false;  ///< That file and `base_config` are fetched, where they are missing.

  /// Whether a build goes on from the files that the last one left.
  bool reuses_tree() const { return system.has_value() || incremental; }
};

/// `build` with the ranges of these indexes laid over it, in order, and no ranges left.
Build with_ranges(const Build& build, std::span<const std::size_t> active);

}  // namespace culprit::config
