#include "vm/session/bundle.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>
#include <utility>

#include "vm/host/host_state.h"
#include "vm/host/process.h"
#include "vm/qemu/qemu.h"
#include "vm/session/embedded.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

/// Shell patterns for the devices of whole disks.
std::string disk_patterns(Os os) {
  switch (os) {
    case Os::NetBsd:
      return "/dev/r[lws]d[0-3]d /dev/r[lws]d[0-3]c";
    case Os::FreeBsd:
      return "/dev/vtbd? /dev/*da? /dev/ad? /dev/nvd?";
    case Os::Linux:
      break;
  }
  return "/dev/[vsh]d[a-h] /dev/nvme?n?";
}

std::string name_of_purpose(Purpose purpose) {
  static const std::map<Purpose, std::string> names{{Purpose::Measure, "measure"},
                                                    {Purpose::Prepare, "prepare"},
                                                    {Purpose::Install, "install"},
                                                    {Purpose::Shell, "shell"}};
  return names.at(purpose);
}

std::string assignments(const std::map<std::string, std::string>& variables,
                        std::string_view prefix = {}) {
  std::string text;
  for (const auto& [name, value] : variables) {
    text += fmt::format("{}{}={}\n", prefix, shell_quote(name), shell_quote(value));
  }
  return text;
}

std::string session_settings(const Job& job, const Session& session) {
  const auto only_if = [](bool wanted, std::string_view value) {
    return std::string(wanted ? value : "");
  };
  return assignments({
      {"purpose", name_of_purpose(job.purpose)},
      {"warmups", std::to_string(job.warmups)},
      {"output_limit", std::to_string(output_limit)},
      {"timer_runs_on", only_if(session.os == Os::Linux, "Linux " + host_architecture())},
      {"disks", disk_patterns(session.os)},
      {"loopback", only_if(!session.is_rig, session.os == Os::Linux ? "lo" : "lo0")},
      {"address", only_if(session.has_network_card, guest_address)},
      {"scratch_disk", only_if(session.has_scratch_disk, "yes")},
      {"files_disk", only_if(session.has_files_disk, "yes")},
      {"is_rig", only_if(session.is_rig, "yes")},
  });
}

std::string session_environment(const Job& job, const Session& session) {
  std::map<std::string, std::string> env = job.env;
  env["CULPRIT_PRESET"] = session.root / "preset";
  env["CULPRIT_PREPARED"] = session.root / "prepared";
  env["CULPRIT_SCRATCH"] = session.has_scratch_disk ? "/scratch" : session.root / "scratch";
  if (job.download) {
    env["CULPRIT_DOWNLOAD_URL"] = fmt::format("http://{}:80/download", download_address);
  }
  return assignments(env, "export ");
}

/// Reads what `time -p` prints, whatever it says before that.
std::optional<Times> parse_times(const std::string& text) {
  std::map<std::string, double> found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    double seconds = 0;
    if (words >> name >> seconds && std::isfinite(seconds) && seconds >= 0) {
      found[name] = seconds;
    }
  }
  if (!found.contains("real") || !found.contains("user") || !found.contains("sys")) {
    return std::nullopt;
  }
  return Times{found["real"], found["user"], found["sys"]};
}

}  // namespace

FileTree bundle_of(const Job& job, const Session& session) {
  const fs::path& root = session.root;
  FileTree tree;
  for (const char* folder : {"work", "preset", "prepared", "scratch", "results"}) {
    tree.add_folder(root / folder);
  }
  for (const char* script : {"session.sh", "devices.sh"}) {
    tree.add_text(root / script, guest_scripts().at(script));
  }
  if (session.os == Os::Linux) {
    tree.add_text(root / "timer", helper_programs().at("timer"), true);
  }
  tree.add_text(root / "settings", session_settings(job, session));
  tree.add_text(root / "environment", session_environment(job, session));
  tree.add_text(root / "prepare", job.prepare);
  tree.add_text(root / "setup", job.setup);
  tree.add_text(root / "command", job.command);
  tree.add_text(root / "check", job.check);
  for (const auto& [name, text] : job.preset_files) {
    tree.add_text(root / "preset" / name, text, true);
  }
  if (!job.prepared.empty()) {
    tree.add_from_host(root / (fs::is_directory(job.prepared) ? "prepared" : "prepared.tar"),
                       job.prepared);
  }
  return tree;
}

FileTree tree_of(const std::vector<Placement>& files, const fs::path& root) {
  FileTree tree;
  for (const Placement& file : files) {
    tree.add_from_host(root / "work" / file.to, file.from);
  }
  return tree;
}

std::string disk_label(std::string_view role) {
  return fmt::format("{}/is-culprit-{}-disk", guest_root, role);
}

std::string launch_line(Os os, std::uint64_t bundle_bytes) {
  // Under sh, since root's shell may be csh. Through dd, since busybox's tar would read on to the
  // end of the disk. The quotes keep the echo from reading as a marker.
  return fmt::format(
      "sh -c 'cd /;for d in {};do dd if=$d count=1|grep -q culprit-job-disk&&dd if=$d bs=64k "
      "count={}|tar xf -&&exec sh {}/session.sh $d;done;echo @culprit\"\":0:no-disk:0@'",
      disk_patterns(os), (bundle_bytes + 65535) / 65536, guest_root);
}

JobResult result_from(Members results) {
  JobResult result{.times = parse_times(results["times"]),
                   .out = std::move(results["out"]),
                   .err = std::move(results["err"]),
                   .notes = std::move(results["notes"]),
                   .prepared = std::move(results["prepared.tar"])};
  // The machine shortens its output itself, but need not be believed.
  for (std::string* text : {&result.out, &result.err, &result.notes}) {
    text->resize(std::min(text->size(), output_limit + 64));
  }
  std::istringstream words(results["status"].substr(0, 64));
  std::string stage;
  int status = 0;
  if (!(words >> stage >> status)) {
    result.ending = Ending::Failed;
    result.reason = "the results were damaged; the machine may have run out of disk or memory";
  } else if (status != 0) {
    fail_stage(result, stage, status);
  }
  return result;
}

}  // namespace culprit::vm
