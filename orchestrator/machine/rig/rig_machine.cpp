#include "machine/rig/rig_machine.h"

#include <fmt/format.h>

#include <algorithm>

#include "machine/own_versions.h"
#include "machine/prepare.h"
#include "support/digest.h"
#include "support/shell_facts.h"
#include "vm/host/file_lock.h"
#include "vm/rig/rig.h"
#include "vm/session/bundle.h"

namespace culprit::machine {

Lease RigMachine::lease() const {
  return {.resources = {"rig-" + support::digest_of_bytes(spec().rig.run)}};
}

void RigMachine::check_setup() const { refuse_downloads(settings()); }

void refuse_downloads(const config::Settings& settings) {
  if (std::ranges::any_of(settings.workloads,
                          [](const auto& workload) { return workload.download.has_value(); })) {
    throw vm::SetupError(
        "culprit's download server cannot be reached from a rig; use machine.kind = \"qemu\", or "
        "write a workload that fetches from a server of your own");
  }
}

// The host only gives orders, and how the power is cycled changes no measurement.
model::Facts RigMachine::own_facts() const {
  const vm::RigHooks& hooks = spec().rig;
  model::Facts facts = support::facts_of_variables(
      vm::variables_named_in(fmt::format("{} {} {}", hooks.install, hooks.boot, hooks.run)));
  facts.insert({{"machine", "command"},
                {"install hook", hooks.install},
                {"boot hook", hooks.boot},
                {"run hook", hooks.run},
                own_version::fact("scripts", own_version::scripts)});
  return facts;
}

vm::SessionResult RigMachine::perform(const RunRequest& request, vm::Session session) const {
  // A lease holds on one host only, and the nodes of a cluster share the one rig too.
  const vm::Descriptor turn =
      runs_here() ? vm::Descriptor() : vm::lock_file(request.cache / "rig.lock");
  const vm::Rig rig = rig_for(spec(), request);
  return prepare_and_run(spec(), request, session,
                         [&](const vm::Session& next) { return vm::run_on_rig(rig, next); });
}

vm::Rig rig_for(const config::Machine& machine, const RunRequest& request) {
  // Searches that share a machine, as they may when it is this one, keep out of each other's way.
  const std::string search = support::digest_of_bytes(request.cache.string()).substr(0, 8);
  return {.machine = machine,
          .env = request.build_variables(),
          .root = fmt::format("{}-{}", vm::guest_root, search)};
}

vm::SessionResult prepare_and_run(const config::Machine& machine, const RunRequest& request,
                                  vm::Session& session,
                                  const std::function<vm::SessionResult(const vm::Session&)>& run) {
  const vm::SessionResult prepared =
      prepare(machine, request, session, PreparedOn::Machine,
              [&](const RunRequest& /*own*/, const vm::Session& next) { return run(next); });
  return prepared.completed() ? run(session) : prepared;
}

}  // namespace culprit::machine
