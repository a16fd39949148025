#include "build/artifact.h"

#include <fmt/format.h>

#include <ranges>
#include <set>
#include <string_view>
#include <utility>

#include "build/kconfig.h"
#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::build {

// A bzImage ends its first sector as a disk does, so the kernels' marks are looked for first.
const char* artifact_name_for(const std::filesystem::path& file) {
  const std::string head = vm::read_file(file, 4096);
  const auto has = [&](std::size_t offset, std::string_view mark) {
    return head.size() >= offset && std::string_view(head).substr(offset).starts_with(mark);
  };
  if (has(0x202, "HdrS") || has(0, "\177ELF") || has(0, "MZ") || has(0x38, "ARMd")) {
    return artifact::kernel;
  }
  const bool is_disk = has(0, "QFI\xfb") || has(510, "\x55\xaa") || has(1080, "\x53\xef") ||
                       file.extension() == ".img" || file.extension() == ".raw";
  return is_disk ? artifact::disk : artifact::kernel;
}

std::vector<std::string> config_changes(const std::filesystem::path& before,
                                        const std::filesystem::path& after) {
  if (!std::filesystem::is_regular_file(before / artifact::config) ||
      !std::filesystem::is_regular_file(after / artifact::config)) {
    return {};
  }
  const Kconfig old_options = Kconfig::parse(vm::read_file(before / artifact::config));
  const Kconfig new_options = Kconfig::parse(vm::read_file(after / artifact::config));
  // Options that both sides have come first: the others mostly follow from those, or are new.
  std::set<std::pair<bool, std::string>> changes;
  for (const Kconfig* side : {&old_options, &new_options}) {
    for (const std::string& name : side->names()) {
      const auto shown = [&](const Kconfig& options) {
        return options.mentions(name) ? options.value(name) : "absent";
      };
      if (old_options.value(name) != new_options.value(name)) {
        changes.emplace(!old_options.mentions(name) || !new_options.mentions(name),
                        support::one_line(fmt::format("CONFIG_{}: {} -> {}", name,
                                                      shown(old_options), shown(new_options))));
      }
    }
  }
  const auto lines = changes | std::views::values;
  return {lines.begin(), lines.end()};
}

}  // namespace culprit::build
