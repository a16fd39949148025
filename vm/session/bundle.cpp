#include "vm/session/bundle.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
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
      {"followers", std::to_string(session.followers_run)},
      {"system_root", only_if(target.has_root, "/mnt")},
      {"precompiled", session.workload.precompiled},
      {"output_limit", std::to_string(output_limit)},
      {"helpers_run_on",
       only_if(target.machine.system().is_like_host, "Linux " + host_architecture())},
      {"disks", std::string(target.machine.system().disk_patterns)},
      {"loopback", only_if(!target.is_rig, target.machine.system().loopback)},
      {"address", only_if(!target.machine.network_card.empty(), guest_address)},
      {"scratch_disk", only_if(target.machine.scratch_disk > 0, "yes")},
      {"files_disk", only_if(target.has_files_disk, "yes")},
      {"symbols",
       session.lists_all_symbols ? " t " : only_if(session.purpose == Purpose::Count, " t .*]$")},
      {"is_rig", only_if(target.is_rig, "yes")},
  });
}

std::string environment_of(const WorkloadSpec& workload, const fs::path& own,
                           const fs::path& scratch) {
  std::map<std::string, std::string> env = workload.env;
  env["CULPRIT_PRESET"] = own / "preset";
  env["CULPRIT_PREPARED"] = own / "prepared";
  env["CULPRIT_SCRATCH"] = scratch;
  if (workload.download) {
    env["CULPRIT_DOWNLOAD_URL"] = fmt::format("http://{}:80/download", download_address);
  }
  std::string text;
  for (const auto& [name, percent] : workload.cpu_shares) {
    env.erase(name);
    text += fmt::format("export {}=$((($(count_cpus) * {} + 99) / 100))\n", name, percent);
  }
  return text + assignments(env, "export ");
}

/// The first workload has the session's folder for its own, and each follower a numbered one there.
void add_workload(FileTree& tree, const Follower& part, std::size_t place, bool shares_boot,
                  const BundleTarget& target) {
  const WorkloadSpec& workload = part.workload;
  const fs::path own = place == 0 ? target.root : target.root / std::to_string(place);
  fs::path scratch = target.machine.scratch_disk > 0 ? "/scratch" : target.root / "scratch";
  if (shares_boot) {
    scratch /= fmt::format("workload-{}", place);
  }
  tree.add_folder(own / "preset");
  tree.add_folder(own / "prepared");
  tree.add_text(own / "plan", assignments({{"warmups", std::to_string(workload.warmups)},
                                           {"repeats", std::to_string(workload.repeats)},
                                           {"own_scratch", shares_boot ? scratch.string() : ""}}));
  tree.add_text(own / "environment", environment_of(workload, own, scratch));
  tree.add_text(own / "prepare", workload.prepare);
  tree.add_text(own / "setup", workload.setup);
  tree.add_text(own / "reset", workload.reset);
  tree.add_text(own / "command", workload.command);
  tree.add_text(own / "check", workload.check);
  for (const auto& [name, text] : workload.preset_files) {
    tree.add_text(own / "preset" / name, text, true);
  }
  if (!part.prepared.empty()) {
    tree.add_from_host(own / (fs::is_directory(part.prepared) ? "prepared" : "prepared.tar"),
                       part.prepared);
  }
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

/// The machine shortens its output itself, but need not be believed.
std::string take_output(Members& results, const std::string& name) {
  std::string text = std::move(results[name]);
  text.resize(std::min(text.size(), output_limit + 64));
  return text;
}

Sample take_sample(Members& results, const std::string& suffix, const WorkloadSpec& workload) {
  const std::string& times = results["times" + suffix];
  return {parse_times(times), take_output(results, "out" + suffix),
          take_output(results, "err" + suffix) +
              (workload.counts_memory ? peak_memory_line(times) : "")};
}

/// The files of an earlier workload end in ".PLACE", and of an earlier sample in ".PLACE.NUMBER".
SessionResult take_workload(Members& results, const Session& session, std::size_t place,
                            const std::string& suffix) {
  const WorkloadSpec& workload =
      place == 0 ? session.workload : session.followers.at(place - 1).workload;
  Sample last = take_sample(results, suffix, workload);
  SessionResult result{
      .times = last.times,
      .out = std::move(last.out),
      .err = std::move(last.err),
      .notes = take_output(results, "notes" + suffix),
      .kernel = parse_kernel_state(results["kernel"]),
      .counters = growth_of_counters(results["before" + suffix], results["after" + suffix]),
      .place = place};
  for (unsigned number = 1; number < workload.repeats; ++number) {
    if (const std::string ending = fmt::format(".{}.{}", place, number);
        results.contains("out" + ending)) {
      result.earlier_samples.push_back(take_sample(results, ending, workload));
    }
  }
  return result;
}

}  // namespace

FileTree bundle_of(const Session& session, const BundleTarget& target) {
  const fs::path& root = target.root;
  FileTree tree;
  for (const char* folder : {"work", "scratch", "results"}) {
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
  add_script("measure.sh");
  add_script("processes.sh");
  tree.add_text(root / "system.sh",
                guest_sources().at(fmt::format("guest/{}", target.machine.system().script)));
  add_helper("timer");
  if (target.is_rig) {
    add_script("rig.sh");
    add_helper("reaper");
  }
  tree.add_text(root / "settings", session_settings(session, target));
  const bool shares_boot = !session.followers.empty();
  add_workload(tree, {session.workload, session.prepared}, 0, shares_boot, target);
  for (std::size_t i = 0; i < session.followers.size(); ++i) {
    add_workload(tree, session.followers[i], i + 1, shares_boot, target);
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

SessionResult result_from(Members results, const Session& session) {
  std::istringstream words(results["status"].substr(0, 64));
  std::string word;
  int status = 0;
  std::size_t place = 0;
  const bool is_whole =
      words >> word >> status >> place && stage_named(word) && place <= session.followers_run;
  SessionResult result = take_workload(results, session, is_whole ? place : 0, "");
  result.prepared = std::move(results["prepared.tar"]);
  result.kept_files = std::move(results["kept.tar"]);
  result.kernel.symbols = std::move(results["symbols"]);
  for (std::size_t earlier = 0; earlier < result.place; ++earlier) {
    result.earlier_workloads.push_back(
        take_workload(results, session, earlier, fmt::format(".{}", earlier)));
  }
  if (!is_whole) {
    result.outcome = Outcome::Transfer;
    result.reason =
        "culprit's own part failed: the results did not come back whole. The machine may lack "
        "space, or a working tar and dd";
  } else if (status != 0) {
    fail_stage(result, *stage_named(word), status);
  }
  return result;
}

}  // namespace culprit::vm
