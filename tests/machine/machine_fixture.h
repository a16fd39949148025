#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "machine/machine.h"
#include "vm/host/files.h"

namespace culprit::machine {

/// A request whose folders have spaces and commas in their names, and are too long for a socket.
class MachineFixture : public ::testing::Test {
 protected:
  MachineFixture();

  std::unique_ptr<Machine> tested() const { return machine_for(settings); }
  /// With a new scratch folder each time.
  model::RunResult run();
  std::string log() const;
  /// Writes an executable sh script into the config's folder.
  std::filesystem::path script(const std::string& name, const std::string& text) const;

  vm::TemporaryFolder temporary;
  std::filesystem::path folder = temporary.path() / ("a b,c " + std::string(100, 'x'));
  config::Settings settings;
  RunRequest request;
  config::Machine& machine = settings.machine;
  config::Workload& workload = request.workload;
};

/// The distribution's kernel as an artifact, from tests/fetch-kernel.
std::filesystem::path packaged_kernel();

/// Shell text that starts a daemon, and waits until that holds a lock on `file`. The daemon leaves
/// its parent and its session, and with `wipes_environment` its variables too.
std::string starting_daemon(const std::string& file, bool wipes_environment = true);
bool is_locked(const std::filesystem::path& file);

/// "completed", "panic: REASON", "skipped: REASON", "host fault: REASON" or
/// "host fault, or else boot: REASON".
std::string outcome_of(const model::RunResult& result);

model::Times times_of(const model::RunResult& result);

}  // namespace culprit::machine
