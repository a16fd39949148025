#include "vm/session/download.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "vm/host/files.h"
#include "vm/session/embedded.h"

namespace culprit::vm {

std::vector<std::string> download_server_command(const Download& download,
                                                 const std::filesystem::path& folder) {
  const auto program = folder / "download-server";
  write_file(program, helper_programs().at("download-server"), 0755);
  return {program, std::to_string(download.bytes), fmt::format("{}", download.bits_per_second)};
}

LoopbackServer LoopbackServer::start(const Download& download,
                                     const std::filesystem::path& folder) {
  const Descriptor listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(listener.number(), generic, size) != 0 ||
      ::listen(listener.number(), SOMAXCONN) != 0 ||
      ::getsockname(listener.number(), generic, &size) != 0) {
    throw_errno("listen on the loopback interface");
  }
  return {
      Process({.arguments = download_server_command(download, folder)}, {.in = listener.number()}),
      fmt::format("http://127.0.0.1:{}/download", ntohs(address.sin_port))};
}

}  // namespace culprit::vm
