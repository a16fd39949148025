#pragma once

#include <map>
#include <optional>
#include <string>

#include "config/document.h"
#include "config/table.h"

namespace culprit::config {

/// A built-in preset or a user's folder, with its options filled in.
class Preset {
 public:
  /// `name` is the workload's `preset` key, and `options` its `options` table.
  Preset(const Value& name, Table options);
  Preset(const Preset&) = delete;
  Preset& operator=(const Preset&) = delete;

  const std::string& name() const { return name_; }
  /// By path within its folder, without preset.toml: an edited metric must not start a new series.
  const std::map<std::string, std::string>& files() const { return files_; }
  /// Each option as OPTION_NAME.
  const std::map<std::string, std::string>& env() const { return env_; }
  Table workload() const { return workload_; }
  const std::vector<Value>& metrics() const { return metrics_; }

 private:
  std::string name_;
  std::map<std::string, std::string> files_;
  std::map<std::string, std::string> env_;
  Document document_;  ///< What the two below point into.
  Table workload_;
  std::vector<Value> metrics_;
};

}  // namespace culprit::config
