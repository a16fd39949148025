#include "build/linux/kbuild.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <map>

#include "build/inputs.h"
#include "build/linux/old_trees.h"
#include "build/old_c.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

std::string looked_up(const std::map<std::string, std::string>& table, const std::string& key,
                      const std::string& fallback) {
  const auto found = table.find(key);
  return found != table.end() ? found->second : fallback;
}

/// From the names of QEMU and uname to the kernel's.
std::string kernel_arch(const std::string& machine) {
  return looked_up({{"aarch64", "arm64"},
                    {"i686", "i386"},
                    {"loongarch64", "loongarch"},
                    {"ppc64", "powerpc"},
                    {"ppc64le", "powerpc"},
                    {"riscv64", "riscv"},
                    {"s390x", "s390"}},
                   machine, machine);
}

/// Debian's cross compiler for `machine`, or nothing where the host's own will do.
std::string debian_cross_prefix(const std::string& machine, const std::string& host) {
  if (kernel_arch(machine) == kernel_arch(host) || (machine == "i386" && host == "x86_64")) {
    return {};
  }
  return looked_up({{"arm", "arm-linux-gnueabihf-"},
                    {"i386", "i686-linux-gnu-"},
                    {"ppc64", "powerpc64le-linux-gnu-"}},
                   machine, machine + "-linux-gnu-");
}

}  // namespace

Kbuild::Kbuild(const config::Machine& machine, const config::Build& build) : build_(&build) {
  utsname host{};
  uname(&host);
  const std::string target = machine.is_this_host() ? std::string(host.machine) : machine.arch;
  arch_ = variable_of(build, "ARCH", kernel_arch(target));
  cross_prefix_ = variable_of(build, "CROSS_COMPILE", debian_cross_prefix(target, host.machine));
}

std::string Kbuild::llvm_tool(const std::string& name) const {
  const std::string llvm = variable_of(*build_, "LLVM");
  if (llvm.empty()) {
    return {};
  }
  return (llvm.ends_with('/') ? llvm : "") + name + (llvm.starts_with('-') ? llvm : "");
}

std::string Kbuild::compiler() const {
  const std::string clang = llvm_tool("clang");
  const std::string usual = clang.empty() ? cross_prefix_ + "gcc" : clang;
  return build_->compiler.empty() ? variable_of(*build_, "CC", usual) : build_->compiler;
}

std::string Kbuild::binutil(const std::string& name) const {
  const std::string llvm = llvm_tool(name == "ld" ? "ld.lld" : "llvm-" + name);
  return variable_of(*build_, boost::to_upper_copy(name),
                     llvm.empty() ? cross_prefix_ + name : llvm);
}

bool Kbuild::is_for_another_arch(const std::string& path) const {
  const bool is_x86 = arch_ == "x86_64" || arch_ == "i386";
  return path.starts_with("arch/") && path != "arch/Kconfig" &&
         !path.starts_with("arch/" + arch_ + '/') && !(is_x86 && path.starts_with("arch/x86/"));
}

std::vector<std::filesystem::path> Kbuild::images() const {
  if (arch_ == "x86_64" || arch_ == "i386") {  // Each had its own folder until Linux 2.6.24.
    return {"arch/x86/boot/bzImage", "arch/" + arch_ + "/boot/bzImage"};
  }
  return {looked_up({{"arm", "arch/arm/boot/zImage"},
                     {"arm64", "arch/arm64/boot/Image"},
                     {"riscv", "arch/riscv/boot/Image"},
                     {"s390", "arch/s390/boot/bzImage"},
                     {"x86", "arch/x86/boot/bzImage"}},
                    arch_, "vmlinux")};
}

std::string Kbuild::host_compiler(const Toolchain& toolchain) const {
  const std::string clang = llvm_tool("clang");
  const bool is_native = !build_->compiler.empty() && cross_prefix_.empty() &&
                         toolchain.makes_programs(build_->compiler);
  const std::string usual = clang.empty() ? "gcc" : clang;
  return variable_of(*build_, "HOSTCC", is_native ? build_->compiler : usual);
}

std::map<std::string, std::string> Kbuild::fixed_environment() {
  // An empty LOCALVERSION keeps a "+" out of the release's name.
  return {{"KBUILD_BUILD_TIMESTAMP", "Sat Jan  1 00:00:00 UTC 2000"},
          {"KBUILD_BUILD_USER", "culprit"},
          {"KBUILD_BUILD_HOST", "culprit"},
          {"KBUILD_BUILD_VERSION", "1"},
          {"KCONFIG_NOTIMESTAMP", "1"},
          {"LOCALVERSION", ""}};
}

vm::Command Kbuild::make(const Workspace& workspace, const Toolchain& toolchain) const {
  vm::Command command{.arguments = {"make", fmt::format("-j{}", workspace.parallelism())}};
  const auto cached =
      [has_ccache = workspace.compiler_cache().wraps_compilers()](const std::string& compiler) {
        return has_ccache && compiler.find("ccache") == std::string::npos ? "ccache " + compiler
                                                                          : compiler;
      };
  std::map<std::string, std::string> variables = build_->make_variables;
  variables["ARCH"] = arch_;
  variables["CROSS_COMPILE"] = cross_prefix_;
  variables["CC"] = cached(compiler());
  variables["CC"] += standard_option(toolchain, compiler());
  for (const std::string& option : options_for_old_kernel(workspace)) {
    variables["CC"] += toolchain.accepts(compiler(), option) ? ' ' + option : "";
  }
  // A script, since rustc takes HOSTCC for one word, and since only a last option overrules the
  // -Werror of tools/. Old host tools also count on -fcommon.
  const std::string host = host_compiler(toolchain);
  const std::filesystem::path script = workspace.builder().work() / "host-cc";
  vm::write_file(script,
                 fmt::format("#!/bin/sh\nexec {}{} -fcommon \"$@\" -Wno-error\n", cached(host),
                             options_for_old_programs(toolchain, host)),
                 0777);
  variables["HOSTCC"] = script;
  // Debug information, and with it the build id, would otherwise depend on the builder.
  for (const char* flags : {"KCFLAGS", "KAFLAGS"}) {
    variables[flags] =
        fmt::format("-fdebug-prefix-map={}=. {}", workspace.builder().tree().string(),
                    variable_of(*build_, flags));
  }
  // So would __FILE__ in an old tree, which names folders of headers by their whole paths.
  if (toolchain.accepts(compiler(), "-fmacro-prefix-map=a=b")) {
    variables["KCFLAGS"] +=
        fmt::format(" -fmacro-prefix-map={}/=", workspace.builder().tree().string());
  }
  for (const auto& [name, value] : variables) {
    command.arguments.push_back(fmt::format("{}={}", name, value));
  }
  command.env.merge(fixed_environment());
  return command;
}

}  // namespace culprit::build
