#include "build/linux/object_store.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "build/linux/records.h"
#include "support/digest.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

namespace fs = std::filesystem;

/// Stands for an input that makes the assembler read a file of which the compiler knows nothing.
constexpr std::string_view reads_more = "?";

fs::path digest_file_of(const fs::path& object) { return fs::path(object) += ".digest"; }

void link_anew(const fs::path& file, const fs::path& link) {
  fs::create_directories(link.parent_path());
  fs::remove(link);
  fs::create_hard_link(file, link);
}

std::vector<fs::path> objects_in(const fs::path& root) {
  std::vector<fs::path> objects;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.path().native().ends_with(".o") && fs::exists(record_of(entry.path()))) {
      objects.push_back(entry.path().lexically_relative(root));
    }
  }
  return objects;
}

}  // namespace

ObjectStore::ObjectStore(fs::path folder, fs::path tree, std::string tools,
                         std::span<const history::TrackedFile> files)
    : folder_(std::move(folder)), tree_(std::move(tree)), tools_(std::move(tools)) {
  for (const history::TrackedFile& file : files) {
    ++namesakes_[file.path.substr(file.path.rfind('/') + 1)];
  }
}

void ObjectStore::restore() {
  inputs_.clear();
  for (const fs::path& object : objects_in(folder_)) {
    const fs::path digest = digest_file_of(folder_ / object);
    if (!fs::exists(tree_ / object) && fs::exists(digest) &&
        vm::read_file(digest) == digest_of(folder_, object)) {
      link_anew(record_of(folder_ / object), record_of(tree_ / object));
      link_anew(folder_ / object, tree_ / object);
      fs::last_write_time(tree_ / object, fs::file_time_type::clock::now());
    }
  }
}

void ObjectStore::keep(fs::file_time_type since) {
  inputs_.clear();
  for (const fs::path& object : objects_in(tree_)) {
    const bool is_new = fs::last_write_time(record_of(tree_ / object)) >= since;
    if (const std::string digest = is_new ? digest_of(tree_, object) : ""; !digest.empty()) {
      link_anew(record_of(tree_ / object), record_of(folder_ / object));
      link_anew(tree_ / object, folder_ / object);
      vm::write_file(digest_file_of(folder_ / object), digest);
    }
  }
}

std::string ObjectStore::digest_of(const fs::path& root, const fs::path& object) {
  const std::string record = vm::read_file(record_of(root / object));
  // Others are linked, or leave more than the object behind.
  if (record.find("deps_" + object.string() + " :=") == std::string::npos ||
      record.find("-gsplit-dwarf") != std::string::npos) {
    return {};
  }
  std::vector<std::string> inputs = words_of_record(record);
  std::erase(inputs, object.string());
  for (fs::path folder = object; !folder.empty();) {
    folder = folder.parent_path();
    inputs.insert(inputs.end(), {folder / "Makefile", folder / "Kbuild"});
  }
  std::string all =
      tools_ + support::digest_of_bytes(record) + support::digest_of_path(root / object);
  for (const std::string& input : inputs) {
    const std::string& digest = digest_of_input(input);
    if (digest == reads_more) {
      return {};
    }
    all += digest + ' ';
  }
  return support::digest_of_bytes(all);
}

const std::string& ObjectStore::digest_of_input(const std::string& path) {
  const auto [entry, is_new] = inputs_.try_emplace(path);
  std::error_code no_file;
  if (is_new && fs::is_regular_file(tree_ / path, no_file)) {
    const std::string text = vm::read_file(tree_ / path);
    const std::string name = fs::path(path).filename();
    const bool is_source = name.ends_with(".c") || name.ends_with(".h") || name.ends_with(".S");
    entry->second = is_source && text.find(".incbin") != std::string::npos
                        ? std::string(reads_more)
                        : support::digest_of_bytes(text) + std::to_string(namesakes_[name]);
  }
  return entry->second;
}

}  // namespace culprit::build
