#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <cstdlib>
#include <map>
#include <sstream>

#include "build/artifact.h"
#include "build/bsd/bsd_recipe.h"
#include "build/bsd/precompiled.h"
#include "build/bsd/staging.h"
#include "build/inputs.h"
#include "build/old_c.h"
#include "support/digest.h"
#include "vm/host/files.h"
#include "vm/spec/devices.h"

namespace culprit::build {
namespace {

/// A change here can leave the tools' own objects stale in ways that make does not see.
bool is_netbsd_compiler_source(const std::string& path) {
  static const RE2 pattern(R"(^(?:external/gpl3/(?:gcc|binutils)|external/(?:apache2|bsd)/llvm/|)"
                           R"(external/lgpl3/|tools/(?:gcc|binutils|llvm|compat)))",
                           RE2::Latin1);
  return RE2::PartialMatch(path, pattern);
}

/// The variables that decide what the cross compiler is. The others only add or drop tools.
std::map<std::string, std::string> toolchain_variables(
    std::map<std::string, std::string> variables) {
  static const RE2 pattern(
      R"((?:HOST_|HAVE_|MACHINE|TOOLCHAIN|EXTERNAL_|GCC_|BINUTILS_).*|MK(?:LLVM|GCC|PCC|SOFTFLOAT)|PATH)");
  std::erase_if(variables, [](const auto& each) { return !RE2::FullMatch(each.first, pattern); });
  return variables;
}

/// build.sh stops at a relative entry.
std::string absolute_part_of_path() {
  const char* path = std::getenv("PATH");
  std::istringstream entries(path != nullptr ? path : "/usr/bin:/bin");
  std::vector<std::string> kept;
  for (std::string entry; std::getline(entries, entry, ':');) {
    if (entry.starts_with('/')) {
      kept.push_back(entry);
    }
  }
  return fmt::format("{}", fmt::join(kept, ":"));
}

// Old make defines variables in headers, and old GNU make counts on names from inside glibc.
constexpr auto netbsd_host_flags = "-O -fcommon -D__alloca=alloca -D__stat=stat";

constexpr auto netbsd_boot_cfg = "menu=Boot:boot netbsd\ndefault=1\ntimeout=0\n";
constexpr auto netbsd_rc_conf =
    "rc_configured=YES\nhostname=guest\nno_swap=YES\nsavecore=NO\ncron=NO\ninetd=NO\n"
    "postfix=NO\nmakemandb=NO\n";
constexpr auto netbsd_ffs_options = "version=2,bsize=16384,fsize=2048";
// Partition a is the file system, c is NetBSD's part of the disk, and d is the whole.
constexpr auto netbsd_disklabel = R"(type: ESDI
disk: image
bytes/sector: 512
sectors/track: 32
tracks/cylinder: 64
sectors/cylinder: 2048
cylinders: {1}
total sectors: {0}
rpm: 3600
interleave: 1

4 partitions:
a: {0} 0 4.2BSD 2048 16384 0
c: {0} 0 unused 0 0
d: {0} 0 unused 0 0
)";

class NetBsdRecipe : public BsdRecipe {
 public:
  using BsdRecipe::BsdRecipe;

  std::vector<Tool> tools() const override {
    const std::string compiler = host_cxx_compiler();
    return {{compiler.substr(0, compiler.find(' ')), "g++"}, {"nm", "binutils"}};
  }

  model::Facts facts() const override {
    model::Facts facts = common_facts("netbsd");
    facts["host compiler"] = toolchain().version_of(host_compiler());
    if (host_cxx_compiler() != "c++") {
      facts["host C++ compiler"] = toolchain().version_of(host_cxx_compiler());
    }
    if (whole_release()) {
      facts["root device"] = vm::first_disk_name(machine());
      facts[own_settings_fact] = "3";
    }
    return facts;
  }

  std::string own_settings() const override {
    return support::digest_of_facts(fixed_variables()) +
           (whole_release() ? fmt::format("{}{}{}{}{}", precompiled_folders(), netbsd_boot_cfg,
                                          netbsd_rc_conf, netbsd_ffs_options, netbsd_disklabel)
                            : "");
  }

  std::vector<history::Amendment> edits() const override {
    // An old makefs overflows at 2 GiB.
    const auto* const offset = R"(offset = ((?:bno|\(\*bpp\)->b_blkno|bp->b_blkno) \*))";
    return {edit("usr.sbin/makefs/ffs/mkfs.c", offset, R"(offset = (off_t)\1)"),
            edit("usr.sbin/makefs/ffs/buf.c", offset, R"(offset = (off_t)\1)")};
  }

