#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <map>

#include "build/artifact_cache.h"
#include "build/bsd/bsd_recipe.h"
#include "build/bsd/staging.h"
#include "build/toolchain.h"
#include "support/digest.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

/// A change here can leave the tools' own objects stale in ways that make does not see.
bool is_netbsd_compiler_source(const std::string& path) {
  static const RE2 pattern(R"(^(?:external/gpl3/(?:gcc|binutils)|external/(?:apache2|bsd)/llvm/|)"
                           R"(external/lgpl3/|tools/(?:gcc|binutils|llvm|compat)))",
                           RE2::Latin1);
  return RE2::PartialMatch(path, pattern);
}

class NetBsdRecipe : public BsdRecipe {
 public:
  using BsdRecipe::BsdRecipe;

  std::vector<Tool> tools() const override { return {{"c++", "g++"}, {"nm", "binutils"}}; }

  model::Facts facts() const override {
    model::Facts facts = common_facts("netbsd");
    facts["host compiler"] = version_of(host_compiler(), options());
    if (whole_release()) {
      facts["root device"] = root_device();
    }
    return facts;
  }

  void build(Job& job, Remarks& /*remarks*/) const override {
    if (job.clean()) {
      remove_all_but_tools(job);
    }
    make_tools(job);
    const std::filesystem::path config = job.builder().work() / config_name;
    write_kernel_config(config, fmt::format("arch/{}/conf/", port()), "");
    if (whole_release()) {
      build_sh(job, "distribution");
    }
    build_sh(job, "kernel=" + config.string());
    const std::filesystem::path kernel =
        objects(job) / "sys/arch" / port() / "compile" / config_name / "netbsd";
    deliver_kernel(job, kernel, "nm");
    if (whole_release()) {
      make_image(job, kernel);
    }
  }

 private:
  static std::filesystem::path objects(const Job& job) { return job.builder().work() / "obj"; }
  static std::filesystem::path tooldir(const Job& job) { return job.builder().work() / "tooldir"; }
  static std::filesystem::path destdir(const Job& job) { return objects(job) / "destdir"; }

  std::string host_compiler() const {
    return options().compiler.empty() ? variable_of(options(), "HOST_CC", "cc")
                                      : options().compiler;
  }

  std::string port() const {
    const std::map<std::string, std::string> ports{
        {"aarch64", "evbarm"}, {"riscv64", "riscv"}, {"x86_64", "amd64"}};
    return ports.contains(machine().arch) ? ports.at(machine().arch) : machine().arch;
  }

  std::string root_device() const {
    const std::map<std::string, std::string> disks{
        {"ahci", "wd0a"}, {"ide", "wd0a"}, {"scsi", "sd0a"}};
    return disks.contains(machine().disk_model) ? disks.at(machine().disk_model) : "ld0a";
  }

  void build_sh(const Job& job, const std::string& operation) const {
    vm::Command command{
        .arguments = {"sh", "build.sh", "-U", "-u", "-N", "1", "-j",
                      std::to_string(job.parallelism()), "-m", port(), "-a", machine().arch, "-O",
                      objects(job), "-T", tooldir(job), "-D", destdir(job)},
        .env = {{"HOST_CC", host_compiler()}, {"MAKECONF", "/dev/null"}},
        .unset_env = {"MAKEFLAGS", "MAKEOBJDIR", "MAKEOBJDIRPREFIX"}};
    std::map<std::string, std::string> variables = options().make_variables;
    variables.insert({{"MKREPRO", "yes"}, {"MKREPRO_TIMESTAMP", image_time}});
    for (const auto& [name, value] : variables) {
      command.arguments.insert(command.arguments.end(), {"-V", fmt::format("{}={}", name, value)});
    }
    command.arguments.push_back(operation);
    job.run("build.sh " + operation.substr(0, operation.find('=')), command);
  }

  /// The cross compiler takes longer than a kernel, and has its own checks below.
  static void remove_all_but_tools(const Job& job) {
    std::filesystem::create_directories(objects(job));
    for (const auto& entry : std::filesystem::directory_iterator(objects(job))) {
      if (entry.path().filename() != "tools") {
        vm::remove_tree(entry.path());
      }
    }
  }

