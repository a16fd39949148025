#include "machine/machine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <optional>
#include <system_error>
#include <utility>

#include "machine/conditions.h"
#include "machine/daemons.h"
#include "machine/host/host_machine.h"
#include "machine/host_tools.h"
#include "machine/own_versions.h"
#include "machine/qemu/qemu_machine.h"
#include "machine/rig/rig_machine.h"
#include "machine/run_result.h"
#include "machine/working_copy.h"
#include "model/errors.h"
#include "support/digest.h"
#include "support/shell_facts.h"
#include "vm/host/host_state.h"

namespace culprit::machine {
namespace {

model::Facts without_empty(model::Facts facts) {
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

[[noreturn]] void refuse(const config::Settings& settings, std::string_view mistake) {
  throw model::InputError(fmt::format("{}: {}", settings.file.string(), mistake));
}

}  // namespace

std::unique_ptr<Machine> machine_for(const config::Settings& settings) {
  switch (settings.machine.kind) {
    case config::MachineKind::Host:
      return std::make_unique<HostMachine>(settings);
    case config::MachineKind::Command:
      return std::make_unique<RigMachine>(settings);
    case config::MachineKind::Qemu:
      break;
  }
  return std::make_unique<QemuMachine>(settings);
}

void Machine::check() const {
  try {
    for (const config::Workload& workload : settings_.workloads) {
      for (const vm::GuestFile& file : workload.files) {
        require_path(file.from, "workload.files");
      }
      if (workload.counts_instructions) {
        instruction_counter();
      }
      if ((workload.console || !workload.intervals.empty()) && !has_console()) {
        throw vm::SetupError(
            "a workload's console, its intervals and the metric \"boot\" need kind = \"qemu\" "
            "under "
            "[machine]");
      }
    }
    if (runs_here()) {
      require_cpus(spec().pin);
    }
    check_setup();
  } catch (const vm::SetupError& mistake) {
    refuse(settings_, mistake.what());
  }
}

void Machine::check_shell() const {
  if (!has_console()) {
    refuse(settings_,
           "there is no guest to open a shell in. That needs kind = \"qemu\" under [machine]");
  }
}

void Machine::check_profiler() const {
  refuse(settings_,
         "culprit cannot look into a machine of this kind. Use its own profiler, or explain the "
         "step with kind = \"qemu\"");
}

model::RunResult Machine::profile(const RunRequest& request, Profile& /*profile*/) const {
  check_profiler();
  return run(request);
}

model::RunResult Machine::count(const RunRequest& /*request*/, CallTree& /*calls*/) const {
  refuse(settings_, "only a QEMU guest's instructions can be counted by function");
}

std::string Machine::instruction_counter() const {
  refuse(settings_,
         "culprit cannot count instructions on a machine of this kind. Run `perf stat` in the "
         "workload's command, and give the metric a regex");
}

model::Facts Machine::facts() const { return without_empty(own_facts()); }

model::Facts Machine::workload_facts(const config::Workload& workload) const {
  const bool each_revision =
      !workload.prepare.empty() && workload.prepare_for == config::PrepareFor::EachRevision;
  model::Facts facts = without_empty({
      {"prepare", workload.prepare},
      {"prepare for", each_revision ? "each revision" : ""},
      {"setup", workload.setup},
      {"command", workload.command},
      {"check", workload.check},
      {"warm-ups", workload.warmups > 0 ? std::to_string(workload.warmups) : ""},
  });
  for (const auto& [name, value] : workload.env) {
    facts["variable " + name] = value;
  }
  for (const auto& [name, text] : workload.preset_files) {
    facts["preset file " + name] = support::digest_of_bytes(text);
  }
  for (const vm::GuestFile& file : workload.files) {
    facts["file " + file.to.string()] += support::digest_through_links(file.from);
  }
  if (const auto& console = workload.console) {
    facts["console"] = fmt::format("ready {}\nuntil {}\nfailure {}", console->ready, console->until,
                                   console->failure);
  }
  for (const auto& [name, interval] : workload.intervals) {
    facts["interval " + name] = fmt::format("from {}\nto {}", interval.from, interval.to);
  }
  if (may_use_host_programs()) {
    for (const std::filesystem::path program : workload.programs) {
      facts["program " + program.filename().string()] =
          runs_here() ? digest_of_program(program) : "the node's";
    }
  }
  if (!runs_here() && measures_scratch(workload)) {
    facts["scratch folder"] = "on the node";
  }
  if (workload.counts_instructions) {
    facts["instructions counted by"] = instruction_counter();
  }
  if (workload.download) {
    facts["download"] = fmt::format("{} bytes at {} bit/s", workload.download->bytes,
                                    workload.download->bits_per_second);
    facts.merge(
        without_empty({own_version::fact("download server", own_version::download_server)}));
  }
  facts.merge(facts_of_shell(workload));
  return facts;
}

model::Facts Machine::facts_of_shell(const config::Workload& workload) const {
  const bool prepares = !workload.prepare.empty() && may_use_host_programs();
  const std::string scripts = runs_scripts_on_host() ? workload.scripts_of_a_run() : "";
  vm::Variables variables = vm::variables_named_in(
      prepares ? fmt::format("{} {} {}", scripts, workload.prepare, vm::compiler_variables)
               : scripts);
  std::erase_if(variables, [&](const auto& each) { return workload.env.contains(each.first); });
  model::Facts facts = support::facts_of_variables(variables);
  if (runs_here()) {
    facts.merge(support::facts_of_programs(scripts, support::Programs::OutsideSystem));
  }
  if (runs_scripts_on_host()) {
    facts.merge(support::facts_of_started_files(workload.prepare + '\n' + scripts,
                                                settings_.file.parent_path(), workload.env));
  }
  if (runs_here() && prepares) {  // A Makefile may call the compilers.
    facts.merge(support::facts_of_programs(workload.prepare + " cc c++", support::Programs::All));
  }
  return facts;
}

model::Facts Machine::host_facts() const {
  model::Facts facts{{"pinned to", fmt::to_string(fmt::join(spec().pin, ","))}};
  const std::string& partition = settings_.executor.partition;
  if (runs_here()) {
    // Not its name, which a container changes at every start.
    facts["host CPU"] = vm::host_cpu_model();
  } else {
    facts["cluster"] = partition.empty() ? "Slurm" : "Slurm, partition " + partition;
  }
  return facts;
}

Lease Machine::host_lease() const {
  Lease lease{.whole_host = spec().pin.empty() && spec().clock == config::Clock::Real};
  for (const unsigned cpu : spec().pin) {
    lease.resources.push_back(fmt::format("cpu{}", cpu));
  }
  return lease;
}

std::string Machine::pin_description() const {
  return spec().pin.empty() ? ""
                            : fmt::format(", pinned to host CPU {}", fmt::join(spec().pin, ","));
}

model::RunResult Machine::run(const RunRequest& request) const {
  return run_for(vm::Purpose::Measure, request);
}

model::RunResult Machine::shell(const RunRequest& request) const {
  check_shell();
  return run_for(vm::Purpose::Shell, request);
}

model::RunResult Machine::run_for(
    vm::Purpose purpose, const RunRequest& request,
    const std::function<void(const vm::SessionResult&)>& inspect) const {
  const auto start = std::chrono::steady_clock::now();
  model::Facts conditions = host_conditions();
  vm::Session session{.purpose = purpose,
                      .workload = request.workload,
                      .folders = {.work = settings_.file.parent_path(),
                                  .scratch = std::filesystem::absolute(request.scratch),
                                  .log = request.log}};
  model::RunResult result;
  try {
    std::filesystem::remove(request.log);
    // Commands on the host get a copy of the artifact, as a guest gets an overlay of its disk.
    RunRequest own = request;
    std::optional<WorkingCopy> copy;
    if (workload_sees_commit()) {
      own.artifact = copy.emplace(request.artifact, request.cache).path();
      session.workload.env.merge(own.build_variables());
    }
    vm::SessionResult done = ending_daemons([&] { return perform(own, session); });
    if (inspect) {
      inspect(done);
    }
    result = run_result_of(std::move(done));
  } catch (const vm::SetupError& mistake) {
    refuse(settings_, mistake.what());
  } catch (const std::system_error& trouble) {
    result.outcome = model::HostFault{.reason = trouble.what()};
  } catch (const model::HostError& trouble) {
    result.outcome = model::HostFault{.reason = trouble.what()};
  }
  result.conditions.merge(conditions);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace culprit::machine
