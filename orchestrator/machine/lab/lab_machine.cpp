#include "machine/lab/lab_machine.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <set>

#include "machine/conditions.h"
#include "machine/host_lock.h"
#include "machine/host_tools.h"
#include "machine/lab/lab_kernel.h"
#include "machine/lab/lab_run.h"
#include "machine/own_versions.h"
#include "machine/perf.h"
#include "machine/rig/rig_machine.h"
#include "model/errors.h"
#include "support/digest.h"
#include "vm/image/archives.h"
#include "vm/session/bundle.h"

namespace culprit::machine {
namespace {

Lease lease_of(const std::string& host) {
  return {.resources = {"machine-" + host.substr(host.find('@') + 1)}};
}

/// What like machines have in common.
model::Facts likeness_in(const LabAnswer& inspection) {
  model::Facts facts;
  for (const char* name :
       {"architecture", "CPU", "CPUs", "microcode", "memory", "system", "method"}) {
    facts[name] = inspection.value(name);
  }
  return facts;
}

}  // namespace

const std::vector<LabAnswer>& LabMachine::inspections() const {
  const std::vector<std::string>& hosts = spec().lab.hosts;
  while (inspections_.size() < hosts.size()) {
    const LabLink link(settings(), hosts[inspections_.size()]);
    inspections_.push_back(link.reach({"inspect", boot_method_of(settings())}));
  }
  return inspections_;
}

void LabMachine::check_setup() const {
  require_program("ssh", "reaches machine.host", "openssh-client");
  if (!runs_here()) {
    throw vm::SetupError("a lab machine is driven from this host. Remove [executor]");
  }
  refuse_downloads(settings());
  for (const config::Workload& workload : settings().workloads) {
    for (const vm::GuestFile& file : workload.files) {
      if (file.to.is_absolute()) {
        throw vm::SetupError(
            fmt::format("culprit writes only into a folder of its own on a lab machine, and not to "
                        "{}. Make that `to` relative",
                        file.to.string()));
      }
    }
  }
  const std::vector<std::string>& hosts = spec().lab.hosts;
  const model::Facts first = likeness_in(inspections().front());
  std::set<std::string> boots;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    for (const auto& [name, value] : likeness_in(inspections()[i])) {
      if (value != first.at(name)) {
        throw vm::SetupError(fmt::format(
            R"({} and {} are not alike: their {} is "{}" and "{}". Search on one, or compare them as variants)",
            hosts[0], hosts[i], name, first.at(name), value));
      }
    }
    if (!boots.insert(inspections()[i].value("boot")).second) {
      throw vm::SetupError(hosts[i] +
                           " is another name of a machine before it in machine.host. Remove it");
    }
  }
  if (settings().build && settings().build->system && first.at("architecture") != spec().arch) {
    throw vm::SetupError(fmt::format(R"({} is no {} machine. Set arch = "{}" under [machine])",
                                     hosts[0], spec().arch, first.at("architecture")));
  }
  if (settings().build && settings().build->has_machines_config) {
    fetch_kernel_config();
  }
}

/// Once, since the list of loaded modules changes from day to day, and builds must not.
void LabMachine::fetch_kernel_config() const {
  const config::Build& build = *settings().build;
  if (std::filesystem::exists(build.base_config) && std::filesystem::exists(build.loaded_modules)) {
    return;
  }
  give_back();
  const LabLink link(settings(), spec().lab.hosts.front());
  if (!std::filesystem::exists(build.loaded_modules)) {
    vm::publish_file(build.loaded_modules, link.require({"modules"}).output.out);
  }
  if (!std::filesystem::exists(build.base_config)) {
    const LabAnswer answer = link.give({"config"});
    if (!answer.ok()) {
      throw vm::SetupError(link.host() +
                           " does not have its kernel's config. Set build.base_config");
    }
    // Debugging information makes builds several times slower, and changes no code.
    std::string config = answer.output.out;
    RE2::GlobalReplace(&config, RE2(R"((?m)^CONFIG_DEBUG_INFO.*\n)", RE2::Latin1), "");
    vm::publish_file(build.base_config, config + "CONFIG_DEBUG_INFO_NONE=y\n");
  }
  spdlog::info("kernels start from {}, with the modules in {}", build.base_config,
               build.loaded_modules.string());
}