  void build(Workspace& workspace, model::BuildResult& notes) const override {
    if (workspace.clean()) {
      remove_all_but_tools(workspace);
    }
    // The last build left ccache in it, around compilers that the tools have yet to make.
    vm::write_file(make_conf(workspace), "");
    const std::string compiler = digest_of_cross_compiler(workspace);
    make_tools(workspace, compiler);
    use_ccache(workspace, compiler);
    const std::filesystem::path config = workspace.builder().work() / config_name;
    write_kernel_config(config, fmt::format("arch/{}/conf/", port()), "");
    // The kernel comes first, so that a fault in its config shows hours sooner.
    build_sh(workspace, "kernel=" + config.string());
    const std::filesystem::path kernel =
        objects(workspace) / "sys/arch" / port() / "compile" / config_name / "netbsd";
    deliver_kernel(workspace, kernel);
    if (whole_release()) {
      // Another commit's files would get into the image, or fail the check of the set lists.
      vm::remove_tree(destdir(workspace));
      build_sh(workspace, "distribution");
      make_image_once([&] { make_image(workspace, kernel, notes); });
    }
  }

 private:
  static std::filesystem::path objects(const Workspace& workspace) {
    return workspace.builder().work() / "obj";
  }
  static std::filesystem::path tooldir(const Workspace& workspace) {
    return workspace.builder().work() / "tooldir";
  }
  static std::filesystem::path destdir(const Workspace& workspace) {
    return objects(workspace) / "destdir";
  }
  static std::filesystem::path make_conf(const Workspace& workspace) {
    return workspace.builder().work() / "mk.conf";
  }

  std::string host_compiler() const {
    return options().compiler.empty() ? variable_of(options(), "HOST_CC", "cc")
                                      : options().compiler;
  }

  /// The sibling of the C compiler, since the cross compiler is written in C++.
  std::string host_cxx_compiler() const {
    std::string name = host_compiler();
    const bool has_sibling = RE2::Replace(&name, R"(\bgcc([-.\d]*(?: |$)))", R"(g++\1)") ||
                             RE2::Replace(&name, R"(\bclang([-.\d]*(?: |$)))", R"(clang++\1)");
    return variable_of(options(), "HOST_CXX", has_sibling ? name : "c++");
  }

  /// `compiler` behind ccache, if that is installed. In a script, since mkdep takes only one word
  /// for a compiler, and the tools are made with an empty environment. `identity` stands in for the
  /// compiler's date, by which ccache would know it.
  static std::string cached(const Workspace& workspace, const std::string& name,
                            const std::string& compiler, const std::string& identity = "") {
    if (!workspace.compiler_cache().wraps_compilers()) {
      return compiler;
    }
    vm::Variables variables = workspace.compiler_cache().environment();
    if (!identity.empty()) {
      variables["CCACHE_COMPILERCHECK"] = "string:" + identity;
    }
    const std::filesystem::path script = workspace.builder().work() / "cached" / name;
    vm::write_file(
        script,
        fmt::format("#!/bin/sh\n{}exec {}{} \"$@\"\n", vm::assignments(variables, "export "),
                    compiler.find("ccache ") == std::string::npos ? "ccache " : "", compiler),
        0777);
    return script;
  }

  /// Defaults that build.make_variables and build.env overrule. The languages are those that the
  /// tree's own GCC was written in.
  std::map<std::string, std::string> host_environment(const Workspace& workspace) const {
    int gcc = 99;
    for (const char* folder :
         {"gnu/dist/gcc4", "external/gpl3/gcc/dist", "external/gpl3/gcc.old/dist"}) {
      RE2::PartialMatch(workspace.read(folder + std::string("/gcc/BASE-VER")), R"(^(\d+))", &gcc);
    }
    std::map<std::string, std::string> environment{
        {"HOST_CC", cached(workspace, "host-cc", host_compiler())},
        {"HOST_CXX", cached(workspace, "host-c++", host_cxx_compiler())},
        {"HOST_CFLAGS", netbsd_host_flags + options_for_old_programs(toolchain(), host_compiler()) +
                            (gcc < 5 ? " -fgnu89-inline" : "")},
        {"MAKECONF", make_conf(workspace)}};
    if (gcc < 7) {
      environment["HOST_CXXFLAGS"] = "-O -std=gnu++98";
    }
    if (!toolchain().root()) {
      environment["PATH"] = absolute_part_of_path();
    }
    return environment;
  }

