#include "vm/host/disk_space.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <cstdint>

#include "vm/host/files.h"
#include "vm/host/text.h"

namespace culprit::vm {

bool disk_is_full(const std::filesystem::path& path) {
  constexpr std::uint64_t least_room = 128U << 10U;
  struct statvfs disk{};
  if (::statvfs(path.c_str(), &disk) != 0) {
    throw_errno("reach " + path.string());
  }
  const std::uint64_t blocks = ::getuid() == 0 ? disk.f_bfree : disk.f_bavail;
  return (disk.f_blocks > 0 && blocks * disk.f_frsize < least_room) ||
         (disk.f_files > 0 && disk.f_favail == 0);
}

bool says_disk_is_full(std::string_view output) {
  return contains_any(output, {"No space left", "Disk quota exceeded", "Disc quota exceeded"});
}

}  // namespace culprit::vm
