#include "vm/host/file_lock.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <cerrno>
#include <fstream>
#include <sstream>

namespace culprit::vm {
namespace {

/// From lines like "1: FLOCK ADVISORY WRITE 1234 fe:00:5678 0 EOF". A waiter's has one word more.
std::vector<int> lock_holders(const Descriptor& file) {
  struct stat status{};
  ::fstat(file.number(), &status);
  const std::string wanted =
      fmt::format("{:02x}:{:02x}:{}", major(status.st_dev), minor(status.st_dev), status.st_ino);
  std::vector<int> holders;
  std::ifstream locks("/proc/locks");
  for (std::string line; std::getline(locks, line);) {
    std::istringstream words(line);
    std::string word;
    int holder = 0;
    if (words >> word >> word >> word >> word >> holder >> word && word == wanted && holder > 0) {
      holders.push_back(holder);
    }
  }
  return holders;
}

}  // namespace

void wait_for_lock(const Descriptor& file, LockMode mode, const OnLockWait& on_wait) {
  int operation = (mode == LockMode::Shared ? LOCK_SH : LOCK_EX) | (on_wait ? LOCK_NB : 0);
  while (::flock(file.number(), operation) != 0) {
    if (errno == EWOULDBLOCK) {
      operation &= ~LOCK_NB;
      on_wait(lock_holders(file));
    } else if (errno != EINTR) {
      file.throw_errno("lock");
    }
  }
}

Descriptor lock_file(const std::filesystem::path& file, const OnLockWait& on_wait) {
  std::filesystem::create_directories(std::filesystem::absolute(file).parent_path());
  Descriptor lock = Descriptor::open(file, O_RDWR | O_CREAT);
  wait_for_lock(lock, LockMode::Exclusive, on_wait);
  return lock;
}

}  // namespace culprit::vm
