#include <fmt/format.h>

#include <chrono>
#include <functional>
#include <system_error>
#include <utility>

#include "machine/cache_entry.h"
#include "machine/conditions.h"
#include "machine/machine.h"
#include "machine/translate.h"
#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/file_lock.h"
#include "vm/local/host.h"
#include "vm/session/bundle.h"

namespace culprit::run {
namespace {

namespace fs = std::filesystem;

/// One run, with whatever it first has to put in the cache.
class MachineRun {
 public:
  MachineRun(const RunRequest& request, const RunObserver& observer, vm::Purpose purpose)
      : request_(request),
        machine_(request.settings.machine),
        observer_(observer),
        job_(job_for(request)),
        cache_(fs::absolute(request.cache)),
        site_{.folder = request.settings.file.parent_path(),
              .scratch = fs::absolute(request.scratch),
              .log = request.log} {
    job_.purpose = purpose;
  }

  vm::JobResult perform() {
    fs::remove(site_.log);
    switch (machine_.kind) {
      case config::MachineKind::Host:
        return on_host();
      case config::MachineKind::Command:
        return on_rig();
      case config::MachineKind::Qemu:
        break;
    }
    return in_guest();
  }

 private:
  using Runner = std::function<vm::JobResult(const vm::Job&, const vm::Site&)>;

  static bool passed(const vm::JobResult& result) { return result.ending == vm::Ending::Completed; }

  vm::JobResult on_host() {
    const vm::JobResult prepared = prepare_on_host();
    return passed(prepared) ? vm::run_on_host(job_, site_, machine_.pin) : prepared;
  }

  vm::JobResult on_rig() {
    // There is one machine, however many workers there are.
    const vm::Descriptor lock = vm::lock_file(cache_ / "rig.lock");
    const vm::Rig rig = rig_for(request_);
    const Runner run = [&](const vm::Job& job, const vm::Site& site) {
      return vm::run_on_rig(rig, job, site);
    };
    const vm::JobResult prepared = prepare_on_machine(run);
    return passed(prepared) ? run(job_, site_) : prepared;
  }

  vm::JobResult in_guest() {
    vm::Guest guest = guest_for(request_);
    if (vm::JobResult installed = settle_bsd_kernel(guest); !passed(installed)) {
      return installed;
    }
    if (guest.takes_files_by_disk() && !job_.files.empty()) {
      guest.packed_files = packed_files();
    }
    const Runner run = [&](const vm::Job& job, const vm::Site& site) {
      return vm::run_in_guest(guest, job, site);
    };
    // Either way it is built against the libc that it will run with.
    vm::JobResult prepared = guest.has_own_userland() ? prepare_on_machine(run) : prepare_on_host();
    if (!passed(prepared)) {
      return prepared;
    }
    guest.qmp_socket = observer_.qmp_socket;
    return vm::run_in_guest(guest, job_, site_, {observer_.on_start, observer_.on_end});
  }

  /// For a job that comes before the measured one, and must leave its scratch folder empty.
  vm::Site site_in(const vm::TemporaryFolder& scratch) const {
    return {.folder = site_.folder, .scratch = scratch.path(), .log = site_.log};
  }

  std::string files_fingerprint() const { return vm::tree_of(job_.files).fingerprint(); }

  fs::path packed_files() const {
    CacheEntry entry(cache_, "files", {{"files", files_fingerprint()}});
    if (!entry.ready()) {
      vm::pack_files(job_.files, entry.folder() / "files.tar");
      entry.publish();
    }
    return entry.folder() / "files.tar";
  }

  std::string image_fingerprint() const {
    return machine_.image ? vm::tree_of({{*machine_.image, "image"}}).fingerprint() : "";
  }

  model::Facts prepare_key(const std::string& place) const {
    const config::Workload& workload = request_.workload;
    model::Facts key{
        {"script", workload.prepare},
        {"preset", support::digest_of_facts(workload.preset_files)},
        {"env", support::digest_of_facts(workload.env)},
        {"files", files_fingerprint()},
        {"image", image_fingerprint()},
        {"place", fmt::format("{} {} {} {} {}", place, static_cast<int>(machine_.kind),
                              static_cast<int>(machine_.os), machine_.arch, machine_.rig.run)}};
    if (workload.prepare_for == config::PrepareFor::EachRevision) {
      key["artifact"] = request_.artifact_digest;
      key["commit"] = workload_sees_commit(machine_) ? request_.commit : "";
    }
    return key;
  }

  vm::Job prepare_job() const {
    vm::Job job = job_;
    job.purpose = vm::Purpose::Prepare;
    return job;
  }

