#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "machine/lab/lab_link.h"

namespace culprit::machine {

/// An artifact's parts, each under the name that it has on a lab machine.
class LabKernel {
 public:
  /// Throws vm::SetupError if the artifact has no Linux kernel.
  explicit LabKernel(std::filesystem::path artifact);

  /// `stock` is the machine's answer to the order "take", here and below.
  bool is_installed(const LabAnswer& stock) const;
  /// Writes a tar archive of all that the machine lacks.
  void pack_missing(const LabAnswer& stock, const std::filesystem::path& file) const;

  std::string release;  ///< As `uname -r` prints it.
  std::string kernel;
  std::string modules;
  std::string initrd;

 private:
  std::filesystem::path artifact_;
  std::map<std::string, std::string> module_files_;  ///< Their digests, by path.
  std::string module_list_;
  std::string config_;
};

}  // namespace culprit::machine
