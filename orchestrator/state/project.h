#pragma once

#include <functional>
#include <map>
#include <string>

#include "build/ranges.h"
#include "config/settings.h"
#include "model/report.h"
#include "state/request.h"
#include "state/source.h"

namespace culprit::state {

/// A config with its variants, and its repository.
class Project {
 public:
  /// Asks nothing of the host.
  static Project to_read(config::Settings settings, Source source);
  /// Each variant's tools are checked, its cherry-picks are full hashes, and its accelerator is
  /// chosen: where the config leaves that open, `accelerator`, or else by a trial boot.
  static Project to_measure(config::Settings settings, Source source, config::Accel accelerator);

  /// As the file has them.
  const config::Settings& settings() const { return settings_; }
  const config::Settings& settings_of(const std::string& variant) const;
  /// Those of the variants that were used. A failure is logged.
  void give_back_machines() const noexcept;
  const history::Repository& repository() const { return source_.repository(); }
  const build::RangeRules& range_rules(const std::string& variant) const;
  /// The commit, with the build settings that apply to it.
  Target target_at(const model::CommitId& commit, const std::string& variant) const;
  model::Setup setup(const std::string& variant) const;

 private:
  using Complete = std::function<void(config::Settings&)>;
  Project(config::Settings settings, Source source, Complete complete);

  config::Settings settings_;
  Source source_;
  Complete complete_;
  mutable std::map<std::string, config::Settings> variants_;
  mutable std::map<std::string, build::RangeRules> range_rules_;
};

/// The workloads of these names, or all for none, in the config's order. A sweep's name stands for
/// all its points. Throws as workload_named() does.
std::vector<std::string> workloads_named(const config::Settings& settings,
                                         const std::vector<std::string>& names);
/// Throws model::InputError, listing the names, if there is no such workload.
const config::Workload& workload_named(const config::Settings& settings, const std::string& name);

}  // namespace culprit::state
