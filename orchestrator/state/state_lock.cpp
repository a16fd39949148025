#include "state/state_lock.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>

namespace culprit::state {
namespace {

struct flock whole_file() { return {.l_type = F_WRLCK, .l_whence = SEEK_SET}; }

}  // namespace

StateLock::StateLock(const std::filesystem::path& file)
    : file_(vm::Descriptor::open(file, O_RDWR | O_CREAT)) {
  for (auto lock = whole_file(); ::fcntl(file_.number(), F_SETLK, &lock) != 0;) {
    if (errno != EACCES && errno != EAGAIN) {
      vm::throw_errno("lock " + file.string());
    }
    if (const auto other = holder(file)) {
      throw InUse(fmt::format(
          "{} is in use by another culprit, process {}. Follow it with `culprit status`, stop it, "
          "or give this one a --state-dir of its own",
          file.parent_path().string(), *other));
    }
  }
}

std::optional<int> StateLock::holder(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) {
    return std::nullopt;
  }
  auto lock = whole_file();
  if (::fcntl(vm::Descriptor::open(file, O_RDONLY).number(), F_GETLK, &lock) != 0) {
    vm::throw_errno("look at " + file.string());
  }
  return lock.l_type == F_UNLCK ? std::nullopt : std::optional(lock.l_pid);
}

}  // namespace culprit::state
