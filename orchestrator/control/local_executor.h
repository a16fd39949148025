#pragma once

#include <map>

#include "control/executor.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::control {

/// Workers on this host, each tethered to the controller by a pipe.
class LocalExecutor : public Executor {
 public:
  ~LocalExecutor() override { end_workers(); }

  void start(const probe::Probe& probe, const std::filesystem::path& folder) override;
  bool adopt(const probe::Probe& probe, const std::filesystem::path& folder) override;
  std::vector<Ended> wait(std::chrono::milliseconds patience) override;
  void stop_all() override { end_workers(); }

 private:
  struct Worker {
    vm::Process process;
    vm::Descriptor tether;
    vm::Descriptor messages;
    std::filesystem::path folder;
  };
  void end_workers() noexcept;

  std::map<db::Id, Worker> workers_;
};

}  // namespace culprit::control
