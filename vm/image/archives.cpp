#include "vm/image/archives.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>
#include <vector>

#include "vm/host/files.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

constexpr std::size_t archive_block = std::size_t{1} << 16U;

[[noreturn]] void throw_archive_error(const Archive& failed, const std::string& action) {
  const int number = archive_errno(failed.get());
  const char* detail = archive_error_string(failed.get());
  throw std::system_error(number > 0 ? number : EIO, std::generic_category(),
                          "cannot " + action + " (" + (detail != nullptr ? detail : "") + ")");
}

class ArchiveWriter {
 public:
  ArchiveWriter(const fs::path& file, int format)
      : name_(file), file_(Descriptor::open(file, O_WRONLY | O_CREAT | O_TRUNC)) {
    archive_write_set_format(archive_.get(), format);
    archive_write_set_bytes_per_block(archive_.get(), archive_block);
    archive_write_set_bytes_in_last_block(archive_.get(), archive_block);
    check(archive_write_open_fd(archive_.get(), file_.number()));
  }

  void add(const std::string& name, const FileTree::Entry& entry) {
    constexpr std::time_t start_of_2020 = 1'577'836'800;
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(archive_entry_new(),
                                                                               archive_entry_free);
    archive_entry_set_pathname(header.get(), name.c_str());
    archive_entry_set_mtime(header.get(), start_of_2020, 0);
    archive_entry_set_nlink(header.get(), 1);
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(entry.size));
    archive_entry_set_mode(header.get(), mode_of(entry));
    if (entry.kind == FileTree::Kind::Link) {
      archive_entry_set_symlink(header.get(), entry.text.c_str());
    }
    if (entry.kind == FileTree::Kind::Device) {
      archive_entry_set_rdev(header.get(), entry.device);
    }
    check(archive_write_header(archive_.get(), header.get()));
    if (!entry.source.empty()) {
      copy(entry.source);
    } else if (entry.size > 0) {
      check(archive_write_data(archive_.get(), entry.text.data(), entry.text.size()));
    }
  }

  void add_all_and_close(const FileTree& tree) {
    for (const auto& [name, entry] : tree.entries()) {
      add(name, entry);
    }
    check(archive_write_close(archive_.get()));
  }

 private:
  static mode_t mode_of(const FileTree::Entry& entry) {
    if (entry.kind == FileTree::Kind::File) {
      return AE_IFREG | (entry.executable ? 0755U : 0644U);
    }
    if (entry.kind == FileTree::Kind::Device) {
      return AE_IFCHR | 0666U;
    }
    return entry.kind == FileTree::Kind::Link ? AE_IFLNK | 0777U : AE_IFDIR | 0755U;
  }

  void copy(const fs::path& source) {
    const auto input = Descriptor::open(source, O_RDONLY);
    while (const ssize_t count = ::read(input.number(), chunk_.data(), chunk_.size())) {
      if (count < 0) {
        throw_errno("read " + source.string());
      }
      check(archive_write_data(archive_.get(), chunk_.data(), static_cast<std::size_t>(count)));
    }
  }

  // A warning is about a name that the locale cannot spell, whose bytes are stored all the same.
  void check(la_ssize_t status) const {
    if (status < ARCHIVE_WARN) {
      throw_archive_error(archive_, "write " + name_);
    }
  }

  std::string name_;
  Descriptor file_;
  Archive archive_{archive_write_new(), archive_free};
  std::vector<char> chunk_ = std::vector<char>(archive_block);
};

/// Appends the current member to `bytes`. False if it is damaged or uses up `room`.
bool read_member(const Archive& reader, std::string& bytes, std::size_t& room) {
  std::vector<char> chunk(archive_block);
  while (const la_ssize_t count = archive_read_data(reader.get(), chunk.data(), chunk.size())) {
    if (count < 0 || static_cast<std::size_t>(count) > room) {
      return false;
    }
    bytes.append(chunk.data(), static_cast<std::size_t>(count));
    room -= static_cast<std::size_t>(count);
  }
  return true;
}

Archive tar_reader() {
  Archive reader(archive_read_new(), archive_free);
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_cpio(reader.get());
  return reader;
}

Members read_members(const Archive& reader, std::size_t room) {
  Members members;
  archive_entry* header = nullptr;
  while (true) {
    const int status = archive_read_next_header(reader.get(), &header);
    if (status == ARCHIVE_EOF) {
      return members;
    }
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      return {};
    }
    const char* name = archive_entry_pathname(header);
    if (name != nullptr && archive_entry_filetype(header) == AE_IFREG &&
        !read_member(reader, members[fs::path(name).filename()], room)) {
      return {};
    }
  }
}

}  // namespace

void write_initramfs(FileTree tree, const fs::path& file) {
  // The kernel, unlike tar, makes no folder by itself.
  tree.add_parents();
  ArchiveWriter(file, ARCHIVE_FORMAT_CPIO_SVR4_NOCRC).add_all_and_close(tree);
}

void write_tar(const FileTree& tree, const fs::path& file, const fs::path& label) {
  // GNU's way of storing long names is the one that old BSDs understand too.
  ArchiveWriter writer(file, ARCHIVE_FORMAT_TAR_GNUTAR);
  if (!label.empty()) {
    writer.add(label.relative_path(), {.kind = FileTree::Kind::File});
  }
  writer.add_all_and_close(tree);
}

Members read_tar(std::string_view bytes, std::size_t limit) {
  const Archive reader = tar_reader();
  if (archive_read_open_memory(reader.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) {
    return {};
  }
  return read_members(reader, limit);
}

Members read_tar_file(const fs::path& file, std::size_t limit) {
  const auto input = Descriptor::open(file, O_RDONLY);
  const Archive reader = tar_reader();
  if (archive_read_open_fd(reader.get(), input.number(), archive_block) != ARCHIVE_OK) {
    return {};
  }
  return read_members(reader, limit);
}

std::string read_decompressed(const fs::path& file) {
  const Archive reader(archive_read_new(), archive_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_xz(reader.get());
  archive_read_support_filter_zstd(reader.get());
  archive_read_support_format_raw(reader.get());
  archive_entry* header = nullptr;
  std::string bytes;
  std::size_t room = std::size_t{1} << 30U;
  if (archive_read_open_filename(reader.get(), file.c_str(), archive_block) != ARCHIVE_OK ||
      archive_read_next_header(reader.get(), &header) != ARCHIVE_OK ||
      !read_member(reader, bytes, room)) {
    throw_archive_error(reader, "read " + file.string());
  }
  return bytes;
}

}  // namespace culprit::vm