  vm::JobResult prepare_on_host() {
    if (job_.prepare.empty()) {
      return {};
    }
    CacheEntry entry(cache_, "prepared", prepare_key("host"));
    job_.prepared = entry.folder();
    if (entry.ready()) {
      return {};
    }
    const vm::TemporaryFolder scratch(site_.scratch);
    vm::Site site = site_in(scratch);
    vm::Job job = prepare_job();
    const bool each_revision = request_.workload.prepare_for == config::PrepareFor::EachRevision;
    const bool for_guest = machine_.kind == config::MachineKind::Qemu;
    if (for_guest) {
      site.folder = scratch.path() / "work";
      vm::copy_working_files(job.files, site.folder);
      if (each_revision) {
        job.env["CULPRIT_OUT"] = fs::absolute(request_.artifact);
      }
    }
    vm::JobResult result = vm::run_on_host(job, site);
    if (for_guest && !each_revision && result.ending == vm::Ending::Failed) {
      // It has seen nothing of the build, so it would fail for every other one too.
      throw vm::SetupError(
          "correct workload.prepare, which runs on the host for a guest without a disk image; " +
          support::printable(result.reason));
    }
    if (passed(result)) {
      entry.publish();
    }
    return result;
  }

  /// In a boot of its own, so that the first measured run is like every other.
  vm::JobResult prepare_on_machine(const Runner& run) {
    if (job_.prepare.empty()) {
      return {};
    }
    CacheEntry entry(cache_, "prepared", prepare_key("machine"));
    // It stays an archive: nothing that a guest made is unpacked on the host.
    const fs::path archive = entry.folder() / "prepared.tar";
    if (!entry.ready()) {
      const vm::TemporaryFolder scratch(site_.scratch);
      vm::JobResult result = run(prepare_job(), site_in(scratch));
      if (!passed(result)) {
        return result;
      }
      vm::write_file(archive, result.prepared);
      entry.publish();
    }
    job_.prepared = archive;
    return {};
  }

  /// QEMU can load only BSD kernels that were made for microvm. Others need the loader on their
  /// disk, so a lone kernel is first installed in an overlay of the fixed image, by the image
  /// itself.
  vm::JobResult settle_bsd_kernel(vm::Guest& guest) const {
    if (guest.os == vm::Os::Linux || guest.kernel.empty() || guest.disk.empty() ||
        guest.hardware.board.starts_with("microvm")) {
      return {};
    }
    const fs::path kernel = std::exchange(guest.kernel, {});
    if (guest.disk != machine_.image) {
      return {};
    }
    CacheEntry entry(cache_, "installed",
                     {{"artifact", request_.artifact_digest},
                      {"path", guest.disk},
                      {"image", image_fingerprint()}});
    const fs::path image = std::exchange(guest.disk, entry.folder() / "disk.qcow2");
    if (entry.ready()) {
      return {};
    }
    const vm::TemporaryFolder scratch(site_.scratch);
    vm::make_overlay(image, guest.disk);
    const vm::Job job{.purpose = vm::Purpose::Install,
                      .command = guest.os == vm::Os::NetBsd ? "cp kernel /netbsd"
                                                            : "cp kernel /boot/kernel/kernel",
                      .timeout = machine_.boot_timeout};
    vm::Guest installer = guest;
    installer.packed_files = scratch.path() / "kernel.tar";
    vm::pack_files({{kernel, "kernel"}}, installer.packed_files);
    vm::JobResult result = vm::run_in_guest(installer, job, site_in(scratch));
    if (!passed(result)) {
      // The new kernel has not run yet, so it cannot be at fault.
      return {.ending = vm::Ending::HostFault,
              .reason = "cannot install the kernel in machine.image: " + result.reason};
    }
    entry.publish();
    return result;
  }

  const RunRequest& request_;
  const config::Machine& machine_;
  const RunObserver& observer_;
  vm::Job job_;
  fs::path cache_;
  vm::Site site_;
};

model::RunResult run_for(vm::Purpose purpose, const RunRequest& request,
                         const RunObserver& observer) {
  const auto start = std::chrono::steady_clock::now();
  model::Facts conditions = host_conditions();
  model::RunResult result;
  try {
    result = run_result_of(MachineRun(request, observer, purpose).perform());
  } catch (const vm::SetupError& mistake) {
    throw model::InputError(fmt::format("{}: {}", request.settings.file.string(), mistake.what()));
  } catch (const std::system_error& trouble) {
    result.outcome = model::HostFault{.reason = trouble.what()};
  } catch (const model::HostError& trouble) {
    result.outcome = model::HostFault{.reason = trouble.what()};
  }
  result.conditions = std::move(conditions);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace

model::RunResult run_once(const RunRequest& request, const RunObserver& observer) {
  return run_for(vm::Purpose::Measure, request, observer);
}

model::RunResult boot_on_terminal(const RunRequest& request) {
  if (request.settings.machine.kind != config::MachineKind::Qemu) {
    throw model::InputError(fmt::format("{}: only machine.kind = \"qemu\" has a console to open",
                                        request.settings.file.string()));
  }
  return run_for(vm::Purpose::Shell, request, {});
}

}  // namespace culprit::run