  /// From nothing if the compiler changed or the last try did not finish; an update if any other
  /// program did; not at all if only the kernel did.
  void make_tools(Job& job) const {
    const std::string toolchain = support::digest_of_bytes(fmt::format(
        "{} {} {} {} {}", job.digest_of_files(is_netbsd_compiler_source), machine().arch,
        version_of(host_compiler(), options()), options().make_variables, options().env));
    const std::filesystem::path built_from = job.builder().work() / "compiler-stamp";
    unless_current(job.builder().work() / "tools-stamp", toolchain + digest_of_userland(job), [&] {
      if (!std::filesystem::exists(built_from) || vm::read_file(built_from) != toolchain) {
        vm::remove_tree(tooldir(job));
        vm::remove_tree(objects(job));
      }
      std::filesystem::remove(built_from);
      std::filesystem::create_directories(objects(job));
      build_sh(job, "tools");
      vm::write_file(built_from, toolchain);
    });
  }

  /// One file system with boot blocks and no label, which the kernel takes for partition a.
  void make_image(const Job& job, const std::filesystem::path& kernel) const {
    const std::filesystem::path stage = job.builder().work() / "stage";
    const std::filesystem::path manifest = job.builder().work() / "manifest";
    const std::filesystem::path image = job.builder().out() / artifact::disk;
    vm::remove_tree(stage);
    // The installed tree has one folder that even its owner cannot read.
    job.run("chmod", {.arguments = {"chmod", "-R", "u+r", destdir(job)}});
    job.run("cp", {.arguments = {"cp", "-al", destdir(job), stage}});
    const bool sanitised = std::filesystem::exists(stage / "METALOG.sanitised");
    StagedRoot root(stage, vm::read_file(stage / (sanitised ? "METALOG.sanitised" : "METALOG")));
    root.put("netbsd", vm::read_file(kernel));
    root.put("boot", root.read("usr/mdec/boot"));
    root.put("boot.cfg", "menu=Boot:boot netbsd\ndefault=1\ntimeout=0\n");
    root.put("etc/fstab",
             fmt::format("/dev/{} / ffs rw,log 1 1\nptyfs /dev/pts ptyfs rw\n", root_device()));
    root.append("etc/rc.conf",
                "rc_configured=YES\nhostname=guest\nno_swap=YES\nsavecore=NO\ncron=NO\ninetd=NO\n"
                "postfix=NO\nmakemandb=NO\n");
    vm::write_file(manifest, root.manifest());

    const std::filesystem::path bin = tooldir(job) / "bin";
    vm::Command makefs{.arguments = {bin / "nbmakefs", "-t", "ffs", "-o", "version=2", "-Z", "-b",
                                     "8g", "-f", "500000", "-x", "-F", manifest, "-N",
                                     stage / "etc"}};
    if (makefs_takes_timestamp(job)) {
      makefs.arguments.insert(makefs.arguments.end(), {"-T", image_time});
    }
    makefs.arguments.insert(makefs.arguments.end(), {image, stage});
    job.run("makefs", makefs);
    job.run("installboot", {.arguments = {bin / "nbinstallboot", "-m", port(), "-o",
                                          "console=com0,speed=115200,timeout=0", image,
                                          stage / "usr/mdec/bootxx_ffsv2"}});
  }

  /// Old trees lack the option, and their images differ from build to build.
  static bool makefs_takes_timestamp(const Job& job) {
    const std::filesystem::path source = job.builder().tree() / "usr.sbin/makefs/makefs.c";
    return std::filesystem::exists(source) &&
           vm::read_file(source).find("case 'T'") != std::string::npos;
  }
};

}  // namespace

std::unique_ptr<Recipe> netbsd_recipe(const config::Settings& settings,
                                      const config::Build& build) {
  return std::make_unique<NetBsdRecipe>(settings, build);
}

}  // namespace culprit::build
