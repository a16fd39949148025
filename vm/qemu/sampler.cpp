#include "vm/qemu/sampler.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <nlohmann/json.hpp>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>

#include "vm/host/files.h"

namespace culprit::vm {
namespace {

/// A client of the QEMU Machine Protocol: one JSON object on each line.
class Qmp {
 public:
  explicit Qmp(const std::filesystem::path& path)
      : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.native().copy(address.sun_path, sizeof address.sun_path - 1);
    const timeval patience{.tv_sec = 60};
    ::setsockopt(socket_.number(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (::connect(socket_.number(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
      throw_errno("connect to QEMU at " + path.string());
    }
    execute({{"execute", "qmp_capabilities"}});
  }

  /// Empty if QEMU has ended.
  std::optional<nlohmann::json> execute(const nlohmann::json& command) {
    const std::string request = command.dump() + "\n";
    if (::send(socket_.number(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
      return std::nullopt;
    }
    // The greeting and events come in between.
    while (const auto line = read_line()) {
      const auto message = nlohmann::json::parse(*line);
      if (message.contains("error")) {
        throw std::runtime_error("QEMU refused to be profiled: " + message["error"].dump());
      }
      if (message.contains("return")) {
        return message["return"];
      }
    }
    return std::nullopt;
  }

 private:
  std::optional<std::string> read_line() {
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

  Descriptor socket_;
  std::string unread_;
};

std::optional<std::uint64_t> program_counter(std::string_view registers) {
  // x86-64, i386, AArch64, Arm, RISC-V and PowerPC.
  for (const std::string_view label : {"RIP=", "EIP=", " PC=", "R15=", " pc ", "NIP "}) {
    if (const std::size_t at = registers.find(label); at != std::string_view::npos) {
      const std::string_view digits = registers.substr(
          std::min(registers.find_first_not_of(' ', at + label.size()), registers.size()));
      std::uint64_t address = 0;
      const auto parsed =
          std::from_chars(digits.data(), digits.data() + digits.size(), address, 16);
      return parsed.ec == std::errc() ? std::optional(address) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

void add_register_dump(std::string_view dump, CpuSamples& samples) {
  while (!dump.empty()) {
    const std::string_view registers = dump.substr(0, dump.find("CPU#", 1));
    dump.remove_prefix(registers.size());
    if (registers.find("HLT=1") != std::string_view::npos) {
      ++samples.halted;
    } else if (const auto address = program_counter(registers)) {
      ++samples.running[*address];
    }
  }
}

void Sampler::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      sample_until(stop);
    } catch (const std::exception&) {
      trouble_ = stop.stop_requested() ? nullptr : std::current_exception();
    }
  });
}

void Sampler::sample_until(const std::stop_token& stop) {
  const nlohmann::json ask{{"execute", "human-monitor-command"},
                           {"arguments", {{"command-line", "info registers -a"}}}};
  Qmp qemu(socket_);
  // Uneven pauses, so as not to keep in step with the guest's timer.
  std::minstd_rand random;
  std::uniform_int_distribution<int> pause(400, 1200);
  while (!stop.stop_requested()) {
    const auto dump = qemu.execute(ask);
    if (!dump) {
      return;
    }
    add_register_dump(dump->get_ref<const std::string&>(), samples_);
    std::this_thread::sleep_for(std::chrono::microseconds(pause(random)));
  }
}

CpuSamples Sampler::finish() {
  if (thread_.joinable()) {
    stop();
    thread_.join();
  }
  if (trouble_) {
    std::rethrow_exception(trouble_);
  }
  return std::move(samples_);
}

}  // namespace culprit::vm
