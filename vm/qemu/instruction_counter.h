#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "vm/session/session.h"

namespace culprit::vm {

/// The host's side of the plugin that counts a guest's instructions.
class InstructionCounter {
 public:
  /// Puts the plugin into the session's scratch folder.
  InstructionCounter(const MachineSpec& machine, const Session& session);

  /// The value of QEMU's -plugin.
  std::string plugin_option() const;
  /// Where QEMU is to copy the port that carries the session's markers.
  std::filesystem::path markers() const { return folder_ / "markers"; }
  /// For a guest that prints no markers itself.
  void mark(Stage stage) const;

  /// Once the command has ended, and while QEMU runs. Throws std::system_error if none come.
  BlockCounts counts() const;

 private:
  std::filesystem::path folder_;
  std::filesystem::path plugin_;
  std::uint64_t kernel_start_;
  bool with_calls_;
  bool counts_boot_;
};

/// Nothing if the bytes are not the whole of the plugin's file.
std::optional<BlockCounts> parse_counts(std::string_view bytes);

}  // namespace culprit::vm
