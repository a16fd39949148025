#include "support/roots.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "model/errors.h"
#include "support/digest.h"
#include "vm/host/files.h"

namespace culprit::support {

namespace fs = std::filesystem;

fs::path cache_of_roots() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache == nullptr && home == nullptr) {
    throw model::InputError("a root file system needs a cache folder; set HOME or XDG_CACHE_HOME");
  }
  return (cache != nullptr ? fs::path(cache) : fs::path(home) / ".cache") / "culprit/roots";
}

namespace {

std::vector<fs::path> files_of_root(const fs::path& source, const TopFolders& counts) {
  if (!fs::is_directory(source)) {
    return {source};
  }
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(source,
                                              fs::directory_options::skip_permission_denied);
       entry != fs::recursive_directory_iterator(); ++entry) {
    if (entry.depth() == 0 && !counts(entry->path().filename())) {
      entry.disable_recursion_pending();
    } else {
      files.push_back(entry->path());
    }
  }
  return files;
}

}  // namespace

std::string digest_of_root(const fs::path& source, const TopFolders& counts) {
  const std::vector<fs::path> files = files_of_root(source, counts);
  model::Facts states;
  for (const fs::path& file : files) {
    struct stat status{};
    lstat(file.c_str(), &status);
    states[file] = fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec);
  }
  const fs::path memo = cache_of_roots() / (digest_of_facts(states) + ".digest");
  if (!fs::exists(memo)) {
    model::Facts contents;
    for (const fs::path& file : files) {
      std::string& entry = contents[file.lexically_relative(source)];
      if (fs::is_symlink(file)) {
        entry = "link " + fs::read_symlink(file).string();
      } else if (fs::is_regular_file(file) && access(file.c_str(), R_OK) == 0) {
        entry = digest_of_path(file);
      }
    }
    fs::create_directories(memo.parent_path());
    vm::publish_file(memo, digest_of_facts(contents));
  }
  return vm::read_file(memo);
}

}  // namespace culprit::support
