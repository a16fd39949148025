#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace culprit::vm {

/// As `uname -m` prints it.
std::string host_architecture();
std::string host_name();
std::string host_kernel();
std::string host_cpu_model();
/// Empty where the host does not tell.
std::string host_microcode();
/// How many CPUs this process may use.
unsigned usable_cpus();

/// What can disturb timings. A part is empty where the host does not tell.
struct HostState {
  std::string governor;
  std::optional<bool> turbo;
  std::string isolated_cpus;   ///< By isolcpus=, as in "2-5,8".
  std::optional<double> load;  ///< Over the last minute.
};

/// Reads sysfs and procfs below `root`.
HostState read_host_state(const std::filesystem::path& root = "/");

}  // namespace culprit::vm
