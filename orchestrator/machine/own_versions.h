#pragma once

#include <string>

#include "model/result.h"

// The versions of culprit's own parts in a measurement. An edit that changes what is timed or
// counted needs a new one, which starts new series. The test OwnVersions notices every edit.
namespace culprit::machine::own_version {

inline constexpr int kernel_arguments = 1;
inline constexpr int emulator_arguments = 1;
inline constexpr int kvm_arguments = 2;
/// For a guest of the host's system and architecture, which runs culprit's helpers, and a rig.
inline constexpr int scripts = 1;
inline constexpr int scripts_without_helpers = 2;
inline constexpr int download_server = 1;
inline constexpr int plugin = 1;

/// A first version is no fact.
inline model::Facts::value_type fact(const std::string& part, int version) {
  return {"culprit's " + part, version > 1 ? std::to_string(version) : ""};
}

}  // namespace culprit::machine::own_version