  static std::map<std::string, std::string> fixed_variables() {
    return {{"MKREPRO", "yes"}, {"MKREPRO_TIMESTAMP", image_time}};
  }

  std::string default_config() const override {
    return machine().arch == "aarch64" ? "GENERIC64" : "GENERIC";
  }

  std::string port() const {
    const std::map<std::string, std::string> ports{
        {"aarch64", "evbarm"}, {"riscv64", "riscv"}, {"x86_64", "amd64"}};
    return ports.contains(machine().arch) ? ports.at(machine().arch) : machine().arch;
  }

  void build_sh(const Workspace& workspace, const std::string& operation) const {
    vm::Command command{
        .arguments = {"sh", "build.sh", "-U", "-u", "-N", "1", "-j",
                      std::to_string(workspace.parallelism()), "-m", port(), "-a", machine().arch,
                      "-O", objects(workspace), "-T", tooldir(workspace), "-D", destdir(workspace)},
        .env = host_environment(workspace)};
    std::map<std::string, std::string> variables = options().make_variables;
    variables.merge(fixed_variables());
    for (const auto& [name, value] : variables) {
      command.arguments.insert(command.arguments.end(), {"-V", fmt::format("{}={}", name, value)});
    }
    command.arguments.push_back(operation);
    workspace.run("build.sh " + operation.substr(0, operation.find('=')), command);
  }

  /// The cross compiler takes longer than a kernel, and has its own checks below.
  static void remove_all_but_tools(const Workspace& workspace) {
    std::filesystem::create_directories(objects(workspace));
    for (const auto& entry : std::filesystem::directory_iterator(objects(workspace))) {
      if (entry.path().filename() != "tools") {
        vm::remove_tree(entry.path());
      }
    }
  }

  /// Of all that the cross compiler is made from.
  std::string digest_of_cross_compiler(Workspace& workspace) const {
    return support::digest_of_bytes(fmt::format(
        "{} {} {} {} {} {} {}", workspace.digest_of_files(is_netbsd_compiler_source),
        machine().arch, toolchain().version_of(host_compiler()), host_cxx_compiler(),
        toolchain().root() ? toolchain().root()->digest() : "",
        toolchain_variables(options().make_variables), toolchain_variables(options().env)));
  }

  /// From nothing if the compiler changed or the last try did not finish; an update if any other
  /// program or a variable did; not at all if only the kernel did.
  void make_tools(Workspace& workspace, const std::string& compiler) const {
    const std::string all_tools =
        fmt::format("{} {} {} {}", compiler, digest_of_userland(workspace),
                    options().make_variables, options().env);
    const std::filesystem::path built_from = workspace.builder().work() / "compiler-stamp";
    unless_current(workspace.builder().work() / "tools-stamp", all_tools, [&] {
      if (vm::read_if_present(built_from) != compiler) {
        vm::remove_tree(tooldir(workspace));
        vm::remove_tree(objects(workspace));
      }
      std::filesystem::remove(built_from);
      std::filesystem::create_directories(objects(workspace));
      build_sh(workspace, "tools");
      vm::write_file(built_from, compiler);
    });
  }

  /// By the last part of their names, such as "gcc".
  static std::map<std::string, std::filesystem::path> cross_tools(const Workspace& workspace) {
    std::map<std::string, std::filesystem::path> tools;
    for (const auto& tool : std::filesystem::directory_iterator(tooldir(workspace) / "bin")) {
      if (std::string name;
          RE2::FullMatch(tool.path().filename().string(), R"(.*-netbsd.*-([^-]+))", &name)) {
        tools[name] = tool;
      }
    }
    return tools;
  }

  static std::string cross_compiler(const Workspace& workspace) {
    auto tools = cross_tools(workspace);
    return fmt::format("{} --sysroot={}", tools[tools.contains("gcc") ? "gcc" : "clang"].string(),
                       destdir(workspace).string());
  }

  /// Puts ccache before the cross compilers. Of make's variables, only those of the command line
  /// outrank <bsd.own.mk>. Each build of a release installs the same compilers anew.
  static void use_ccache(const Workspace& workspace, const std::string& identity) {
    const std::map<std::string, std::string> variables{{"gcc", "TOOL_CC.gcc"},
                                                       {"c++", "TOOL_CXX.gcc"},
                                                       {"clang", "TOOL_CC.clang"},
                                                       {"clang++", "TOOL_CXX.clang"}};
    std::string conf;
    for (const auto& [name, path] : cross_tools(workspace)) {
      if (variables.contains(name)) {
        conf += fmt::format(".MAKEFLAGS: {}={}\n", variables.at(name),
                            cached(workspace, path.filename(), vm::shell_quote(path), identity));
      }
    }
    vm::write_file(make_conf(workspace), conf);
  }

