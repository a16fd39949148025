#include "vm/image/modules.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <string_view>
#include <utility>

#include "vm/image/archives.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

std::string module_key(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

/// The words of every "FIELD=a,b c" string in a module's .modinfo section.
std::vector<std::string> modinfo_words(const std::string& module, const std::string& field) {
  std::vector<std::string> words;
  const std::string key = field + "=";
  for (auto at = module.find(key); at != std::string::npos; at = module.find(key, at + 1)) {
    std::string value = module.c_str() + at + key.size();
    std::ranges::replace(value, ',', ' ');
    std::istringstream stream(value);
    for (std::string word; stream >> word;) {
      words.push_back(word);
    }
  }
  return words;
}

class ModuleLoader {
 public:
  explicit ModuleLoader(const fs::path& folder) {
    for (const auto& found : fs::recursive_directory_iterator(folder)) {
      const std::string name = found.path().filename();
      const std::size_t suffix = name.find(".ko");
      if (suffix != std::string::npos && found.is_regular_file()) {
        waiting_.emplace(module_key(name.substr(0, suffix)), found.path());
      }
    }
  }

  void load(const std::string& name) {
    const auto file = waiting_.extract(module_key(name));
    if (file.empty()) {
      return;
    }
    std::string bytes = read_decompressed(file.mapped());
    for (const std::string& needed : modinfo_words(bytes, "depends")) {
      load(needed);
    }
    // An algorithm, such as "crypto-crc32c", has a portable module whose name ends in "_generic".
    constexpr std::string_view crypto = "crypto-";
    for (const std::string& wanted : modinfo_words(bytes, "softdep")) {
      load(wanted);
      load(wanted.substr(wanted.starts_with(crypto) ? crypto.size() : 0) + "_generic");
    }
    load(name + "_generic");
    loaded_.push_back({file.key(), std::move(bytes)});
  }

  std::vector<Module> take() { return std::move(loaded_); }

 private:
  std::map<std::string, fs::path> waiting_;
  std::vector<Module> loaded_;
};

}  // namespace

std::vector<Module> modules_in_load_order(const fs::path& folder,
                                          const std::vector<std::string>& names) {
  if (names.empty() || !fs::is_directory(folder)) {
    return {};
  }
  ModuleLoader loader(folder);
  for (const std::string& name : names) {
    loader.load(name);
  }
  return loader.take();
}

}  // namespace culprit::vm
