#include "machine/host_tools.h"

#include <fmt/format.h>
#include <sched.h>

#include "support/digest.h"
#include "vm/host/process.h"
#include "vm/image/userland.h"

namespace culprit::machine {

void require_program(const std::string& name, std::string_view use, std::string_view package) {
  if (!vm::find_program(name)) {
    throw vm::SetupError(fmt::format("cannot find {}, which {}; install {}", name, use, package));
  }
}

void require_workload_programs(const config::Settings& settings) {
  for (const config::Workload& workload : settings.workloads) {
    for (const std::string& program : workload.programs) {
      require_program(program, "the workload runs",
                      settings.machine.is_qemu_guest()
                          ? "it, or name its package in machine.packages"
                          : "it, or put it on PATH");
    }
  }
}

void require_path(const std::filesystem::path& path, std::string_view setting) {
  if (!std::filesystem::exists(path)) {
    throw vm::SetupError(
        fmt::format("{} names {}, which does not exist; create it or correct the path", setting,
                    path.string()));
  }
}

void require_cpus(const std::vector<unsigned>& pin) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  for (const unsigned cpu : pin) {
    // A CPU kept free by isolcpus= is outside the mask, yet can be asked for.
    if (!CPU_ISSET(cpu, &allowed) &&
        !std::filesystem::exists(fmt::format("/sys/devices/system/cpu/cpu{}", cpu))) {
      throw vm::SetupError(fmt::format(
          "machine.pin names CPU {}, which this host does not have; `lscpu` lists them", cpu));
    }
  }
}

std::string digest_of_program(const std::string& name) {
  if (!vm::find_program(name)) {
    return "not on this host";
  }
  vm::FileTree tree;
  vm::add_programs(tree, {name});
  vm::add_libraries(tree, tree);
  model::Facts files;
  for (const auto& [path, entry] : tree.entries()) {
    if (!entry.source.empty()) {
      files[support::digest_of_path(entry.source)];
    }
  }
  return support::digest_of_facts(files);
}

}  // namespace culprit::machine
