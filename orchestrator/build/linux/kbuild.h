#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "build/toolchain.h"
#include "build/workspace.h"
#include "config/settings.h"
#include "vm/host/process.h"

namespace culprit::build {

/// How to call the kernel's make for one architecture and toolchain. `build` must outlive it.
class Kbuild {
 public:
  Kbuild(const config::Machine& machine, const config::Build& build);

  const std::string& arch() const { return arch_; }
  std::string compiler() const;
  /// The program that does the job of binutils' `name`, such as "ld" or "nm".
  std::string binutil(const std::string& name) const;

  bool is_for_another_arch(const std::string& path) const;

  /// Where a tree may leave the bootable kernel. The file's name is its make target.
  std::vector<std::filesystem::path> images() const;

  /// make for the workspace's tree, without a target.
  vm::Command make(const Workspace& workspace, const Toolchain& toolchain) const;

  /// What make is told so that equal sources give equal kernels.
  static std::map<std::string, std::string> fixed_environment();

 private:
  /// `name` as LLVM=1, LLVM=-19 or LLVM=/some/folder/ would have it; empty without LLVM.
  std::string llvm_tool(const std::string& name) const;
  std::string host_compiler(const Toolchain& toolchain) const;

  const config::Build* build_;
  std::string arch_;
  std::string cross_prefix_;
};

}  // namespace culprit::build
