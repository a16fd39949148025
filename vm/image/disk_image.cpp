#include "vm/image/disk_image.h"

#include <blkid/blkid.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <iterator>
#include <memory>
#include <system_error>

#include "vm/host/files.h"
#include "vm/host/process.h"
#include "vm/session/session.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t sector_bytes = 512;

std::uint64_t size_of_disk(const fs::path& image) {
  if (image_format(image) == "raw") {
    return fs::file_size(image);
  }
  // Bytes 24 to 31 of qcow2's header.
  std::uint64_t size = 0;
  for (const char byte : read_file(image, 32).append(32, '\0').substr(24, 8)) {
    size = size << 8U | static_cast<unsigned char>(byte);
  }
  return size;
}

/// libblkid's view of a part of a disk. It reads only raw files, so of a qcow2 image it gets a copy
/// of the part's start.
class DiskProbe {
 public:
  DiskProbe(fs::path image, std::uint64_t offset, std::uint64_t size, const fs::path& scratch) {
    if (image_format(image) != "raw") {
      const fs::path copy = scratch / fmt::format("disk-from-{}", offset);
      run_tool({"qemu-img", "convert", "--image-opts",
                fmt::format("driver=raw,offset={},size={},file.driver=qcow2,file.file.filename={}",
                            offset, std::min(size, mebibyte), option_value(image)),
                copy},
               "qemu-utils");
      fs::resize_file(copy, size);
      image = copy;
      offset = 0;
    }
    file_ = Descriptor::open(image, O_RDONLY);
    raw_ = image;
    blkid_probe_set_device(get(), file_.number(), static_cast<blkid_loff_t>(offset),
                           static_cast<blkid_loff_t>(size));
  }

  blkid_probe get() const { return probe_.get(); }
  const fs::path& raw_file() const { return raw_; }

  std::string value(const char* name) const {
    const char* found = "";
    blkid_probe_lookup_value(get(), name, &found, nullptr);
    return found;
  }

 private:
  fs::path raw_;
  Descriptor file_;
  std::unique_ptr<blkid_struct_probe, decltype(&blkid_free_probe)> probe_{blkid_new_probe(),
                                                                          blkid_free_probe};
};

/// A GUID in a GPT, and two hexadecimal digits in an MBR.
std::string type_of(blkid_partition partition) {
  const char* guid = blkid_partition_get_type_string(partition);
  return guid != nullptr ? guid : fmt::format("{:02x}", blkid_partition_get_type(partition));
}

bool is_efi_partition(const std::string& type) {
  return type == "ef" || type == "c12a7328-f81f-11d2-ba4b-00a0c93ec93b";
}

bool may_hold_linux(const std::string& type) {
  constexpr std::string_view swap = "0657fd6d-a4ab-43c4-84e5-0933c84b4f4f";
  return type.size() == 2 ? type == "83" : type != swap && !is_efi_partition(type);
}

/// Makes `image` large enough for `folder` and so many more bytes, and gives the command to fill
/// it.
std::vector<std::string> disk_maker(const fs::path& folder, const std::string& label,
                                    const fs::path& image, std::uint64_t room) {
  constexpr std::uint64_t block = 4096;
  const auto mke2fs = find_program("mke2fs");
  if (!mke2fs) {
    throw SetupError("mke2fs is not installed; install e2fsprogs");
  }
  std::uint64_t files = 64;
  std::uint64_t bytes = 0;
  for (const auto& found : fs::recursive_directory_iterator(folder)) {
    ++files;
    bytes += !found.is_symlink() && found.is_regular_file() ? found.file_size() : 0;
  }
  write_file(image, "");
  fs::resize_file(image,
                  (bytes / 8 * 9 + 2 * files * block + room) / mebibyte * mebibyte + 16 * mebibyte);
  // With one seed, folders list their files in one order however often the disk is made.
  return {*mke2fs,
          "-q",
          "-F",
          "-t",
          "ext4",
          "-b",
          std::to_string(block),
          "-O",
          ext4_features,
          "-E",
          "lazy_journal_init=1,hash_seed=00000000-0000-4000-8000-000000000001",
          "-N",
          std::to_string(files + room / (8 * block)),
          "-L",
          label,
          "-d",
          folder,
          image};
}

}  // namespace

