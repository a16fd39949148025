#include "machine/qemu/qemu_machine.h"

#include <fmt/format.h>

#include "machine/prepare.h"
#include "machine/qemu/guest_parts.h"
#include "machine/qemu/symbols.h"
#include "model/errors.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/local/host_run.h"

namespace culprit::machine {
namespace {

vm::SessionResult prepare_here_for_guest(const RunRequest& request, vm::Session session) {
  const bool each_revision = request.workload.prepare_for == config::PrepareFor::EachRevision;
  session.folders.work = session.folders.scratch / "work";
  vm::copy_working_files(session.workload.files, session.folders.work);
  if (each_revision) {
    session.workload.env["CULPRIT_OUT"] = std::filesystem::absolute(request.artifact);
  }
  vm::SessionResult result = vm::run_on_host(session);
  if (!each_revision && result.outcome == vm::Outcome::Failed) {
    // It has seen nothing of the build, so it would fail for every other one too.
    throw vm::SetupError(
        "correct workload.prepare, which runs on the host for a guest without a disk image; " +
        support::printable(result.reason));
  }
  return result;
}

Symbols symbols_of(const RunRequest& request) {
  const auto text_of = [&](const char* name) {
    const std::filesystem::path file = request.artifact / name;
    return std::filesystem::exists(file) ? vm::read_file(file) : "";
  };
  Symbols symbols(text_of("symbols"), text_of("sources"));
  if (symbols.empty()) {
    throw model::InputError(
        fmt::format("the build of {:.12} has no symbols to name functions by. Have build.command "
                    "copy System.map, or the output of `nm -n`, to $CULPRIT_OUT/symbols",
                    request.commit));
  }
  return symbols;
}

}  // namespace

vm::SessionResult QemuMachine::perform(const RunRequest& request, vm::Session session) const {
  vm::Guest guest = guest_for(spec(), request, session.folders);
  // Either way it is built against the libc that it will run with.
  const PreparedOn place = guest.has_own_userland() ? PreparedOn::Machine : PreparedOn::Host;
  vm::SessionResult prepared =
      prepare(spec(), request, session, place, [&](const vm::Session& preparing) {
        return place == PreparedOn::Machine ? vm::run_in_guest(guest, preparing)
                                            : prepare_here_for_guest(request, preparing);
      });
  return prepared.completed() ? vm::run_in_guest(guest, session) : prepared;
}

model::RunResult QemuMachine::profile(const RunRequest& request, Profile& profile) const {
  const Symbols symbols = symbols_of(request);
  profile.source = "of the guest's CPUs";
  if (spec().accel == config::Accel::Tcg) {
    profile.caveat =
        "The shares are of the emulator's time, so they need not match the step's size.";
  }
  return run_for(vm::Purpose::Profile, request, [&](const vm::SessionResult& result) {
    symbols.resolve(result.samples, profile, result.kernel.text_address);
  });
}

}  // namespace culprit::machine
