#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/build_settings.h"
#include "config/machine_settings.h"
#include "config/secrets.h"
#include "config/source_settings.h"
#include "config/workload_settings.h"

namespace culprit::config {

/// Rarer failures take more runs to find than a search can plan over.
inline constexpr double least_failure_rate = 0.001;

/// [search]. Its threshold is each metric's default, and is found there.
struct Search {
  double confidence = 0.99;
  double resolution = 0.125;
  unsigned jobs = 1;
  std::optional<double> build_cost;
  bool profiles = true;  ///< They are made where they pay.
  std::uint64_t seed = 1;
  std::optional<double> failure_rate;  ///< Look for failures that are as rare as this.
};

enum class ExecutorKind { Local, Slurm };

/// [executor]
struct Executor {
  ExecutorKind kind = ExecutorKind::Local;
  std::filesystem::path shared_dir;
  std::filesystem::path scratch_dir;  ///< On each node; empty for the default.
  std::string partition;
  std::vector<std::string> sbatch_args;
};

/// [cache]
struct Cache {
  std::uint64_t max_size = std::uint64_t{20} << 30U;
};

/// [notify]
struct Notify {
  std::string command;
};

/// [nightly]
struct Nightly {
  unsigned alert_after = 3;  ///< Nights in a row that had work and gave no measurement.
  std::optional<std::filesystem::path> html;
  std::optional<std::filesystem::path> junit;
};

/// A config file, checked. Every path in it is absolute.
struct Settings {
  std::filesystem::path file;
  std::string text;  ///< As read, so that a worker can parse exactly what the controller did.
  std::string storable_text;  ///< The same without its secrets.
  Secrets secrets;
  std::string variant;                ///< The [variant.NAME] laid over it, if any.
  std::vector<std::string> variants;  ///< All that the file names, in its order.
  Source source;
  std::optional<Build> build;  ///< Empty if only ready-made images are compared.
  Machine machine;
  std::vector<Workload> workloads;  ///< At least one.
  Search search;
  Executor executor;
  Cache cache;
  Notify notify;
  Nightly nightly;

  /// If so, commits only pass or fail, and the one workload does nothing.
  bool has_test() const { return build && !build->test.empty(); }
};

/// Both throw model::InputError, naming the file and line, the cause and the fix.
/// Only load() checks that the files named in the config exist.
Settings load(const std::filesystem::path& file, const std::string& variant = {});
Settings parse(const std::string& text, const std::filesystem::path& file,
               const std::string& variant = {});

/// Among `settings.workloads`, or their number if none has that name.
std::size_t place_of(const Settings& settings, const std::string& workload);

/// All that a build and a run of the workload can have got from `env` or by name from the shell.
vm::Variables variables_of(const Settings& settings, const Workload& workload);

}  // namespace culprit::config
