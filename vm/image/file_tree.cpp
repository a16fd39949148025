#include "vm/image/file_tree.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <iterator>
#include <utility>

#include "vm/host/files.h"

namespace culprit::vm {

namespace fs = std::filesystem;

void FileTree::put(const fs::path& path, Entry entry) {
  // Below the root first, where ".." leads nowhere.
  std::string name = (fs::path("/") / path).lexically_normal().relative_path();
  if (name.ends_with('/')) {
    name.pop_back();
  }
  if (!name.empty()) {
    entries_[name] = std::move(entry);
  }
}

void FileTree::add_folder(const fs::path& path) { put(path, {}); }

void FileTree::add_text(const fs::path& path, std::string_view text, bool executable) {
  put(path, {.kind = Kind::File,
             .executable = executable,
             .text = std::string(text),
             .size = text.size()});
}

void FileTree::add_link(const fs::path& path, const fs::path& target) {
  put(path, {.kind = Kind::Link, .text = target});
}

void FileTree::add_device(const fs::path& path, std::uint64_t number) {
  put(path, {.kind = Kind::Device, .device = number});
}

void FileTree::put_host_file(const fs::path& path, const fs::path& source) {
  const bool executable = (fs::status(source).permissions() & fs::perms::owner_exec) != fs::perms{};
  put(path, {.kind = Kind::File,
             .executable = executable,
             .source = source,
             .size = fs::file_size(source)});
}

void FileTree::add_from_host(const fs::path& path, const fs::path& source) {
  if (!fs::is_directory(source)) {
    put_host_file(path.has_filename() ? path : path / source.filename(), source);
    return;
  }
  add_folder(path);
  for (const auto& found : fs::recursive_directory_iterator(source)) {
    const fs::path inside = path / found.path().lexically_relative(source);
    if (found.is_symlink()) {
      add_link(inside, fs::read_symlink(found));
    } else if (found.is_directory()) {
      add_folder(inside);
    } else if (found.is_regular_file()) {
      put_host_file(inside, found);
    }
  }
}

void FileTree::add_all(const FileTree& other) {
  for (const auto& [name, entry] : other.entries_) {
    entries_[name] = entry;
  }
}

void FileTree::add_parents() {
  for (const auto& [name, entry] : entries_) {
    fs::path parent = fs::path(name).parent_path();
    while (!parent.empty() && entries_.try_emplace(parent).second) {
      parent = parent.parent_path();
    }
  }
}

std::uint64_t FileTree::size() const {
  std::uint64_t total = 0;
  for (const auto& [name, entry] : entries_) {
    total += entry.size;
  }
  return total;
}

std::string FileTree::fingerprint() const {
  std::string text;
  for (const auto& [name, entry] : entries_) {
    struct stat status{};
    if (!entry.source.empty() && ::stat(entry.source.c_str(), &status) != 0) {
      throw_errno("read " + entry.source.string());
    }
    // The time of the last change, unlike that of the last modification, cannot be set back.
    fmt::format_to(std::back_inserter(text), "{}\n{} {} {} {} {}.{}\n{}\n", name,
                   static_cast<int>(entry.kind), entry.executable, entry.size, status.st_ino,
                   status.st_ctim.tv_sec, status.st_ctim.tv_nsec, entry.text);
  }
  return text;
}

}  // namespace culprit::vm