  /// One file system that fills the disk, with boot blocks and the label in its first sectors.
  void make_image(const Workspace& workspace, const std::filesystem::path& kernel,
                  model::BuildResult& notes) const {
    const std::filesystem::path stage = workspace.builder().work() / "stage";
    const std::filesystem::path manifest = workspace.builder().work() / "manifest";
    const std::filesystem::path image = workspace.builder().out() / artifact::disk;
    vm::remove_tree(stage);
    // The installed tree has one folder that even its owner cannot read.
    workspace.run("chmod", {.arguments = {"chmod", "-R", "u+r", destdir(workspace)}});
    workspace.run("cp", {.arguments = {"cp", "-al", destdir(workspace), stage}});
    const bool sanitised = std::filesystem::exists(stage / "METALOG.sanitised");
    StagedRoot root(stage, vm::read_file(stage / (sanitised ? "METALOG.sanitised" : "METALOG")) +
                               device_nodes(stage));
    root.put("netbsd", vm::read_file(kernel));
    root.put("boot", root.read("usr/mdec/boot"));
    root.put("boot.cfg", netbsd_boot_cfg);
    root.put("etc/fstab", fmt::format("/dev/{} / ffs rw,log 1 1\nptyfs /dev/pts ptyfs rw\n",
                                      vm::first_disk_name(machine())));
    root.append("etc/rc.conf", netbsd_rc_conf);
    add_precompiled(root, cross_compiler(workspace), workspace, notes);
    vm::write_file(manifest, root.manifest());

    const std::filesystem::path bin = tooldir(workspace) / "bin";
    vm::Command makefs{.arguments = {bin / "nbmakefs", "-t", "ffs", "-o", netbsd_ffs_options, "-Z",
                                     "-b", "8g", "-f", "500000", "-x", "-F", manifest, "-N",
                                     stage / "etc"}};
    // Old trees lack the option, and their images differ from build to build.
    if (workspace.mentions("usr.sbin/makefs/makefs.c", "case 'T'")) {
      makefs.arguments.insert(makefs.arguments.end(), {"-T", image_time});
    }
    makefs.arguments.insert(makefs.arguments.end(), {image, stage});
    workspace.run("makefs", makefs);
    workspace.run("installboot", {.arguments = {bin / "nbinstallboot", "-m", port(), "-o",
                                                "console=com0,speed=115200,timeout=0", image,
                                                stage / "usr/mdec/bootxx_ffsv2"}});
    write_label(workspace, image);
  }

  /// As lines of a manifest. Without them, init would make them all at each boot.
  std::string device_nodes(const std::filesystem::path& stage) const {
    std::string nodes =
        toolchain()
            .run({.arguments = {"sh", "./MAKEDEV", "-s", "all"}, .folder = stage / "dev"})
            .out;
    RE2::Replace(&nodes, R"(^\. .*)", "");  // /dev itself is installed.
    RE2::GlobalReplace(&nodes, R"((?m)^\./)", "./dev/");
    return nodes;
  }

  /// Without a label the loader opens no partition, and the kernel finds no root.
  void write_label(const Workspace& workspace, const std::filesystem::path& image) const {
    const std::uintmax_t sectors = std::filesystem::file_size(image) / 512;
    const std::filesystem::path label = workspace.builder().work() / "disklabel";
    vm::write_file(label, fmt::format(netbsd_disklabel, sectors, sectors / 2048));
    // Until 2013 each machine had a program of its own.
    const std::filesystem::path for_all = tooldir(workspace) / "bin/nbdisklabel";
    vm::Command disklabel{.arguments = {for_all.string() + '-' + port()}};
    if (!std::filesystem::exists(disklabel.arguments.front())) {
      disklabel.arguments = {for_all, "-M", port()};
    }
    disklabel.arguments.insert(disklabel.arguments.end(), {"-R", "-F", image, label});
    workspace.run("disklabel", disklabel);
  }
};

}  // namespace

std::unique_ptr<Recipe> netbsd_recipe(const config::Settings& settings,
                                      const config::Build& build) {
  return std::make_unique<NetBsdRecipe>(settings, build);
}

}  // namespace culprit::build
