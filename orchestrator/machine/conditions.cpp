#include "machine/conditions.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "support/text.h"

namespace culprit::machine {

model::Facts host_conditions() {
  const vm::HostState state = vm::read_host_state();
  model::Facts conditions{{"host kernel", vm::host_kernel()}};
  if (!state.governor.empty()) {
    conditions["governor"] = state.governor;
  }
  if (state.turbo) {
    conditions["turbo"] = *state.turbo ? "on" : "off";
  }
  if (state.load) {
    conditions["load"] = fmt::format("{:.2f}", *state.load);
  }
  return conditions;
}

std::vector<std::string> noise_sources_in(const vm::HostState& state, unsigned cpus) {
  std::vector<std::string> sources;
  if (!state.governor.empty() && state.governor != "performance") {
    sources.push_back(fmt::format(
        "The CPU governor is '{}', so the clock speed follows the load. Fix it with `cpupower "
        "frequency-set -g performance`.",
        state.governor));
  }
  if (state.turbo.value_or(false)) {
    sources.emplace_back(
        "Turbo is on, so the clock speed follows the temperature. Write 1 to "
        "/sys/devices/system/cpu/intel_pstate/no_turbo, or 0 to "
        "/sys/devices/system/cpu/cpufreq/boost.");
  }
  // Above 1, because culprit's own last build or run accounts for that much.
  if (state.load.value_or(0) > std::max(1.25, cpus / 2.0)) {
    sources.push_back(fmt::format(
        "The load is {:.1f} on {}. Stop other work, or keep it off the CPUs named in machine.pin.",
        *state.load, support::count_of(cpus, "CPU")));
  }
  return sources;
}

std::vector<std::string> host_noise_sources() {
  return noise_sources_in(vm::read_host_state(), std::thread::hardware_concurrency());
}

}  // namespace culprit::machine
