#include "machine/qemu/qemu_machine.h"

#include "machine/prepare.h"
#include "machine/qemu/guest_parts.h"
#include "support/text.h"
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
  if (!prepared.completed()) {
    return prepared;
  }
  guest.qmp_socket = request.observer.qmp_socket;
  return vm::run_in_guest(guest, session, {request.observer.on_start, request.observer.on_end});
}

}  // namespace culprit::machine
