#include "machine/prepare.h"

#include <fmt/format.h>

#include "machine/cache_entry.h"
#include "machine/daemons.h"
#include "support/digest.h"
#include "vm/session/bundle.h"

namespace culprit::machine {
namespace {

model::Facts prepare_key(const config::Machine& machine, const RunRequest& request,
                         const vm::Session& session, PreparedOn place) {
  const config::Workload& workload = request.workload;
  model::Facts key{
      {"tools", request.tools},
      {"script", workload.prepare},
      {"preset", support::digest_of_facts(workload.preset_files)},
      {"env", support::digest_of_facts(workload.env)},
      {"files", fingerprint_of(workload.files)},
      {"image", image_fingerprint(machine)},
      {"place", fmt::format("{} {} {} {} {}", place == PreparedOn::Host ? "host" : "machine",
                            static_cast<int>(machine.kind), static_cast<int>(machine.os),
                            machine.arch, machine.rig.run)}};
  if (workload.prepare_for == config::PrepareFor::EachRevision) {
    key["artifact"] = request.artifact_digest;
    key["commit"] = session.workload.env.contains("CULPRIT_COMMIT") ? request.commit : "";
  }
  return key;
}

vm::SessionResult prepare_first(const config::Machine& machine, const RunRequest& request,
                                vm::Session& session, PreparedOn place, const Preparer& run) {
  if (session.workload.prepare.empty()) {
    return {};
  }
  CacheEntry entry(request.cache, "prepared", prepare_key(machine, request, session, place));
  const bool on_host = place == PreparedOn::Host;
  const auto prepared = on_host ? entry.folder() : entry.folder() / "prepared.tar";
  if (!entry.ready()) {
    const vm::TemporaryFolder scratch(session.folders.scratch);
    vm::Session preparing = session;
    preparing.purpose = vm::Purpose::Prepare;
    preparing.followers.clear();
    preparing.followers_run = 0;
    preparing.prepared = on_host ? prepared : "";
    preparing.folders.scratch = scratch.path();
    if (request.workload.prepare_for == config::PrepareFor::Once) {
      // A script that looks for the artifact all the same then names the cure.
      preparing.workload.env["CULPRIT_OUT"] = "/needs-prepare_for=each-revision";
      preparing.workload.env.erase("CULPRIT_COMMIT");
    }
    // Or a server that it starts would be there for the first run only.
    vm::SessionResult result = ending_daemons([&] { return run(request, preparing); });
    if (!result.completed()) {
      return result;
    }
    if (!on_host) {
      vm::write_file(prepared, result.prepared);
    }
    entry.publish();
  }
  session.prepared = prepared;
  return {};
}

}  // namespace

vm::SessionResult prepare(const config::Machine& machine, const RunRequest& request,
                          vm::Session& session, PreparedOn place, const Preparer& run) {
  vm::SessionResult result = prepare_first(machine, request, session, place, run);
  for (std::size_t i = 0; result.completed() && i < session.followers.size(); ++i) {
    RunRequest own = request;
    own.workload = request.followers.at(i);
    vm::Session alone{.workload = session.followers[i].workload, .folders = session.folders};
    result = prepare_first(machine, own, alone, place, run);
    session.followers[i].prepared = alone.prepared;
  }
  return result;
}

std::string fingerprint_of(const std::vector<vm::GuestFile>& files) {
  return vm::tree_of(files).fingerprint();
}

std::string image_fingerprint(const config::Machine& machine) {
  if (!machine.image) {
    return {};
  }
  return fingerprint_of({{*machine.image, "image"}});
}

}  // namespace culprit::machine
