#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <unordered_map>

#include "history/checkout.h"

namespace culprit::build {

/// Keeps a kernel's compiled objects for the clean builds that try a failure again. It gives one
/// back only if all that the compiler listed as read has the same contents. Unlike ccache, it costs
/// a fresh build nothing to fill, and also spares what kbuild does to each object afterwards.
class ObjectStore {
 public:
  /// `tools` stands for whatever else shapes every object. `files` must outlive the store.
  ObjectStore(std::filesystem::path folder, std::filesystem::path tree, std::string tools,
              std::span<const history::TrackedFile> files);

  bool empty() const { return !std::filesystem::exists(folder_); }
  /// Puts those objects into the tree that it lacks and that a compile would give.
  void restore();
  /// Takes in the tree's objects that were compiled since that time.
  void keep(std::filesystem::file_time_type since);

 private:
  /// Of an object and all that went into it; empty if that cannot be known.
  std::string digest_of(const std::filesystem::path& root, const std::filesystem::path& object);
  const std::string& digest_of_input(const std::string& path);

  std::filesystem::path folder_;
  std::filesystem::path tree_;
  std::string tools_;
  /// By file name. One more file of a header's name may hide that header.
  std::unordered_map<std::string, std::size_t> namesakes_;
  std::unordered_map<std::string, std::string> inputs_;
};

}  // namespace culprit::build
