#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace culprit::build {

/// The date of everything in an image, in seconds since 1970: the start of 2000.
inline constexpr auto image_time = "946684800";

/// A root file system on its way into an image, made without root: the files belong to whoever
/// builds, and a manifest in mtree format tells makefs their real owners and modes.
class StagedRoot {
 public:
  /// `metalog` is the manifest that an unprivileged install wrote.
  StagedRoot(std::filesystem::path folder, const std::string& metalog);

  /// Empty if the file is missing.
  std::string read(const std::string& path) const;
  /// Adds or replaces a file of root's, with its folders, leaving alone any hard link to the old
  /// one.
  void put(const std::string& path, const std::string& bytes, unsigned mode = 0644);
  /// Puts `lines` at the end of a file, where they overrule what it says.
  void append(const std::string& path, const std::string& lines);

  /// Each path once, after its folder, and with nothing that differs between equal builds.
  std::string manifest() const;

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::string> attributes_;  ///< By "./path".
};

}  // namespace culprit::build