void LabMachine::check_artifact(const std::filesystem::path& folder) const {
  try {
    const LabKernel usable(folder);
  } catch (const vm::SetupError& mistake) {
    throw model::InputError(mistake.what());
  }
}

model::Facts LabMachine::identify() const {
  model::Facts facts;
  for (const auto& [name, value] : likeness_in(inspections().front())) {
    facts["machine's " + name] = value;
  }
  std::set<std::string> machines;
  for (const LabAnswer& inspection : inspections()) {
    // systemd asks that the machine's id be kept private.
    machines.insert(
        support::digest_of_bytes(inspection.value("id") + inspection.value("arguments")));
  }
  facts["machines' ids and own kernel arguments"] = fmt::format("{}", fmt::join(machines, " "));
  return facts;
}

model::Facts LabMachine::own_facts() const {
  model::Facts facts = spec().lab.identity;
  facts.insert({{"machine", "ssh"},
                {"kernel arguments", spec().kernel_args},
                own_version::fact("scripts", own_version::scripts)});
  return facts;
}

std::string LabMachine::description() const {
  const model::Facts& identity = spec().lab.identity;
  const std::string hosts = fmt::format("{} over ssh", fmt::join(spec().lab.hosts, ", "));
  const auto fact = [&](const char* name) { return identity.at(std::string("machine's ") + name); };
  return identity.empty()
             ? hosts
             : fmt::format("{}, booted by {}: {} x {}, {}, {}", hosts,
                           fact("method") == "systemd_boot" ? "systemd-boot" : fact("method"),
                           fact("CPUs"), fact("CPU"), fact("memory"), fact("system"));
}

std::vector<std::string> LabMachine::noise_sources() const {
  std::vector<std::string> sources;
  for (std::size_t i = 0; i < inspections_.size(); ++i) {
    const LabAnswer& seen = inspections_[i];
    const vm::HostState state{.governor = seen.value("governor"),
                              .turbo = seen.value("no_turbo") == "0" || seen.value("boost") == "1",
                              .load = std::strtod(seen.value("load").c_str(), nullptr)};
    std::vector<std::string> own = noise_sources_in(
        state, static_cast<unsigned>(std::strtoul(seen.value("CPUs").c_str(), nullptr, 10)));
    if (!seen.value("users").empty()) {
      own.push_back(fmt::format("These users are logged in, and every run reboots the machine: {}.",
                                seen.value("users")));
    }
    for (const std::string& source : own) {
      sources.push_back(fmt::format("On {}: {}", spec().lab.hosts[i], source));
    }
  }
  return sources;
}

Lease LabMachine::lease() const { return lease_of(spec().lab.hosts.front()); }

void LabMachine::give_back() const {
  for (const std::string& host : spec().lab.hosts) {
    const HostLock turn(lease_of(host), log_waiting);
    give_back_lab(settings(), host);
  }
}

void LabMachine::check_profiler() const {
  if (inspections().front().value("perf").empty()) {
    throw model::InputError(fmt::format("profiling needs perf on {}. Install linux-perf there",
                                        spec().lab.hosts.front()));
  }
}

model::RunResult LabMachine::profile(const RunRequest& request, Profile& profile) const {
  const std::string data = R"("$CULPRIT_SCRATCH/.perf")";
  RunRequest recording = request;
  recording.workload.command = under_perf(request.workload.command, data, "fp");
  recording.workload.check = fmt::format("{} >\"$CULPRIT_KEEP/profile\"\n{}",
                                         perf_report_line(data), request.workload.check);
  return run_for(vm::Purpose::Profile, recording, [&](const vm::SessionResult& done) {
    add_perf_report(vm::read_tar(done.kept_files, vm::results_limit)["profile"], profile);
  });
}

vm::SessionResult LabMachine::perform(const RunRequest& request, vm::Session session) const {
  vm::Rig rig = rig_for(spec(), request);
  rig.env["CULPRIT_HOST"] = spec().lab.hosts.front();
  return prepare_and_run(spec(), request, session, [&](const vm::Session& next) {
    return run_in_lab(settings(), rig, request.artifact, next);
  });
}

}  // namespace culprit::machine
