#include "vm/host/host_state.h"

#include <sched.h>
#include <sys/utsname.h>

#include <fstream>

namespace culprit::vm {
namespace {

utsname host_names() {
  utsname names{};
  ::uname(&names);
  return names;
}

template <typename Value>
std::optional<Value> first_word(const std::filesystem::path& file) {
  Value value{};
  std::ifstream stream(file);
  stream >> value;
  return stream ? std::optional(value) : std::nullopt;
}

std::optional<std::string> cpu_info(std::initializer_list<const char*> names) {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    for (const char* name : names) {
      if (line.starts_with(name) && colon != std::string::npos) {
        return line.substr(colon + 2);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::string host_architecture() { return host_names().machine; }

std::string host_name() { return host_names().nodename; }

std::string host_kernel() { return host_names().release; }

std::string host_cpu_model() {
  // The names that x86, Arm, POWER and RISC-V use.
  return cpu_info({"model name", "CPU part", "cpu\t", "uarch"}).value_or(host_architecture());
}

std::string host_microcode() { return cpu_info({"microcode"}).value_or(""); }

unsigned usable_cpus() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

HostState read_host_state(const std::filesystem::path& root) {
  const std::filesystem::path cpus = root / "sys/devices/system/cpu";
  HostState state{
      .governor = first_word<std::string>(cpus / "cpu0/cpufreq/scaling_governor").value_or(""),
      .turbo = first_word<bool>(cpus / "cpufreq/boost"),
      .isolated_cpus = first_word<std::string>(cpus / "isolated").value_or(""),
      .load = first_word<double>(root / "proc/loadavg")};
  if (const auto off = first_word<bool>(cpus / "intel_pstate/no_turbo")) {
    state.turbo = !*off;
  }
  return state;
}

}  // namespace culprit::vm
