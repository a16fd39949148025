#include "machine/lab/lab_kernel.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "support/digest.h"
#include "vm/host/files.h"
#include "vm/image/archives.h"

namespace culprit::machine {
namespace {

namespace fs = std::filesystem;

/// An x86 image is compressed, but its header points at the version
/// (Documentation/arch/x86/boot.rst).
std::string release_of(const fs::path& kernel) {
  constexpr std::size_t header = 0x200;
  const std::string start = vm::read_file(kernel, 0x10000 + (2 * header));
  std::string text;
  if (start.size() > 2 * header && start.substr(header + 2, 4) == "HdrS") {
    const std::size_t offset = header + static_cast<unsigned char>(start[0x20E]) +
                               (std::size_t{256} * static_cast<unsigned char>(start[0x20F]));
    text = "Linux version " + start.substr(std::min(offset, start.size()), 80);
  } else {
    text = vm::read_decompressed(kernel);
  }
  std::string release;
  if (!RE2::PartialMatch(text, RE2(R"(Linux version (\d[\w.+~-]{0,63}) )", RE2::Latin1),
                         &release)) {
    throw vm::SetupError(
        "the artifact's `kernel` does not say which Linux it is. Give a bzImage, an Image or a "
        "vmlinux");
  }
  return release;
}

}  // namespace

LabKernel::LabKernel(fs::path artifact) : artifact_(std::move(artifact)) {
  if (!fs::is_regular_file(artifact_ / "kernel")) {
    throw vm::SetupError(
        "a lab machine boots the file `kernel` of an artifact, and this one has none");
  }
  release = release_of(artifact_ / "kernel");
  kernel = "kernel-" + support::digest_of_bytes(vm::read_file(artifact_ / "kernel"));
  if (const fs::path folder = artifact_ / "modules"; fs::is_directory(folder)) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file()) {
        module_files_[entry.path().lexically_relative(folder)] =
            support::digest_of_path(entry.path());
      }
    }
  }
  for (const auto& [path, digest] : module_files_) {
    module_list_ += fmt::format("{} {}\n", digest, path);
  }
  // The tools that make an initramfs ask the config how they may compress it.
  config_ =
      fs::exists(artifact_ / "config") ? vm::read_file(artifact_ / "config") : "CONFIG_RD_GZIP=y\n";
  modules = "modules-" + support::digest_of_bytes(module_list_);
  initrd = "initrd-" + support::digest_of_bytes(release + modules + config_);
}

bool LabKernel::is_installed(const LabAnswer& stock) const {
  return stock.has(kernel) && stock.has(modules) && stock.has(initrd);
}

void LabKernel::pack_missing(const LabAnswer& stock, const fs::path& file) const {
  vm::FileTree tree;
  tree.add_text("config", config_);
  if (!stock.has(kernel)) {
    tree.add_from_host("kernel", artifact_ / "kernel");
  }
  if (!stock.has(modules)) {
    // The machine starts from its latest modules, whose index it may have made itself.
    auto missing = module_files_;
    std::string removed =
        missing.contains("modules.dep.bin") ? "" : std::string("modules.dep.bin") + '\0';
    re2::StringPiece rest(stock.output.out);
    static const RE2 listed(R"((?m)^file (\w+) (.+)$)", RE2::Latin1);
    for (std::string digest, path; RE2::FindAndConsume(&rest, listed, &digest, &path);) {
      if (!module_files_.contains(path)) {
        removed += path + '\0';
      } else if (module_files_.at(path) == digest) {
        missing.erase(path);
      }
    }
    for (const auto& [path, digest] : missing) {
      tree.add_from_host("modules/" + path, artifact_ / "modules" / path);
    }
    tree.add_text("modules/culprit-files", module_list_);
    tree.add_text("removed", removed);
  }
  vm::write_tar(tree, file);
}

}  // namespace culprit::machine
