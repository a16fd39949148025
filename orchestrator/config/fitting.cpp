// What the machine and the workloads ask of each other.
#include <fmt/format.h>

#include <algorithm>

#include "config/sections.h"

namespace culprit::config {
namespace {

void add_packages(Machine& machine, const std::vector<Workload>& workloads) {
  if (!machine.is_qemu_guest() || machine.os != vm::Os::Linux || machine.image ||
      !machine.root.tree.empty()) {
    return;
  }
  std::set<std::string>& packages = machine.root.packages;
  for (const Workload& workload : workloads) {
    packages.insert(workload.packages.begin(), workload.packages.end());
  }
  for (const Workload& workload : workloads) {
    if (!packages.empty()) {
      packages.insert(workload.needs_in_root.begin(), workload.needs_in_root.end());
    }
  }
}

/// Adds what `workload` needs of a boot to `all`. Gives the reason if the two cannot go together.
std::string add_needs(vm::WorkloadSpec& all, const Workload& workload) {
  if (workload.console || workload.counts_instructions) {
    return workload.console ? "is typed on the console" : "counts instructions";
  }
  for (const vm::GuestFile& file : workload.files) {
    const auto same_place = std::ranges::find(all.files, file.to, &vm::GuestFile::to);
    if (same_place == all.files.end()) {
      all.files.push_back(file);
    } else if (same_place->from != file.from) {
      return fmt::format(R"(has another file called "{}")", file.to.string());
    }
  }
  for (const auto& [name, interval] : workload.intervals) {
    if (all.intervals.try_emplace(name, interval).first->second != interval) {
      return fmt::format(R"(has another interval called "{}")", name);
    }
  }
  if (all.download && workload.download && all.download != workload.download) {
    return "has another download";
  }
  all.download = all.download ? all.download : workload.download;
  for (const std::string& program : workload.programs) {
    if (std::ranges::count(all.programs, program) == 0) {
      all.programs.push_back(program);
    }
  }
  all.disk_space = std::max(all.disk_space, workload.disk_space);
  all.timeout = std::max(all.timeout, workload.timeout);
  return {};
}

void share_needs(Table& table, std::vector<Workload>& workloads) {
  vm::WorkloadSpec all{.timeout = {}};
  for (const Workload& workload : workloads) {
    if (const std::string obstacle = add_needs(all, workload); !obstacle.empty()) {
      table.refuse_any_of(
          {"share_boots"},
          fmt::format(R"(workload "{}" {}, and so needs a boot of its own. Remove this.)",
                      workload.name, obstacle));
    }
  }
  for (Workload& workload : workloads) {
    workload.files = all.files;
    workload.programs = all.programs;
    workload.intervals = all.intervals;
    workload.download = all.download;
    workload.disk_space = all.disk_space;
    workload.timeout = all.timeout;
  }
}

}  // namespace

void fit_together(Table table, Machine& machine, std::vector<Workload>& workloads) {
  add_packages(machine, workloads);
  machine.share_boots = machine.share_boots && workloads.size() > 1;
  if (machine.share_boots) {
    share_needs(table, workloads);
  }
  for (const Workload& workload : workloads) {
    if (workload.download && machine.clock == Clock::Instructions) {
      table.refuse_any_of(
          {"clock"}, fmt::format(R"(workload "{}" downloads at a rate set by the host's clock, )"
                                 R"(which this guest would not follow. Set clock = "real".)",
                                 workload.name));
    }
  }
}

}  // namespace culprit::config
