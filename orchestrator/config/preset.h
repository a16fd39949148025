#pragma once

#include <map>
#include <optional>
#include <string>

#include "config/document.h"
#include "config/sweep.h"
#include "config/table.h"

namespace culprit::config {

/// A built-in preset or a user's folder, with its options filled in.
class Preset {
 public:
  /// `name` is the workload's `preset` key, and `options` its `options` table. Takes those values
  /// out of `point` that are for its options.
  Preset(const Value& name, Table options, Point& point);
  Preset(const Preset&) = delete;
  Preset& operator=(const Preset&) = delete;

  const std::string& name() const { return name_; }
  /// By path within its folder, without preset.toml: an edited metric must not start a new series.
  const std::map<std::string, std::string>& files() const { return files_; }
  /// Each option as OPTION_NAME.
  const std::map<std::string, std::string>& env() const { return env_; }
  const std::map<std::string, unsigned>& cpu_shares() const { return cpu_shares_; }
  Table workload() const { return workload_; }
  /// Without those that are for other options.
  const std::vector<Table>& metrics() const { return metrics_; }

 private:
  std::string name_;
  std::map<std::string, std::string> files_;
  std::map<std::string, std::string> env_;
  std::map<std::string, unsigned> cpu_shares_;
  Document document_;  ///< What the two below point into.
  Table workload_;
  std::vector<Table> metrics_;
};

}  // namespace culprit::config
