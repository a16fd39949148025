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

/// The best guess at where a Linux system is: the largest partition, swap aside.
struct RootPartition {
  unsigned number = 0;  ///< 0 for the whole disk, if it has no table.
  std::string uuid;     ///< As root=PARTUUID= takes it. May be empty.
};

/// May leave files in `scratch`.
RootPartition find_root(const std::filesystem::path& image, const std::filesystem::path& scratch);

}  // namespace culprit::vm
