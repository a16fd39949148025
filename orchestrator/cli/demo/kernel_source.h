#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace culprit::cli::demo {

struct SourceFile {
  enum class Kind { Plain, Executable, Link };
  std::string path;  ///< Without the archive's top folder.
  Kind kind = Kind::Plain;
  std::string bytes;  ///< For a link, its target.
};

/// The archive of the distribution's linux-source package. Throws model::InputError without one.
std::filesystem::path installed_kernel_source();

/// Hands `take` the files of the archive, except for most of those that a tiny x86 kernel does
/// without: other architectures, drivers, sound and documentation. Throws model::InputError.
void read_kernel_source(const std::filesystem::path& archive,
                        const std::function<void(SourceFile)>& take);

}  // namespace culprit::cli::demo
