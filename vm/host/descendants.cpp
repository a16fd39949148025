#include "vm/host/descendants.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <thread>

#include "vm/host/files.h"

namespace culprit::vm {

std::vector<int> processes_with(const char* file,
                                const std::function<bool(const std::string&)>& matches) {
  std::vector<int> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto id = static_cast<int>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    try {
      if (id > 0 && matches(read_file(entry.path() / file))) {
        found.push_back(id);
      }
    } catch (const std::system_error&) {
      continue;  // It has just ended, or is somebody else's.
    }
  }
  return found;
}

void adopt_orphans() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

std::vector<int> own_children() {
  // Usually there is none, which one call tells.
  siginfo_t ignored{};
  if (::waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return {};
  }
  const std::string mine = fmt::format("\nPPid:\t{}\n", ::getpid());
  return processes_with(
      "status", [&](const std::string& status) { return status.find(mine) != std::string::npos; });
}

// Each child that dies hands its own children to this process, until there are none.
std::vector<int> end_children(const std::vector<int>& spared) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (true) {
    std::vector<int> children = own_children();
    std::erase_if(children, [&](int child) { return std::ranges::count(spared, child) > 0; });
    const auto ending = std::ranges::count_if(children, [](int child) {
      return ::waitpid(child, nullptr, WNOHANG) == child || ::kill(child, SIGKILL) == 0;
    });
    if (ending == 0 || std::chrono::steady_clock::now() > deadline) {
      return children;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace culprit::vm
