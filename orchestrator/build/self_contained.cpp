#include "build/self_contained.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "build/copy.h"
#include "model/errors.h"
#include "vm/host/elf_file.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

namespace fs = std::filesystem;

using vm::is_within;

/// A string by which an ELF file names libraries or their folders.
struct LibraryPath {
  std::string text;
  std::size_t offset = 0;  ///< In the file.
  bool names_folders = false;
};

std::vector<LibraryPath> library_paths_of(const fs::path& file) {
  const vm::ElfFile elf(file);
  std::vector<LibraryPath> paths;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    GElf_Shdr strings{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC ||
        gelf_getshdr(elf_getscn(elf.get(), header.sh_link), &strings) == nullptr) {
      continue;
    }
    GElf_Dyn entry{};
    for (int i = 0; gelf_getdyn(elf_getdata(section, nullptr), i, &entry) != nullptr; ++i) {
      const bool names_folders = entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH;
      const char* text = elf_strptr(elf.get(), header.sh_link, entry.d_un.d_val);
      if ((names_folders || entry.d_tag == DT_NEEDED) && text != nullptr) {
        paths.push_back({text, strings.sh_offset + entry.d_un.d_val, names_folders});
      }
    }
  }
  return paths;
}

/// What follows the new end stays, since a symbol's name may share the old string's tail.
void overwrite_string(const fs::path& file, std::size_t offset, const std::string& text) {
  const fs::perms mode = fs::status(file).permissions();
  fs::permissions(file, fs::perms::owner_write, fs::perm_options::add);
  const vm::Descriptor descriptor = vm::Descriptor::open(file, O_WRONLY);
  if (lseek(descriptor.number(), static_cast<off_t>(offset), SEEK_SET) < 0) {
    vm::throw_errno("seek in " + file.string());
  }
  descriptor.write(text + '\0');
  fs::permissions(file, mode);
}

void repoint(const fs::path& link, const fs::path& target) {
  fs::remove(link);
  fs::create_symlink(target, link);
}

class Detacher {
 public:
  explicit Detacher(const fs::path& out) : out_(out), builder_(out.parent_path()) {}

  void detach_all() {
    queue(out_);
    for (; !queue_.empty(); queue_.pop_front()) {
      const fs::path path = queue_.front();
      if (fs::is_symlink(path)) {
        detach_link(path);
        continue;
      }
      if (fs::hard_link_count(path) > 1) {
        replace_by_copy(path, path);
      }
      relink_libraries(path);
    }
  }

 private:
  /// Sorted, so that equal builds give equal artifacts.
  void queue(const fs::path& folder) {
    std::vector<fs::path> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_symlink() || entry.is_regular_file()) {
        found.push_back(entry.path());
      }
    }
    std::ranges::sort(found);
    queue_.insert(queue_.end(), found.begin(), found.end());
  }

  static void replace_by_copy(const fs::path& path, const fs::path& original) {
    const fs::path copy = path.string() + ".detached";
    copy_sparsely(original, copy);
    fs::remove(path);
    fs::rename(copy, path);
  }

  void detach_link(const fs::path& link) {
    const fs::path written = fs::read_symlink(link);
    const fs::path named = link.parent_path() / written;
    std::error_code dangles;
    const fs::path target = fs::canonical(link, dangles);
    const bool stays_inside = written.is_relative() && is_within(named, out_);
    if (dangles || stays_inside) {
      return;
    }
    // Anything else could be another commit's by the time of a run, as Bazel's folders are.
    const bool is_data = fs::is_regular_file(target) || fs::is_directory(target);
    if (!is_within(target, builder_) && (!is_data || vm::belongs_to_system(target))) {
      if (written.is_relative() || is_within(named, builder_)) {
        repoint(link, target);
      }
    } else if (is_within(builder_, target)) {
      throw model::InputError(fmt::format(
          "the build links {} to a folder around its checkout; link or copy only what the "
          "workload needs into $CULPRIT_OUT",
          link.lexically_relative(out_).string()));
    } else if (const fs::path copy = place_in_artifact(target); !copy.empty()) {
      repoint(link, copy.lexically_relative(link.parent_path()));
    } else if (fs::is_directory(target)) {
      copy_folder(link, target);
    } else {
      replace_by_copy(link, target);
      queue_.push_back(link);
    }
  }

  /// Empty if the artifact does not hold it yet.
  fs::path place_in_artifact(const fs::path& target) const {
    for (const auto& [original, copy] : copied_folders_) {
      if (is_within(target, original)) {
        return target == original ? copy : copy / target.lexically_relative(original);
      }
    }
    return is_within(target, out_) ? target : fs::path();
  }

  void copy_folder(const fs::path& link, const fs::path& folder) {
    replace_by_copy(link, folder);
    copied_folders_[folder] = link;
    // Relative links that leave the folder must go on meaning what they did.
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_symlink()) {
        const fs::path named = entry.path().parent_path() / fs::read_symlink(entry);
        if (!is_within(named, folder)) {
          repoint(link / entry.path().lexically_relative(folder), named);
        }
      }
    }
    queue(link);
  }

  void relink_libraries(const fs::path& file) {
    for (const LibraryPath& path : library_paths_of(file)) {
      std::vector<std::string> parts;
      boost::split(parts, path.text, [&](char sign) { return path.names_folders && sign == ':'; });
      for (std::string& part : parts) {
        if (is_within(part, builder_)) {
          const fs::path named = fs::path(part).lexically_normal();
          const fs::path place = path.names_folders
                                     ? library_folder(named)
                                     : library_folder(named.parent_path()) / named.filename();
          part = "$ORIGIN/" + place.lexically_relative(file.parent_path()).string();
        }
      }
      const std::string text = fmt::format("{}", fmt::join(parts, ":"));
      if (text != path.text && text.size() <= path.text.size()) {
        overwrite_string(file, path.offset, text);
      }
    }
  }

  /// Where the artifact has the shared libraries of `folder`: all, since any may be a plug-in.
  fs::path library_folder(const fs::path& folder) {
    if (is_within(folder, out_)) {
      return folder;
    }
    const auto [known, is_new] = library_folders_.try_emplace(
        folder, out_ / ".libraries" / std::to_string(library_folders_.size()));
    if (is_new) {
      fs::create_directories(known->second);
      std::error_code missing;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
        const std::string name = entry.path().filename();
        if (entry.is_regular_file() &&
            (name.ends_with(".so") || name.find(".so.") != std::string::npos)) {
          fs::copy_file(entry.path(), known->second / name);
        }
      }
      queue(known->second);
    }
    return known->second;
  }

  fs::path out_;
  fs::path builder_;
  std::deque<fs::path> queue_;
  /// Both from the builder's folders to the artifact's.
  std::map<fs::path, fs::path> copied_folders_;
  std::map<fs::path, fs::path> library_folders_;
};

}  // namespace

void make_self_contained(const fs::path& out) {
  if (fs::is_symlink(out)) {
    const fs::path target = fs::canonical(out);
    fs::remove(out);
    copy_sparsely(target, out);
  }
  Detacher(out).detach_all();
}

}  // namespace culprit::build
