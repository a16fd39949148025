#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "vm/host/process.h"
#include "vm/spec/workload_spec.h"

namespace culprit::vm {

/// Puts helpers/download-server.c's program in `folder`, and returns the words that start it.
std::vector<std::string> download_server_command(const Download& download,
                                                 const std::filesystem::path& folder);

/// The same server on a port of the loopback interface, for a workload that runs on the host
/// itself.
struct LoopbackServer {
  Process process;
  std::string url;

  static LoopbackServer start(const Download& download, const std::filesystem::path& folder);
};

}  // namespace culprit::vm
