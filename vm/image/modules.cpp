#include "vm/image/modules.h"

#include <libkmod.h>

#include <memory>
#include <set>
#include <sstream>

#include "vm/host/files.h"
#include "vm/image/archives.h"
#include "vm/image/disk_image.h"

namespace culprit::vm {
namespace {

namespace fs = std::filesystem;

struct LoadOrder {
  std::set<std::string> seen;
  std::vector<fs::path> files;

  /// Frees the list.
  void add(kmod_list* modules) {
    kmod_list* entry = nullptr;
    kmod_list_foreach(entry, modules) {
      kmod_module* module = kmod_module_get_module(entry);
      if (seen.insert(kmod_module_get_name(module)).second &&
          kmod_module_get_path(module) != nullptr) {
        kmod_list* before = nullptr;
        kmod_list* after = nullptr;
        kmod_module_get_softdeps(module, &before, &after);
        add(kmod_module_get_dependencies(module));
        add(before);
        files.emplace_back(kmod_module_get_path(module));
        add(after);
      }
      kmod_module_unref(module);
    }
    kmod_module_unref_list(modules);
  }
};

}  // namespace

void index_modules(const fs::path& modules, const fs::path& folder) {
  fs::create_directories(folder / indexed_modules);
  for (const auto& found : fs::recursive_directory_iterator(modules)) {
    fs::path link = folder / indexed_modules / found.path().lexically_relative(modules);
    if (found.is_directory()) {
      fs::create_directory(link);
    } else if (link.extension() == ".gz") {
      // Debian's kmod reads every other compression.
      write_file(link.replace_extension(), read_decompressed(found));
    } else if (found.is_regular_file()) {
      fs::create_symlink(fs::absolute(found), link);
    }
  }
  run_tool({"depmod", "--config", "/dev/null", "--basedir", folder,
            fs::path(indexed_modules).filename()},
           "kmod");
}

std::vector<fs::path> modules_in_load_order(const fs::path& indexed, const std::string& names) {
  const char* const no_host_config = nullptr;
  const std::unique_ptr<kmod_ctx, decltype(&kmod_unref)> index(
      kmod_new(indexed.c_str(), &no_host_config), kmod_unref);
  LoadOrder order;
  std::istringstream words(names);
  for (std::string name; words >> name;) {
    kmod_list* found = nullptr;
    kmod_module_new_from_lookup(index.get(), name.c_str(), &found);
    order.add(found);
  }
  return order.files;
}

}  // namespace culprit::vm
