#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "control/executor.h"
#include "state/session.h"

namespace culprit::simulation {

/// One build, or one run of a block.
struct Work {
  bool is_run = false;
  model::CommitId commit;
  std::string artifact;  ///< Of a run.
};

/// Stands for `kill -9`: it passes through the controller, which stores nothing more.
struct Killed {};

/// Starts no worker: a script gives each result, which is published as a worker would. If it gives
/// none, the worker has died.
class ScriptedExecutor : public control::Executor {
 public:
  using Script = std::function<std::optional<probe::Result>(const Work&)>;

  ScriptedExecutor(const state::Folders& folders, Script script)
      : artifacts_(folders.artifacts()), script_(std::move(script)) {}

  void start(const probe::Probe& probe, const std::filesystem::path& folder) override;
  bool adopt(const probe::Probe& /*probe*/, const std::filesystem::path& /*folder*/) override {
    return false;
  }
  std::vector<Ended> wait(std::chrono::milliseconds patience) override;
  void stop_all() override { started_.clear(); }

  std::size_t most_at_once() const { return most_at_once_; }

 private:
  std::filesystem::path artifacts_;
  Script script_;
  std::map<db::Id, std::pair<probe::Probe, std::filesystem::path>> started_;
  std::size_t most_at_once_ = 0;
};

/// `contents` stands for the artifact's bytes.
probe::Result built(const std::string& contents);
probe::Result ran(double value);
probe::Result failed(model::Outcome outcome, const std::string& reason = "it failed");

/// A config for scripted work on `repository`. Its metric is "value".
config::Settings settings_for(const std::filesystem::path& repository,
                              const std::filesystem::path& file, const std::string& search = {});

}  // namespace culprit::simulation
