#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// Disk images, raw and qcow2: the one place that knows libblkid.
namespace culprit::vm {

/// Throws SetupError, naming the Debian `package`, if it is not installed, and std::system_error if
/// it fails.
void run_tool(const std::vector<std::string>& arguments, std::string_view package);

/// `text` as the value of one of QEMU's options.
std::string option_value(const std::string& text);

/// "qcow2" or "raw". QEMU restricts a raw disk whose format it had to guess.
std::string image_format(const std::filesystem::path& image);

/// Makes a disk that starts as `base` and keeps only what is written to it.
void make_overlay(const std::filesystem::path& base, const std::filesystem::path& overlay);

/// None that kernels before 3.18 lack.
inline constexpr auto ext4_features =
    "none,has_journal,extent,huge_file,flex_bg,dir_nlink,extra_isize,sparse_super,"
    "large_file,filetype,dir_index,ext_attr";

/// Of a raw disk.
void format_as_ext4(const std::filesystem::path& image);

/// A raw disk with a copy of `folder`, in a file system of this label.
void make_disk_of(const std::filesystem::path& folder, const std::string& label,
                  const std::filesystem::path& image);

/// The same of a whole system, with room for a workload's files. `source` is a folder or a tar
/// archive, whose owners are kept without privileges. Throws SetupError if it has no shell.
/// Returns the text of the system's file `wanted`, if it has that.
std::string make_root_disk(const std::filesystem::path& source, const std::filesystem::path& image,
                           const std::filesystem::path& wanted = {});

/// Text is empty where the disk does not tell.
struct DiskLayout {
  /// The best guess at where a Linux system is: the largest partition, swap aside, or 0 for the
  /// whole disk.
  unsigned root_partition = 0;
  std::string partition_uuid;
  std::string file_system;  ///< In that partition: "ext4", "btrfs".
  std::string file_system_uuid;
  bool needs_uefi = false;  ///< It has an EFI system partition, and no code for a BIOS.
};

/// May leave files in `scratch`.
DiskLayout layout_of(const std::filesystem::path& image, const std::filesystem::path& scratch);

}  // namespace culprit::vm
