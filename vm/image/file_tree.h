#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace culprit::vm {

/// A plan of a guest's files. Host files are only read when it is written as an archive.
class FileTree {
 public:
  enum class Kind { Folder, File, Link, Device };

  struct Entry {
    Kind kind = Kind::Folder;
    bool executable = false;
    std::filesystem::path source;  ///< The host file, or empty if `text` is the contents.
    std::string text;              ///< Contents, or a link's target.
    std::uint64_t size = 0;
    std::uint64_t device = 0;  ///< The number of a character device.
  };

  /// A later entry replaces an earlier one at the same path.
  void add_folder(const std::filesystem::path& path);
  void add_text(const std::filesystem::path& path, std::string_view text, bool executable = false);
  void add_link(const std::filesystem::path& path, const std::filesystem::path& target);
  void add_device(const std::filesystem::path& path, std::uint64_t number);
  /// A file, or a folder with all that it holds. Links inside a folder stay links.
  void add_from_host(const std::filesystem::path& path, const std::filesystem::path& source);
  void add_all(const FileTree& other);
  /// Adds every folder that some entry lies in.
  void add_parents();

  /// By path without the leading slash, so folders come before what they hold.
  const std::map<std::string, Entry>& entries() const { return entries_; }
  std::uint64_t size() const;

  /// Changes whenever the archive would. It reads no contents, so it is quick for gigabytes.
  std::string fingerprint() const;

 private:
  void put(const std::filesystem::path& path, Entry entry);
  void put_host_file(const std::filesystem::path& path, const std::filesystem::path& source);

  std::map<std::string, Entry> entries_;
};

}  // namespace culprit::vm
