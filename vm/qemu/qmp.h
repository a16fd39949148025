#pragma once

#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "vm/host/files.h"

namespace culprit::vm {

/// A client of the QEMU Machine Protocol: one JSON object on each line. Threads may share it.
class Qmp {
 public:
  /// Takes a connected socket, and waits for QEMU to answer.
  explicit Qmp(Descriptor socket);

  /// Empty if QEMU has ended. Throws std::system_error if it refuses, or is silent for a minute.
  std::optional<nlohmann::json> execute(const nlohmann::json& command);

 private:
  std::optional<std::string> read_line();

  std::mutex turn_;
  Descriptor socket_;
  std::string unread_;
};

}  // namespace culprit::vm
