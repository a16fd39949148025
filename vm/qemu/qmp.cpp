#include "vm/qemu/qmp.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>

namespace culprit::vm {

Qmp::Qmp(Descriptor socket) : socket_(std::move(socket)) {
  const timeval patience{.tv_sec = 60};
  ::setsockopt(socket_.number(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  execute({{"execute", "qmp_capabilities"}});
}

std::optional<nlohmann::json> Qmp::execute(const nlohmann::json& command) {
  const std::scoped_lock lock(turn_);
  const std::string request = command.dump() + "\n";
  if (::send(socket_.number(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    return std::nullopt;
  }
  // The greeting and events come in between.
  while (const auto line = read_line()) {
    const auto message = nlohmann::json::parse(*line);
    if (message.contains("error")) {
      throw std::system_error(EIO, std::generic_category(),
                              "QEMU refused a command: " + message["error"].dump());
    }
    if (message.contains("return")) {
      return std::make_optional(message["return"]);
    }
  }
  return std::nullopt;
}

std::optional<std::string> Qmp::read_line() {
  while (unread_.find('\n') == std::string::npos) {
    std::array<char, 16384> bytes;
    const ssize_t count = ::recv(socket_.number(), bytes.data(), bytes.size(), 0);
    if (count > 0) {
      unread_.append(bytes.data(), static_cast<std::size_t>(count));
    } else if (count == 0 || errno == ECONNRESET) {
      return std::nullopt;
    } else if (errno != EINTR) {
      throw_errno("read from QEMU's monitor");
    }
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

}  // namespace culprit::vm
