#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "build/job.h"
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

  /// The bootable kernel, relative to the tree. Its file name is its make target.
  std::filesystem::path image() const;

  vm::Command make(const Job& job, const std::vector<std::string>& arguments) const;

 private:
  /// `name` as LLVM=1, LLVM=-19 or LLVM=/some/folder/ would have it; empty without LLVM.
  std::string llvm_tool(const std::string& name) const;

  const config::Build* build_;
  std::string arch_;
  std::string cross_prefix_;
};

}  // namespace culprit::build
