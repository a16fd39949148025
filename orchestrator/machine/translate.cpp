#include "machine/translate.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/session/bundle.h"

namespace culprit::run {
namespace {

vm::Os os_of(const config::Machine& machine) {
  if (machine.os == config::GuestOs::Linux) {
    return vm::Os::Linux;
  }
  return machine.os == config::GuestOs::NetBsd ? vm::Os::NetBsd : vm::Os::FreeBsd;
}

std::map<std::string, std::string> build_variables(const RunRequest& request) {
  return {{"CULPRIT_COMMIT", request.commit}, {"CULPRIT_OUT", request.artifact}};
}

model::FailureKind failure_kind_of(vm::Ending ending) {
  switch (ending) {
    case vm::Ending::BootFailed:
      return model::FailureKind::Boot;
    case vm::Ending::Panicked:
      return model::FailureKind::Panic;
    case vm::Ending::TimedOut:
      return model::FailureKind::Timeout;
    default:
      return model::FailureKind::Workload;
  }
}

void collect_warnings(const std::string& output, std::vector<std::string>& warnings) {
  constexpr std::string_view prefix = "culprit-warning: ";
  constexpr std::size_t most = 10;
  constexpr std::size_t longest = 500;
  if (output.find(prefix) == std::string::npos) {
    return;
  }
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line) && warnings.size() < most;) {
    if (line.starts_with(prefix)) {
      std::string warning = support::one_line(line.substr(prefix.size(), longest));
      if (std::ranges::count(warnings, warning) == 0) {
        warnings.push_back(std::move(warning));
      }
    }
  }
}

}  // namespace

vm::Hardware hardware_for(const config::Machine& machine) {
  return {.program = machine.qemu.empty() ? "qemu-system-" + machine.arch : machine.qemu,
          .arch = machine.arch,
          .board = machine.qemu_machine,
          .kvm = machine.accel == config::Accel::Kvm,
          .instruction_clock = machine.clock == config::Clock::Instructions,
          .cpus = machine.cpus,
          .memory = machine.memory,
          .cpu_model = machine.cpu_model,
          .disk_model = machine.disk_model,
          .network_card = machine.network_card,
          .extra_arguments = machine.qemu_args,
          .host_cpus = machine.pin};
}

config::Machine equipped_for(config::Machine machine, const config::Workload& workload) {
  if (workload.download && machine.network_card.empty()) {
    machine.network_card = "virtio";
  }
  if (workload.download && machine.scratch_disk == 0) {
    constexpr std::uint64_t spare = std::uint64_t{256} << 20U;
    machine.scratch_disk = workload.download->bytes / 4 * 5 + spare;
  }
  return machine;
}

vm::Job job_for(const RunRequest& request) {
  const config::Workload& workload = request.workload;
  vm::Job job{.prepare = workload.prepare,
              .setup = workload.setup,
              .command = workload.command,
              .check = workload.check,
              .warmups = workload.warmups,
              .timeout = workload.timeout,
              .env = workload.env,
              .preset_files = workload.preset_files,
              .programs = workload.programs};
  for (const config::GuestFile& file : workload.files) {
    job.files.push_back({file.from, file.to});
  }
  if (workload.download) {
    job.download = vm::Download{workload.download->bytes, workload.download->bits_per_second};
  }
  if (workload_sees_commit(request.settings.machine)) {
    job.env.merge(build_variables(request));
  }
  return job;
}

vm::Guest guest_for(const RunRequest& request) {
  const config::Machine machine = equipped_for(request.settings.machine, request.workload);
  const auto part = [&](const char* name) {
    const auto path = request.artifact / name;
    return std::filesystem::exists(path) ? std::filesystem::absolute(path)
                                         : std::filesystem::path();
  };
  vm::Guest guest{.hardware = hardware_for(machine),
                  .os = os_of(machine),
                  .kernel = part("kernel"),
                  .initrd = part("initrd"),
                  .disk = part("disk.img"),
                  .modules = part("modules"),
                  .kernel_arguments = machine.kernel_args,
                  .scratch_bytes = machine.scratch_disk,
                  .scratch_cache = machine.scratch_cache,
                  .user = machine.user,
                  .password = machine.password,
                  .boot_timeout = machine.boot_timeout};
  if (guest.kernel.empty() && guest.disk.empty()) {
    if (!std::filesystem::is_directory(request.artifact)) {
      throw model::HostError(fmt::format("the artifact {} is gone", request.artifact.string()));
    }
    throw model::InputError(
        fmt::format("{} holds neither 'kernel' nor 'disk.img', so QEMU has nothing to boot; have "
                    "the build copy "
                    "one to $CULPRIT_OUT, or set machine.kind = \"host\"",
                    request.artifact.string()));
  }
  if (guest.disk.empty()) {
    guest.disk = machine.image.value_or("");
  }
  if (guest.kernel.empty()) {
    guest.initrd.clear();
  }
  return guest;
}

vm::Rig rig_for(const RunRequest& request) {
  const config::Machine& machine = request.settings.machine;
  // Searches that share a machine, as they may when it is this one, keep out of each other's way.
  const std::string search = support::digest_of_bytes(request.cache.string()).substr(0, 8);
  return {.install = machine.rig.install,
          .boot = machine.rig.boot,
          .verify = machine.rig.verify,
          .run = machine.rig.run,
          .power_cycle = machine.rig.power_cycle,
          .env = build_variables(request),
          .os = os_of(machine),
          .root = fmt::format("{}-{}", vm::guest_root, search),
          .boot_timeout = machine.boot_timeout};
}

model::RunResult run_result_of(vm::JobResult result) {
  model::RunResult run;
  if (result.ending == vm::Ending::Completed) {
    model::Completed completed;
    if (result.times) {
      completed.times = model::Times{result.times->real, result.times->user, result.times->sys};
    }
    run.outcome = completed;
  } else if (result.ending == vm::Ending::HostFault) {
    model::HostFault fault{.reason = result.reason};
    if (result.if_repeated) {
      fault.if_repeated = failure_kind_of(*result.if_repeated);
    }
    run.outcome = fault;
  } else {
    run.outcome = model::Failure{.kind = failure_kind_of(result.ending),
                                 .reason = result.reason,
                                 .skipped = result.ending == vm::Ending::Skipped};
  }
  collect_warnings(result.err, run.warnings);
  collect_warnings(result.notes, run.warnings);
  run.exit_status = result.ending == vm::Ending::Completed ? 0 : result.exit_status;
  run.out_cut = vm::was_cut(result.out);
  run.err_cut = vm::was_cut(result.err);
  if (run.out_cut || run.err_cut) {
    run.warnings.push_back(
        fmt::format("the workload printed more than {}; only the start and the end were kept",
                    support::format_size(vm::output_limit)));
  }
  run.out = std::move(result.out);
  run.err = std::move(result.err);
  return run;
}

}  // namespace culprit::run
