#pragma once

#include <filesystem>
#include <string>
#include <vector>

// What an artifact's folder may hold. QEMU needs the kernel, the disk or both.
namespace culprit::build {

namespace artifact {
inline constexpr auto kernel = "kernel";
inline constexpr auto disk = "disk.img";
inline constexpr auto initrd = "initrd";
inline constexpr auto modules = "modules";  ///< What /lib/modules/VERSION holds.
inline constexpr auto symbols = "symbols";  ///< As System.map: "ADDRESS TYPE NAME" on each line.
inline constexpr auto sources = "sources";  ///< "FUNCTION SOURCE-FILE" on each line.
inline constexpr auto config = "config";
}  // namespace artifact

/// artifact::kernel or artifact::disk, by the file's first bytes.
const char* artifact_name_for(const std::filesystem::path& file);

/// How the kernel configs in two artifact folders differ, as lines like "CONFIG_FOO: n -> y".
/// Empty unless both have one.
std::vector<std::string> config_changes(const std::filesystem::path& before,
                                        const std::filesystem::path& after);

}  // namespace culprit::build
