#include "machine_fixture.h"

#include <fmt/format.h>

#include <stdexcept>

#include "vm/host/process.h"

namespace culprit::machine {

MachineFixture::MachineFixture() {
  settings.file = folder / "culprit.toml";
  request.commit = "0123456789abcdef0123456789abcdef01234567";
  request.artifact = folder / "artifact";
  request.artifact_digest = "first";
  request.cache = folder / "cache";
  request.log = folder / "console.log";
  std::filesystem::create_directories(request.artifact);
  machine.accel = config::Accel::Tcg;
  machine.memory = std::uint64_t{256} << 20U;
  workload.command = "true";
  machine.boot_timeout = std::chrono::minutes(3);
  workload.timeout = std::chrono::minutes(3);
}

model::RunResult MachineFixture::run() {
  const vm::TemporaryFolder scratch(folder);
  request.scratch = scratch.path();
  return tested()->run(request);
}

std::string MachineFixture::log() const { return vm::read_file(request.log); }

std::filesystem::path MachineFixture::script(const std::string& name,
                                             const std::string& text) const {
  vm::write_file(folder / name, "#!/bin/sh\n" + text + "\n", 0755);
  return folder / name;
}

std::filesystem::path packaged_kernel() {
  const vm::Output fetched = vm::run({.arguments = {FETCH_KERNEL}});
  if (!fetched.exit.ok()) {
    throw std::runtime_error("tests/fetch-kernel failed: " + fetched.err);
  }
  return fetched.out.substr(0, fetched.out.size() - 1);
}

std::string starting_daemon(const std::string& file, bool wipes_environment) {
  return fmt::format(R"(({0} setsid flock "{1}" sleep 600 </dev/null >/dev/null 2>&1 &)
                        while flock -n "{1}" true; do sleep 0.01; done)",
                     wipes_environment ? "env -i" : "", file);
}

bool is_locked(const std::filesystem::path& file) {
  return !vm::run({.arguments = {"flock", "-n", file, "true"}}).exit.ok();
}

std::string outcome_of(const model::RunResult& result) {
  if (result.outcome == model::Outcome::HostFault) {
    return result.if_repeated ? fmt::format("host fault, or else {}: {}",
                                            name_of(*result.if_repeated), result.reason)
                              : "host fault: " + result.reason;
  }
  return result.outcome == model::Outcome::Ok
             ? "completed"
             : fmt::format("{}: {}", name_of(result.outcome), result.reason);
}

model::Times times_of(const model::RunResult& result) { return result.times.value(); }

}  // namespace culprit::machine
