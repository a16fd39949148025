#include "cli/demo/kernel_source.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <map>
#include <memory>
#include <utility>

#include "model/errors.h"

namespace culprit::cli::demo {
namespace {

bool is_imported(const std::string& path) {
  // Kconfig reads all of its files whatever the options, and make enters some empty folders.
  static const RE2 needed(
      R"(.*Kconfig[^/]*|(?:drivers|sound|fs|net)/(?:[^/]+/)*(?:Makefile|Kbuild)|arch/(?:x86|um/scripts)/.*|)"
      R"(drivers/(?:base|block|char|clocksource|firmware|nvme|rtc|tty|virtio)/.*|)"
      R"(fs/(?:devpts|ext4|kernfs|notify|proc|ramfs|sysfs|xfs)/.*|net/(?:ipv4|sched)/.*|)"
      R"(tools/(?:arch/x86|build|include|lib|objtool|scripts)/.*)",
      RE2::Latin1);
  static const RE2 bulky(
      R"((?:Documentation|samples|sound|(?:arch|drivers|fs|net|tools)/[^/]+)/.*)", RE2::Latin1);
  return !RE2::FullMatch(path, bulky) || RE2::FullMatch(path, needed);
}

[[noreturn]] void refuse_archive(const std::filesystem::path& path, archive* reader) {
  const char* cause = archive_error_string(reader);
  throw model::InputError(fmt::format(
      "cannot read the kernel's source in {}: {}; install the package linux-source, or give a "
      "tar archive of Linux to --source",
      path.string(), cause != nullptr ? cause : "it is cut short"));
}

}  // namespace

std::filesystem::path installed_kernel_source() {
  static const RE2 name(R"(linux-source-(\d+)\.(\d+)[\d.]*\.tar\.\w+)");
  std::map<std::pair<int, int>, std::filesystem::path> by_version;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator("/usr/src", missing)) {
    std::pair<int, int> version;
    if (RE2::FullMatch(entry.path().filename().string(), name, &version.first, &version.second)) {
      by_version[version] = entry.path();
    }
  }
  if (by_version.empty()) {
    throw model::InputError(
        "the demo needs the kernel's source in /usr/src; run: sudo apt-get install linux-source, "
        "or give a tar archive of Linux to --source");
  }
  return by_version.begin()->second;  // The oldest is the distribution's own, and not a backport.
}

void read_kernel_source(const std::filesystem::path& archive,
                        const std::function<void(SourceFile)>& take) {
  const std::unique_ptr<struct archive, int (*)(struct archive*)> reader(archive_read_new(),
                                                                         archive_read_free);
  archive_read_support_filter_all(reader.get());
  archive_read_support_format_tar(reader.get());
  if (archive_read_open_filename(reader.get(), archive.c_str(), std::size_t{1} << 20U) !=
      ARCHIVE_OK) {
    refuse_archive(archive, reader.get());
  }
  archive_entry* entry = nullptr;
  for (int status = archive_read_next_header(reader.get(), &entry); status != ARCHIVE_EOF;
       status = archive_read_next_header(reader.get(), &entry)) {
    if (status < ARCHIVE_WARN || archive_entry_pathname(entry) == nullptr) {
      refuse_archive(archive, reader.get());
    }
    const std::string name =
        std::filesystem::path(archive_entry_pathname(entry)).lexically_normal();
    SourceFile file{.path = name.substr(name.find('/') + 1)};
    const mode_t mode = archive_entry_mode(entry);
    const bool has_contents = S_ISREG(mode) || S_ISLNK(mode);
    if (!has_contents || !is_imported(file.path)) {
      continue;
    }
    if (S_ISLNK(mode)) {
      file.kind = SourceFile::Kind::Link;
      file.bytes = archive_entry_symlink(entry);
    } else {
      file.kind = (mode & S_IXUSR) != 0 ? SourceFile::Kind::Executable : SourceFile::Kind::Plain;
      file.bytes.resize(static_cast<std::size_t>(archive_entry_size(entry)));
      if (archive_read_data(reader.get(), file.bytes.data(), file.bytes.size()) !=
          archive_entry_size(entry)) {
        refuse_archive(archive, reader.get());
      }
    }
    take(std::move(file));
  }
}

}  // namespace culprit::cli::demo
