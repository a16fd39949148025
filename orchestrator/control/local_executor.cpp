#include "control/local_executor.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "probe/supervisor.h"

namespace culprit::control {

std::filesystem::path own_program() {
  const std::filesystem::path link = fmt::format("/proc/{}/exe", ::getpid());
  std::error_code gone;
  const auto file = std::filesystem::read_symlink(link, gone);
  return std::filesystem::equivalent(file, link, gone) ? file : link;
}

void LocalExecutor::start(const probe::Probe& probe, const std::filesystem::path& folder) {
  vm::Pipe tether = vm::Pipe::open();
  // In memory, as the message may well be that the disk is full.
  vm::Descriptor messages(::memfd_create("messages", MFD_CLOEXEC));
  vm::Process process({.arguments = {own_program(), "worker", "--tethered", folder},
                       .env = {{probe::probe_variable, folder}},
                       .outlives_parent = true},
                      {.in = tether.read_end.number(), .err = messages.number()});
  workers_.emplace(probe.id, Worker{std::move(process), std::move(tether.write_end),
                                    std::move(messages), folder});
}

bool LocalExecutor::adopt(const probe::Probe& /*probe*/, const std::filesystem::path& folder) {
  probe::end_leftovers(folder);
  return false;
}

std::vector<Executor::Ended> LocalExecutor::wait(std::chrono::milliseconds patience) {
  constexpr std::size_t longest_message = 2000;
  std::vector<pollfd> watched;
  watched.reserve(workers_.size());
  for (const auto& [id, worker] : workers_) {
    watched.push_back({.fd = worker.process.exit_descriptor(), .events = POLLIN});
  }
  ::poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
  std::vector<Ended> ended;
  for (auto& [id, worker] : workers_) {
    const auto exit = worker.process.wait({});
    if (!exit) {
      continue;
    }
    if (exit->signal != 0) {
      probe::end_leftovers(worker.folder);
    }
    const std::string said =
        vm::read_file(fmt::format("/proc/self/fd/{}", worker.messages.number()), longest_message);
    ended.push_back({id, said.empty() ? "the worker " + vm::describe(*exit) : said});
  }
  for (const Ended& one : ended) {
    workers_.erase(one.probe);
  }
  return ended;
}

void LocalExecutor::end_workers() noexcept {
  for (auto& [id, worker] : workers_) {
    worker.tether = {};
  }
  for (auto& [id, worker] : workers_) {
    worker.process.wait(std::chrono::minutes(1));
  }
  workers_.clear();
}

}  // namespace culprit::control
