#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "vm/host/files.h"

namespace culprit::vm {

/// The host's end of a guest's serial port: the two FIFOs of QEMU's `pipe` character device.
/// Unlike a socket, a FIFO has no limit on its path and holds many single bytes, so the guest never
/// waits for the host, which would disturb the instruction clock.
class SerialPort {
 public:
  explicit SerialPort(const std::filesystem::path& path);

  int descriptor() const { return from_guest_.number(); }
  /// Neither waits. What a guest does not read is lost in the end, as on a real line.
  std::string read() const;
  void type(std::string_view keys) const;

 private:
  Descriptor to_guest_;
  Descriptor from_guest_;
};

}  // namespace culprit::vm
