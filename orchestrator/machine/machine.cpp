#include "machine/machine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <optional>
#include <system_error>
#include <utility>

#include "machine/conditions.h"
#include "machine/daemons.h"
#include "machine/host/host_machine.h"
#include "machine/host_tools.h"
#include "machine/lab/lab_machine.h"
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

model::Facts facts_of_stages(const config::Workload& workload) {
  const bool each_revision =
      !workload.prepare.empty() && workload.prepare_for == config::PrepareFor::EachRevision;
  model::Facts facts = without_empty({
      {"prepare", workload.prepare},
      {"prepare for", each_revision ? "each revision" : ""},
      {"setup", workload.setup},
      {"reset", workload.reset},
      {"command", workload.command},
      {"check", workload.check},
      {"warm-ups", workload.warmups > 0 ? std::to_string(workload.warmups) : ""},
      {"repeats", workload.repeats > 1 ? std::to_string(workload.repeats) : ""},
      {"peak memory", workload.counts_memory ? "counted" : ""},
      {"disk space", workload.disk_space > 0 ? std::to_string(workload.disk_space) : ""},
  });
  for (const auto& [name, value] : workload.env) {
    facts[(workload.cpu_shares.contains(name) ? "share of the CPUs " : "variable ") + name] = value;
  }
  for (const auto& [name, text] : workload.preset_files) {
    facts["preset file " + name] = support::digest_of_bytes(text);
  }
  return facts;
}

}  // namespace

bool profiles_by_metric(const config::Workload& workload) {
  return !workload.intervals.empty() ||
         fmt::format("{}{}", workload.command, workload.preset_files).find("CULPRIT_METRIC") !=
             std::string::npos;
}

std::unique_ptr<Machine> machine_for(const config::Settings& settings) {
  switch (settings.machine.kind) {
    case config::MachineKind::Host:
      return std::make_unique<HostMachine>(settings);
    case config::MachineKind::Command:
      return std::make_unique<RigMachine>(settings);
    case config::MachineKind::Ssh:
      return std::make_unique<LabMachine>(settings);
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
  model::Facts facts = facts_of_stages(workload);
  if (spec().share_boots) {
    std::string all;
    for (const config::Workload& other : settings_.workloads) {
      all += support::digest_of_facts(facts_of_stages(other));
    }
    facts[shared_boot_fact] = support::digest_of_bytes(all);
    facts["place in the boot"] = std::to_string(config::place_of(settings_, workload.name) + 1);
  }
  if (!workload.cpu_shares.empty() && spec().is_this_host() && runs_here() && spec().pin.empty()) {
    facts["CPUs"] = std::to_string(vm::usable_cpus());
  }
  for (const vm::GuestFile& file : workload.files) {
    facts["file " + file.to.string()] += support::digest_through_links(file.from);
  }
  if (const auto& console = workload.console) {
    facts["console"] = fmt::format("ready {}\nuntil {}\nfailure {}", console->ready, console->until,
                                   console->failure) +
                       (console->panic.empty() ? "" : "\npanic " + console->panic);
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

std::vector<model::RunResult> Machine::run_all(RunRequest request) const {
  const std::size_t wanted = request.followers_run + 1;
  const auto is_hosts_fault = [](const model::RunResult& result) {
    return result.outcome == model::Outcome::HostFault;
  };
  std::vector<model::RunResult> results;
  std::size_t place = 0;
  model::RunResult last =
      run_for(vm::Purpose::Measure, request, [&](const vm::SessionResult& done) {
        place = done.place;
        std::ranges::transform(done.earlier_workloads, std::back_inserter(results), run_result_of);
      });
  last.seconds /= static_cast<double>(place + 1);
  for (model::RunResult& earlier : results) {
    earlier.seconds = last.seconds;
    earlier.conditions = last.conditions;
  }
  if (!is_hosts_fault(last) && results.size() < place) {
    // They ended well, and their results went down with the machine.
    const vm::TemporaryFolder scratch(request.scratch);
    request.scratch = scratch.path();
    request.log += ".again";
    request.followers_run = place - 1;
    results = run_all(request);
    std::filesystem::remove(request.log);
    last = is_hosts_fault(results.back()) ? results.back() : last;
  }
  if (is_hosts_fault(last)) {
    return {last};
  }
  results.push_back(last);
  if (last.outcome == model::Outcome::Ok) {
    return results;
  }
  if (last.outcome != model::Outcome::Boot) {
    const config::Workload& failed =
        place == 0 ? request.workload : request.followers.at(place - 1);
    last.reason = fmt::format("earlier in the same boot, under {}: {}", failed.name, last.reason);
  }
  results.resize(wanted,
                 {.outcome = last.outcome, .reason = last.reason, .exit_status = last.exit_status});
  return results;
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
                                  .log = request.log},
                      .followers_run = request.followers_run};
  for (const config::Workload& follower : request.followers) {
    session.followers.push_back({follower});
  }
  if (purpose != vm::Purpose::Measure) {
    session.workload.repeats = 1;
  }
  if (!request.profiled_metric.empty()) {
    session.workload.env["CULPRIT_METRIC"] = request.profiled_metric;
    session.profiles_boot = request.workload.intervals.contains(request.profiled_metric);
  }
  model::RunResult result;
  try {
    std::filesystem::remove(request.log);
    // Commands on the host get a copy of the artifact, as a guest gets an overlay of its disk.
    RunRequest own = request;
    std::optional<WorkingCopy> copy;
    if (workload_sees_commit()) {
      own.artifact = copy.emplace(request.artifact, request.cache).path();
      session.workload.env.merge(own.build_variables());
      for (vm::Follower& follower : session.followers) {
        follower.workload.env.merge(own.build_variables());
      }
    }
    vm::SessionResult done = ending_daemons([&] { return perform(own, session); });
    if (inspect) {
      inspect(done);
    }
    result = run_result_of(std::move(done));
  } catch (const vm::SetupError& mistake) {
    refuse(settings_, mistake.what());
  } catch (const std::system_error& trouble) {
    result = {model::Outcome::HostFault, trouble.what()};
  } catch (const model::HostError& trouble) {
    result = {model::Outcome::HostFault, trouble.what()};
  }
  result.conditions.merge(conditions);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace culprit::machine
