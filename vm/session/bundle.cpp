#include "vm/session/bundle.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>
#include <utility>

#include "vm/host/bounded_text.h"
#include "vm/host/host_state.h"
#include "vm/host/process.h"
#include "vm/qemu/command_line.h"
#include "vm/session/embedded.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

std::string name_of_purpose(Purpose purpose) {
  static const std::map<Purpose, std::string> names{
      {Purpose::Measure, "measure"}, {Purpose::Profile, "measure"}, {Purpose::Count, "measure"},
      {Purpose::Prepare, "prepare"}, {Purpose::Install, "install"}, {Purpose::Shell, "shell"}};
  return names.at(purpose);
}

std::string session_settings(const Session& session, const BundleTarget& target) {
  const auto only_if = [](bool wanted, std::string_view value) {
    return std::string(wanted ? value : "");
  };
  return assignments({
      {"purpose", name_of_purpose(session.purpose)},
      {"warmups", std::to_string(session.workload.warmups)},
      {"precompiled", session.workload.precompiled},
      {"output_limit", std::to_string(output_limit)},
      {"helpers_run_on",
       only_if(target.machine.system().is_like_host, "Linux " + host_architecture())},
      {"disks", std::string(target.machine.system().disk_patterns)},
      {"loopback", only_if(!target.is_rig, target.machine.system().loopback)},
      {"address", only_if(!target.machine.network_card.empty(), guest_address)},
      {"scratch_disk", only_if(target.machine.scratch_disk > 0, "yes")},
      {"files_disk", only_if(target.has_files_disk, "yes")},
      {"lists_modules", only_if(session.purpose == Purpose::Count, "yes")},
      {"is_rig", only_if(target.is_rig, "yes")},
  });
}

std::string session_environment(const Session& session, const BundleTarget& target) {
  std::map<std::string, std::string> env = session.workload.env;
  env["CULPRIT_PRESET"] = target.root / "preset";
  env["CULPRIT_PREPARED"] = target.root / "prepared";
  env["CULPRIT_SCRATCH"] = target.machine.scratch_disk > 0 ? "/scratch" : target.root / "scratch";
  if (session.workload.download) {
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

/// Lines are "NAME COUNT", or "COUNT WORDS" as a BSD's vmstat prints them.
std::map<std::string, double> parse_counters(const std::string& text) {
  constexpr std::size_t most_bytes = 32768;
  static const RE2 name_first(R"(([a-z_]\w{0,60}) (\d{1,19})\b.*)", RE2::Latin1);
  static const RE2 count_first(R"( *(\d{1,19}) ([\w (),/-]{1,60}))", RE2::Latin1);
  // These are levels, and not counts of events.
  static const RE2 level(R"(nr_(?:[^dwt]|dirty|writeback).*|pages? .*|.* pages)", RE2::Latin1);
  std::map<std::string, double> counters;
  std::istringstream lines(text.substr(0, most_bytes));
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    double count = 0;
    if ((RE2::FullMatch(line, name_first, &name, &count) ||
         RE2::FullMatch(line, count_first, &count, &name)) &&
        !RE2::FullMatch(name, level)) {
      counters[name] = count;
    }
  }
  return counters;
}

/// Those that did not grow are left out.
std::map<std::string, double> growth_of_counters(const std::string& before,
                                                 const std::string& after) {
  const auto earlier = parse_counters(before);
  std::map<std::string, double> growth;
  for (const auto& [name, count] : parse_counters(after)) {
    if (earlier.contains(name) && count > earlier.at(name)) {
      growth[name] = count - earlier.at(name);
    }
  }
  return growth;
}

KernelState parse_kernel_state(const std::string& text) {
  constexpr unsigned tainted_by_oops = 1U << 7U;
  KernelState state;
  std::istringstream lines(text.substr(0, 1000));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    std::uint64_t number = 0;
    words >> name;
    if (name == "cpus" && words >> number && number > 0) {
      state.cpus = static_cast<unsigned>(number);
    } else if (name == "clock") {
      words >> state.clock_source;
    } else if (name == "tainted" && words >> number) {
      state.has_oopsed = (number & tainted_by_oops) != 0;
    } else if (name == "text" && words >> std::hex >> number && number > 0) {
      state.text_address = number;
    }
  }
  return state;
}

}  // namespace

FileTree bundle_of(const Session& session, const BundleTarget& target) {
  const fs::path& root = target.root;
  FileTree tree;
  for (const char* folder : {"work", "preset", "prepared", "scratch", "results"}) {
    tree.add_folder(root / folder);
  }
  const auto add_script = [&](const std::string& name) {
    tree.add_text(root / name, guest_sources().at("guest/" + name));
  };
  const auto add_helper = [&](const char* name) {
    if (target.machine.system().is_like_host) {
      tree.add_text(root / name, helper_programs().at(name), true);
    }
  };
  add_script("session.sh");
  add_script("devices.sh");
  tree.add_text(root / "system.sh",
                guest_sources().at(fmt::format("guest/{}", target.machine.system().script)));
  add_helper("timer");
  if (target.is_rig) {
    add_script("rig.sh");
    add_helper("reaper");
  }
  tree.add_text(root / "settings", session_settings(session, target));
  tree.add_text(root / "environment", session_environment(session, target));
  tree.add_text(root / "prepare", session.workload.prepare);
  tree.add_text(root / "setup", session.workload.setup);
  tree.add_text(root / "command", session.workload.command);
  tree.add_text(root / "check", session.workload.check);
  for (const auto& [name, text] : session.workload.preset_files) {
    tree.add_text(root / "preset" / name, text, true);
  }
  if (!session.prepared.empty()) {
    tree.add_from_host(root / (fs::is_directory(session.prepared) ? "prepared" : "prepared.tar"),
                       session.prepared);
  }
  return tree;
}

FileTree tree_of(const std::vector<GuestFile>& files, const fs::path& root) {
  FileTree tree;
  for (const GuestFile& file : files) {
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
      "sh -c 'cd /;for d in {};do dd if=$d count=1|grep -q culprit-session-disk&&dd if=$d bs=64k "
      "count={}|tar xf -&&exec sh {}/session.sh $d;done;echo @culprit\"\":0:no-disk:0@'",
      system_of(os).disk_patterns, (bundle_bytes + 65535) / 65536, guest_root);
}

SessionResult result_from(Members results) {
  SessionResult result{.times = parse_times(results["times"]),
                       .out = std::move(results["out"]),
                       .err = std::move(results["err"]),
                       .notes = std::move(results["notes"]),
                       .prepared = std::move(results["prepared.tar"]),
                       .kernel = parse_kernel_state(results["kernel"]),
                       .counters = growth_of_counters(results["before"], results["after"])};
  result.kernel.module_symbols = std::move(results["modules"]);
  // The machine shortens its output itself, but need not be believed.
  for (std::string* text : {&result.out, &result.err, &result.notes}) {
    text->resize(std::min(text->size(), output_limit + 64));
  }
  std::istringstream words(results["status"].substr(0, 64));
  std::string word;
  int status = 0;
  if (!(words >> word >> status) || !stage_named(word)) {
    result.outcome = Outcome::TransferFailed;
    result.reason =
        "culprit's own part failed: the results did not come back whole. The machine may lack "
        "space, or a working tar and dd";
  } else if (status != 0) {
    fail_stage(result, *stage_named(word), status);
  }
  return result;
}

}  // namespace culprit::vm
