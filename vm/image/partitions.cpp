#include "vm/image/partitions.h"

#include <fmt/format.h>

#include <cstdint>

namespace culprit::vm {
namespace {

constexpr std::size_t sector_bytes = 512;

std::uint64_t little_endian(std::string_view bytes, std::size_t at, std::size_t size) {
  std::uint64_t value = 0;
  for (std::size_t index = at + size; index > at; --index) {
    value = value << 8U | static_cast<unsigned char>(bytes[index - 1]);
  }
  return value;
}

/// The first three fields of a GUID are little-endian, and the rest are plain bytes.
std::string guid_at(std::string_view bytes, std::size_t at) {
  std::string text = fmt::format("{:08x}-{:04x}-{:04x}-", little_endian(bytes, at, 4),
                                 little_endian(bytes, at + 4, 2), little_endian(bytes, at + 6, 2));
  for (std::size_t index = 8; index < 16; ++index) {
    text += fmt::format("{}{:02x}", index == 10 ? "-" : "", little_endian(bytes, at + index, 1));
  }
  return text;
}

std::optional<Partition> largest_in_gpt(std::string_view disk) {
  constexpr std::string_view swap = "0657fd6d-a4ab-43c4-84e5-0933c84b4f4f";
  constexpr std::size_t entry_bytes = 128;
  std::optional<Partition> largest;
  std::uint64_t largest_size = 0;
  std::uint64_t at = little_endian(disk, sector_bytes + 72, 4) * sector_bytes;
  const std::uint64_t count = little_endian(disk, sector_bytes + 80, 4);
  for (unsigned number = 1; number <= count && at + entry_bytes <= disk.size(); ++number) {
    const std::uint64_t size = little_endian(disk, at + 40, 8) - little_endian(disk, at + 32, 8);
    if (size > largest_size && guid_at(disk, at) != swap) {
      largest_size = size;
      largest = Partition{number, guid_at(disk, at + 16)};
    }
    at += entry_bytes;
  }
  return largest;
}

std::optional<Partition> largest_in_mbr(std::string_view disk) {
  constexpr std::uint64_t linux_type = 0x83;
  std::optional<Partition> largest;
  std::uint64_t largest_size = 0;
  for (unsigned number = 1; number <= 4; ++number) {
    const std::size_t at = 446 + 16 * (number - 1);
    const std::uint64_t size = little_endian(disk, at + 12, 4);
    if (size > largest_size && little_endian(disk, at + 4, 1) == linux_type) {
      largest_size = size;
      largest =
          Partition{number, fmt::format("{:08x}-{:02x}", little_endian(disk, 440, 4), number)};
    }
  }
  return largest;
}

}  // namespace

std::optional<Partition> largest_partition(std::string_view start_of_disk) {
  if (start_of_disk.size() < 2 * sector_bytes || start_of_disk.substr(510, 2) != "\x55\xaa") {
    return std::nullopt;
  }
  return start_of_disk.substr(sector_bytes).starts_with("EFI PART") ? largest_in_gpt(start_of_disk)
                                                                    : largest_in_mbr(start_of_disk);
}

}  // namespace culprit::vm
