#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace culprit::vm {

struct Partition {
  unsigned number = 0;
  std::string uuid;  ///< As Linux's root=PARTUUID= takes it.
};

/// How much of a disk holds its partition table.
inline constexpr std::size_t partition_table_bytes = 65536;

/// The best guess at a system's root: the largest partition in the MBR or GPT at the start of a
/// disk, swap aside. Empty if there is no table.
std::optional<Partition> largest_partition(std::string_view start_of_disk);

}  // namespace culprit::vm
