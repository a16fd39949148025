#include "vm/qemu/serial_port.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "vm/session/progress.h"

namespace culprit::vm {
namespace {

Descriptor make_fifo(const std::string& path) {
  if (::mkfifo(path.c_str(), 0600) != 0) {
    throw_errno("create " + path);
  }
  // For both directions, so that neither opening nor QEMU's end ever blocks or signals.
  return Descriptor::open(path, O_RDWR | O_NONBLOCK);
}

}  // namespace

SerialPort::SerialPort(const std::filesystem::path& path)
    : to_guest_(make_fifo(path.string() + ".in")), from_guest_(make_fifo(path.string() + ".out")) {
  ::fcntl(from_guest_.number(), F_SETPIPE_SZ, 1 << 20);
}

std::string SerialPort::read() const { return read_available(from_guest_.number()); }

void SerialPort::type(std::string_view keys) const {
  if (!keys.empty() && ::write(to_guest_.number(), keys.data(), keys.size()) < 0 &&
      errno != EAGAIN) {
    throw_errno("type on the guest's console");
  }
}

}  // namespace culprit::vm