void run_tool(const std::vector<std::string>& arguments, std::string_view package) {
  if (!find_program(arguments.front())) {
    throw SetupError(fmt::format("{} is not installed; install {}", arguments.front(), package));
  }
  const Output output = run({.arguments = arguments});
  if (!output.exit.ok()) {
    throw std::system_error(
        EIO, std::generic_category(),
        arguments.front() + " " + describe(output.exit) + last_words(output.err));
  }
}

std::string option_value(const std::string& text) {
  return boost::replace_all_copy(text, ",", ",,");
}

std::string image_format(const fs::path& image) {
  return read_file(image, 4) == "QFI\xfb" ? "qcow2" : "raw";
}

void make_overlay(const fs::path& base, const fs::path& overlay) {
  run_tool(
      {"qemu-img", "create", "-q", "-f", "qcow2", "-F", image_format(base), "-b", base, overlay},
      "qemu-utils");
}

void format_as_ext4(const fs::path& image) {
  // In full, or the guest would finish the work during the timed command.
  run_tool({"mke2fs", "-q", "-F", "-t", "ext4", "-b", "4096", "-m", "0", "-O", ext4_features, "-E",
            "lazy_itable_init=0,lazy_journal_init=1", image},
           "e2fsprogs");
}

void make_disk_of(const fs::path& folder, const std::string& label, const fs::path& image) {
  run_tool(disk_maker(folder, label, image, 0), "e2fsprogs");
}

std::string make_root_disk(const fs::path& source, const fs::path& image, const fs::path& wanted) {
  constexpr std::uint64_t room = 8192 * mebibyte;
  const TemporaryFolder temporary(image.parent_path());
  const fs::path folder = fs::is_directory(source) ? source : temporary.path() / "root";
  std::vector<std::string> command{"fakeroot"};
  if (struct stat status{};
      folder == source && ::stat(source.c_str(), &status) == 0 && status.st_uid == 0) {
    command.emplace_back("--unknown-is-real");  // In a folder of one user's, all becomes root's.
  } else if (folder != source) {
    fs::create_directory(folder);
    // Once to see its size, and again where mke2fs sees the owners. Carrying them over in a file
    // would have fakeroot wait for its daemon, which stays a zombie under a subreaper.
    const std::string unpack = fmt::format(
        "tar --extract --numeric-owner --anchored --exclude='./dev/*' --exclude='dev/*' --file {} "
        "--directory {}",
        shell_quote(source), shell_quote(folder));
    run_tool({"fakeroot", "sh", "-c", unpack}, "fakeroot");
    command.insert(command.end(), {"sh", "-c", unpack + R"( && exec "$@")", "sh"});
  }
  if (!fs::exists(fs::symlink_status(folder / "bin/sh"))) {
    throw SetupError(fmt::format(
        "{} has no bin/sh; give a whole root file system, such as `docker export` writes",
        source.string()));
  }
  std::ranges::move(disk_maker(folder, "culprit-root", image, room), std::back_inserter(command));
  run_tool(command, "fakeroot");
  return !wanted.empty() && fs::exists(folder / wanted) ? read_file(folder / wanted) : "";
}

DiskLayout layout_of(const fs::path& image, const fs::path& scratch) {
  const std::uint64_t disk_size = size_of_disk(image);
  const DiskProbe disk(image, 0, disk_size, scratch);
  const bool has_boot_code = read_file(disk.raw_file(), 2) != std::string(2, '\0');
  blkid_partlist table = blkid_probe_get_partitions(disk.get());
  DiskLayout layout;
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  for (int i = 0; table != nullptr && i < blkid_partlist_numof_partitions(table); ++i) {
    blkid_partition part = blkid_partlist_get_partition(table, i);
    const auto from = static_cast<std::uint64_t>(blkid_partition_get_start(part)) * sector_bytes;
    const auto bytes = static_cast<std::uint64_t>(blkid_partition_get_size(part)) * sector_bytes;
    layout.needs_uefi |= is_efi_partition(type_of(part)) && !has_boot_code;
    if (bytes > size && from + bytes <= disk_size && may_hold_linux(type_of(part))) {
      start = from;
      size = bytes;
      const char* uuid = blkid_partition_get_uuid(part);
      layout.root_partition = static_cast<unsigned>(blkid_partition_get_partno(part));
      layout.partition_uuid = uuid != nullptr ? uuid : "";
    }
  }
  const DiskProbe root(image, start, size > 0 ? size : disk_size, scratch);
  blkid_do_fullprobe(root.get());
  layout.file_system = root.value("TYPE");
  layout.file_system_uuid = root.value("UUID");
  return layout;
}

}  // namespace culprit::vm
