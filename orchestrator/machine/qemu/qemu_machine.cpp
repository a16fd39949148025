#include "machine/qemu/qemu_machine.h"

#include <fmt/format.h>

#include "machine/own_versions.h"
#include "machine/prepare.h"
#include "machine/qemu/call_tree.h"
#include "machine/qemu/guest_parts.h"
#include "machine/qemu/symbols.h"
#include "machine/working_copy.h"
#include "model/errors.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/text.h"
#include "vm/local/host_run.h"
#include "vm/qemu/command_line.h"
#include "vm/qemu/trials.h"

namespace culprit::machine {
namespace {

vm::SessionResult prepare_here_for_guest(const RunRequest& request, vm::Session session) {
  const bool each_revision = request.workload.prepare_for == config::PrepareFor::EachRevision;
  session.folders.work = session.folders.scratch / "work";
  vm::copy_working_files(session.workload.files, session.folders.work);
  std::optional<WorkingCopy> artifact;
  if (each_revision) {
    session.workload.env["CULPRIT_OUT"] = artifact.emplace(request.artifact, request.cache).path();
  }
  vm::SessionResult result = vm::run_on_host(session);
  if (!each_revision && result.outcome == model::Outcome::Workload) {
    // It has seen nothing of the build, so it would fail for every other one too.
    throw vm::SetupError(
        "correct workload.prepare, which runs on the host for a guest without a disk image; " +
        support::printable(result.reason));
  }
  return result;
}

constexpr int slowdown_of_emulation = 30;
constexpr double slowdown_of_plugin = 2;

Symbols symbols_in(const std::filesystem::path& artifact) {
  const auto text_of = [&](const char* name) { return vm::read_if_present(artifact / name); };
  return {text_of("symbols"), text_of("sources")};
}

/// The artifact's, or else those that a Linux kernel listed itself.
Symbols symbols_of(const RunRequest& request, const vm::SessionResult& result) {
  Symbols symbols = symbols_in(request.artifact);
  if (!symbols.empty()) {
    symbols.add_modules(result.kernel.symbols);
    return symbols;
  }
  symbols = {result.kernel.symbols, ""};
  if (symbols.empty() && result.completed()) {
    throw model::InputError(
        "the artifact has no symbols to name functions by, and its kernel lists none. Put "
        "System.map, or the output of `nm -n`, in it as `symbols`: build.command can copy that to "
        "$CULPRIT_OUT/symbols");
  }
  return symbols;
}

/// A workload that failed for want of a program is told where programs come from.
void point_to_packages(const config::Machine& machine, vm::SessionResult& result) {
  constexpr int command_not_found = 127;
  if (result.outcome == model::Outcome::Workload &&
      (result.exit_status == command_not_found ||
       vm::contains_any(result.reason,
                        {": not found", "command not found", "cannot execute", "Error 127"}))) {
    result.reason +=
        machine.root.tree.empty()
            ? "\nIf the guest lacks a program, name its package in `packages` under [machine]"
            : "\nIf the guest lacks a program, add it to machine.root, or use machine.packages";
  }
}

}  // namespace

vm::SessionResult QemuMachine::perform(const RunRequest& request, vm::Session session) const {
  vm::Guest guest = guest_for(settings(), request, session.folders);
  // Either way it is built against the libc that it will run with.
  const PreparedOn place = guest.has_own_userland() ? PreparedOn::Machine : PreparedOn::Host;
  vm::SessionResult prepared = prepare(
      spec(), request, session, place, [&](const RunRequest& own, const vm::Session& preparing) {
        return place == PreparedOn::Machine ? vm::run_in_guest(guest, preparing)
                                            : prepare_here_for_guest(own, preparing);
      });
  if (session.counts_instructions()) {
    session.kernel_start = symbols_in(request.artifact).kernel_start();
  }
  session.lists_all_symbols =
      (session.purpose == vm::Purpose::Count || session.purpose == vm::Purpose::Profile) &&
      symbols_in(request.artifact).empty();
  vm::SessionResult result = prepared.completed() ? vm::run_in_guest(guest, session) : prepared;
  if (guest.disk.empty() && !session.workload.console) {
    point_to_packages(spec(), result);
  }
  return result;
}

bool QemuMachine::can_count() const { return vm::loads_plugin(spec()); }

std::optional<double> QemuMachine::cost_of_profile(const std::filesystem::path& artifact) const {
  if (!std::filesystem::exists(artifact / "symbols") && !holds_a_program(artifact)) {
    return std::nullopt;
  }
  return spec().accel == config::Accel::Kvm ? slowdown_of_emulation : slowdown_of_plugin;
}

std::string QemuMachine::instruction_counter() const {
  if (spec().accel == config::Accel::Kvm) {
    throw model::InputError(
        R"(KVM cannot count instructions. Set accel = "tcg" under [machine], or drop that metric)");
  }
  if (runs_here() && !can_count()) {
    throw model::InputError(fmt::format(
        "{} does not load culprit's plugin, and so cannot count instructions. Name another in "
        "machine.qemu, or drop that metric",
        vm::qemu_program(spec())));
  }
  return fmt::format("plugin {}", own_version::plugin);
}

model::RunResult QemuMachine::count(const RunRequest& request, CallTree& calls) const {
  config::Settings emulated = settings();
  RunRequest counted = request;
  config::Machine& machine = emulated.machine;
  // The nearest that an emulator has to the CPU on which the step was measured.
  machine.cpu_model =
      vm::cpu_model_of(machine).starts_with("host") ? "max" : vm::cpu_model_of(machine);
  machine.accel = config::Accel::Tcg;
  // On that clock the timer ticks at the same instructions in each run, however busy the host is.
  machine.clock = request.workload.download ? config::Clock::Real : config::Clock::Instructions;
  machine.boot_timeout *= slowdown_of_emulation;
  counted.workload.timeout *= slowdown_of_emulation;
  return QemuMachine(emulated).run_for(
      vm::Purpose::Count, counted, [&](const vm::SessionResult& result) {
        ProgramSymbols programs;
        programs.add(request.artifact);
        for (const std::filesystem::path& file : result.host_files) {
          programs.add(file);
        }
        calls = call_tree_of(result, symbols_of(request, result), programs);
      });
}

model::RunResult QemuMachine::profile(const RunRequest& request, Profile& profile) const {
  profile.source = "of the guest's CPUs";
  if (spec().accel == config::Accel::Tcg) {
    profile.caveat =
        "The shares are of the emulator's time, so they need not match the step's size.";
  }
  return run_for(vm::Purpose::Profile, request, [&](const vm::SessionResult& result) {
    symbols_of(request, result).resolve(result.samples, profile, result.kernel.text_address);
  });
}

}  // namespace culprit::machine
