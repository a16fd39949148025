#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "vm/image/file_tree.h"

// The one place that knows libarchive. What it writes depends on names and contents alone: every
// file is root's and has the same date, so that equal trees give a guest equal work.
namespace culprit::vm {

/// An uncompressed initramfs.
void write_initramfs(FileTree tree, const std::filesystem::path& file);

/// A tar archive that also serves as a raw disk. A `label` becomes its first member, an empty file,
/// and so stands in the disk's first sector.
void write_tar(const FileTree& tree, const std::filesystem::path& file,
               const std::filesystem::path& label = {});

/// The regular files of an untrusted tar or cpio archive, by file name. Empty if it is damaged or
/// holds more than `limit` bytes.
using Members = std::map<std::string, std::string>;
Members read_tar(std::string_view bytes, std::size_t limit);
Members read_tar_file(const std::filesystem::path& file, std::size_t limit);

/// The bytes of a file that may be compressed.
std::string read_decompressed(const std::filesystem::path& file);

}  // namespace culprit::vm
