#include "vm/qemu/firmware.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "vm/host/files.h"
#include "vm/image/disk_image.h"

namespace culprit::vm {
namespace {

/// The format is that of QEMU's docs/interop/firmware.json.
bool is_plain_uefi_for(nlohmann::json& firmware, const std::string& arch) {
  const auto lists = [&](const char* field, const char* word) {
    return std::count(firmware[field].begin(), firmware[field].end(), word) > 0;
  };
  return firmware.is_object() && lists("interface-types", "uefi") &&
         !lists("features", "secure-boot") && firmware["mapping"].contains("nvram-template") &&
         std::any_of(firmware["targets"].begin(), firmware["targets"].end(),
                     [&](nlohmann::json& target) { return target["architecture"] == arch; });
}

std::string flash_drive(const nlohmann::json& file, std::string_view mode) {
  return fmt::format("if=pflash,format={},{}=on,file={}", file.value("format", "raw"), mode,
                     option_value(file.value("filename", "")));
}

}  // namespace

std::vector<std::string> uefi_arguments(const MachineSpec& machine,
                                        const std::filesystem::path& folder) {
  std::error_code absent;
  const std::set<std::filesystem::path> by_priority(
      std::filesystem::directory_iterator(folder, absent), std::filesystem::directory_iterator());
  for (const std::filesystem::path& file : by_priority) {
    auto firmware = nlohmann::json::parse(read_file(file), nullptr, false);
    if (is_plain_uefi_for(firmware, machine.arch)) {
      return {"-drive", flash_drive(firmware["mapping"]["executable"], "readonly"), "-drive",
              flash_drive(firmware["mapping"]["nvram-template"], "snapshot")};
    }
  }
  throw SetupError(fmt::format(
      "the disk needs UEFI firmware; install {}, or name a firmware in machine.qemu_args",
      machine.is_x86() ? "ovmf" : "qemu-efi-" + machine.arch));
}

}  // namespace culprit::vm
