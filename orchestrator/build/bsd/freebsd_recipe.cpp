#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <map>

#include "build/artifact.h"
#include "build/bsd/bsd_recipe.h"
#include "build/bsd/precompiled.h"
#include "build/bsd/staging.h"
#include "model/errors.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

// The main branch has these on and the stable branches off, so a search that crossed a branch point
// would find little else. GENERIC-NODEBUG is no help, since stable branches delete it.
constexpr auto freebsd_debugging_off = R"(nooptions BUF_TRACKING
nooptions CAMDEBUG
nooptions CAM_DEBUG_FLAGS
nooptions COVERAGE
nooptions DEADLKRES
nooptions DIAGNOSTIC
nooptions FULL_BUF_TRACKING
nooptions HID_DEBUG
nooptions INVARIANTS
nooptions INVARIANT_SUPPORT
nooptions KCOV
nooptions MALLOC_DEBUG_MAXZONES
nooptions QUEUE_MACRO_DEBUG_TRASH
nooptions USB_DEBUG
nooptions WITNESS
nooptions WITNESS_SKIPSPIN
)";

constexpr auto freebsd_src_conf = R"(WITH_MALLOC_PRODUCTION=yes
WITHOUT_LLVM_ASSERTIONS=yes
WITHOUT_PTHREADS_ASSERTIONS=yes
WITH_REPRODUCIBLE_BUILD=yes
WITH_DISK_IMAGE_TOOLS_BOOTSTRAP=yes
WITHOUT_DEBUG_FILES=yes
WITHOUT_TESTS=yes
WITHOUT_WERROR=yes
)";

// No kernel needs these, and their host tools take most of the time of `make kernel-toolchain`.
constexpr auto freebsd_kernel_src_conf = R"(WITHOUT_CLANG=yes
WITHOUT_KERBEROS=yes
WITHOUT_LLD=yes
WITHOUT_LLDB=yes
)";

// The clock's rate is pinned, since the kernel picks another when it notices a hypervisor.
constexpr auto freebsd_loader_conf = R"(console="comconsole"
comconsole_speed="115200"
autoboot_delay="-1"
beastie_disable="YES"
kern.hz="100"
vfs.root.mountfrom="ufs:/dev/gpt/rootfs"
)";

// Nothing may start during a run, as the check of the disks would after a minute.
constexpr auto freebsd_rc_conf = R"(hostname="guest"
background_fsck="NO"
cron_enable="NO"
sendmail_enable="NONE"
dumpdev="NO"
)";

constexpr auto makefs_options = "version=2,softupdates=1";

class FreeBsdRecipe : public BsdRecipe {
 public:
  using BsdRecipe::BsdRecipe;

  std::vector<Tool> tools() const override {
    // From "time" on, these are what the tree's tools/build/Makefile looks for.
    std::vector<Tool> tools{
        {"python3", "python3"},   {"c++", "g++"},     {"nm", "binutils"}, {"time", "time"},
        {"bzip2", "bzip2"},       {"patch", "patch"}, {"xz", "xz-utils"}, {"which", "debianutils"},
        {"hostname", "hostname"}, {"bash", "bash"}};
    if (options().compiler.empty()) {
      tools.push_back({"clang", "clang lld libarchive-dev"});
    } else if (toolchain().find(options().compiler)) {
      tools.push_back({cross_bindir() / "ld.lld", "lld"});
    }
    return tools;
  }

  model::Facts facts() const override {
    model::Facts facts = common_facts("freebsd");
    facts["compiler"] = clang_version();
    if (whole_release()) {
      facts["modules"] = options().modules ? "yes" : "no";
    }
    facts[own_settings_fact] = whole_release() ? "3" : "2";
    return facts;
  }

  std::string own_settings() const override {
    return fmt::format("{}{}{}{}", freebsd_debugging_off, src_conf(), image_time,
                       whole_release()
                           ? fmt::format("{}{}{}{}", precompiled_folders(), freebsd_loader_conf,
                                         freebsd_rc_conf, makefs_options)
                           : "");
  }

  std::vector<history::Amendment> edits() const override {
    // bmake's tests of itself take minutes, and fail where sh is dash.
    return {edit("contrib/bmake/boot-strap", R"(Bmake test[^\n]*\|\| exit 1)", ":"),
            // The commit's hash, and with any edit the builder's path, would get into the kernel.
            edit("sys/conf/newvers.sh", R"(if findvcs \.git;)", "if false;"),
            // GNU's date takes -r for a file.
            edit("sys/conf/newvers.sh", R"(date -u?r "?\$\{?SOURCE_DATE_EPOCH\}?"?)",
                 "date -u -d @$SOURCE_DATE_EPOCH")};
  }

  void build(Workspace& workspace, model::BuildResult& notes) const override {
    const std::filesystem::path work = workspace.builder().work();
    if (workspace.clean()) {
      vm::remove_tree(whole_release() ? objects(workspace) : objects(workspace) / "sys");
    }
    if (!std::filesystem::exists(workspace.builder().tree() / "tools/build/make.py")) {
      throw BuildStopped({model::Outcome::Build,
                          "the commit has no tools/build/make.py, so it cannot be built on Linux"});
    }
    std::filesystem::create_directories(work / "obj");
    vm::write_file(work / "src.conf", src_conf());
    write_kernel_config(work / "conf" / config_name, "", freebsd_debugging_off);

    if (whole_release()) {
      require_recent_clang(workspace);
      make_py(workspace, "buildworld");
    } else {
      const std::string key = fmt::format("{}{}{}{}", digest_of_userland(workspace), facts(),
                                          options().make_variables, options().env);
      unless_current(objects(workspace) / "tools-stamp", key, [&] {
        vm::remove_tree(objects(workspace) / "tmp");
        make_py(workspace, "kernel-toolchain");
      });
    }
    make_py(workspace, "buildkernel");
    deliver_kernel(workspace, objects(workspace) / "sys" / config_name / "kernel");
    if (whole_release()) {
      install_into(workspace, work / "stage");
      make_image_once([&] { make_image(workspace, notes); });
    }
  }

 private:
  std::string src_conf() const {
    // Debian 12's clang would link C++ programs with GCC's library, also for FreeBSD.
    return fmt::format("{}{}", freebsd_src_conf,
                       whole_release() ? "XCXXFLAGS+=-stdlib=libc++\n" : freebsd_kernel_src_conf);
  }

  /// The folder of clang, clang++, clang-cpp and ld.lld, which lack their version's number there.
  std::filesystem::path cross_bindir() const {
    const std::string name = options().compiler.empty() ? "clang" : options().compiler;
    const auto clang = toolchain().find(name);
    if (!clang) {
      throw model::InputError(fmt::format(
          "the build needs {}, not found; install clang and lld, or set build.compiler to a clang",
          name));
    }
    return clang->parent_path();
  }

  std::string clang_version() const {
    return toolchain().version_of(vm::shell_quote(cross_bindir() / "clang"));
  }

  /// The host's clang compiles the tree's libc++, which supports only the last two before its own.
  void require_recent_clang(const Workspace& workspace) const {
    int trees = 0;
    int hosts = 0;
    if (RE2::PartialMatch(workspace.read("lib/clang/include/clang/Basic/Version.inc"),
                          R"(CLANG_VERSION_MAJOR\s+(\d+))", &trees) &&
        RE2::PartialMatch(clang_version(), R"(clang version (\d+))", &hosts) && hosts < trees - 2) {
      throw model::InputError(
          fmt::format("commit {0} comes with LLVM {1}, whose libc++ clang {2} cannot compile; "
                      "install clang-{1} "
                      "and lld-{1}, and set build.compiler = \"clang-{1}\"",
                      workspace.request().commit.brief(), trees, hosts));
    }
  }

  std::string target_arch() const { return machine().arch == "x86_64" ? "amd64" : machine().arch; }

  std::string target() const {
    const std::map<std::string, std::string> targets{{"aarch64", "arm64"}, {"riscv64", "riscv"}};
    return targets.contains(machine().arch) ? targets.at(machine().arch) : target_arch();
  }

  /// Below MAKEOBJDIRPREFIX, the build repeats the whole path of the sources.
  std::filesystem::path objects(const Workspace& workspace) const {
    return workspace.builder().work() / "obj" / workspace.builder().tree().relative_path() /
           (target() + '.' + target_arch());
  }

  void make_py(const Workspace& workspace, const std::string& goal,
               const std::vector<std::string>& extra = {}) const {
    const std::filesystem::path work = workspace.builder().work();
    vm::Command command{.arguments = {workspace.builder().tree() / "tools/build/make.py",
                                      "--cross-bindir=" + cross_bindir().string(),
                                      // For the tools too, so that the host's cc has no part.
                                      "--host-bindir=" + cross_bindir().string(),
                                      "--host-compiler-type=clang", "--no-clean", "-s",
                                      fmt::format("-j{}", workspace.parallelism())}};
    std::map<std::string, std::string> variables = options().make_variables;
    variables.insert({{"TARGET", target()},
                      {"TARGET_ARCH", target_arch()},
                      {"KERNCONF", config_name},
                      {"KERNCONFDIR", work / "conf"},
                      {"NEWVERS_ARGS", "-r"},
                      // WITHOUT_WERROR reaches only userland.
                      {"WERROR", ""}});
    if (!whole_release() || !options().modules) {
      variables["NO_MODULES"] = "yes";
    }
    // Before FreeBSD 14 no option builds makefs for the host.
    if (whole_release() && !workspace.mentions("Makefile.inc1", "DISK_IMAGE_TOOLS_BOOTSTRAP")) {
      variables["LOCAL_XTOOL_DIRS"] += " usr.sbin/makefs";
    }
    if (const auto ccache = toolchain().find("ccache")) {
      variables.insert({{"WITH_CCACHE_BUILD", "yes"}, {"CCACHE_BIN", *ccache}});
    }
    for (const auto& [name, value] : variables) {
      command.arguments.push_back(fmt::format("{}={}", name, value));
    }
    command.arguments.insert(command.arguments.end(), extra.begin(), extra.end());
    command.arguments.push_back(goal);
    command.env.insert({{"MAKEOBJDIRPREFIX", work / "obj"},
                        {"SRCCONF", work / "src.conf"},
                        {"__MAKE_CONF", "/dev/null"},
                        {"SOURCE_DATE_EPOCH", image_time}});
    workspace.run("make.py " + goal, command);
  }

  /// The copy that the build made for the host, or else the host's own.
  std::string image_tool(const Workspace& workspace, const std::string& name) const {
    for (const char* folder : {"legacy/usr/sbin", "legacy/usr/bin", "legacy/bin", "usr/sbin"}) {
      const std::filesystem::path built = objects(workspace) / "tmp" / folder / name;
      if (std::filesystem::exists(built)) {
        return built;
      }
    }
    if (!toolchain().find(name)) {
      throw BuildStopped(
          {model::Outcome::Build,
           fmt::format("the commit builds no {} for the host, and none is on PATH", name)});
    }
    return name;
  }

  void install_into(const Workspace& workspace, const std::filesystem::path& stage) const {
    vm::remove_tree(stage);
    std::filesystem::create_directories(stage);
    for (const char* goal : {"installworld", "distribution", "installkernel"}) {
      make_py(workspace, goal, {"-DNO_ROOT", "-DDB_FROM_SRC", "DESTDIR=" + stage.string()});
    }
  }

  /// With the headers and libraries that the world itself was built against.
  std::string cross_compiler(const Workspace& workspace) const {
    std::string release;
    RE2::PartialMatch(workspace.read("sys/conf/newvers.sh"), R"re(REVISION="([\d.]+)")re",
                      &release);
    return fmt::format("{} --target={}-unknown-freebsd{} --sysroot={} -fuse-ld=lld",
                       (cross_bindir() / "clang").string(), machine().arch, release,
                       (objects(workspace) / "tmp").string());
  }

  void make_image(const Workspace& workspace, model::BuildResult& notes) const {
    const std::filesystem::path stage = workspace.builder().work() / "stage";
    const std::filesystem::path manifest = workspace.builder().work() / "manifest";
    const std::filesystem::path partition = workspace.builder().work() / "root.ufs";
    StagedRoot root(stage, vm::read_file(stage / "METALOG"));
    root.append("boot/loader.conf", freebsd_loader_conf);
    root.put("etc/fstab", "/dev/gpt/rootfs / ufs rw 1 1\n");
    root.append("etc/rc.conf", freebsd_rc_conf);
    static const RE2 serial_line("(?m)^ttyu0\\s.*\n", RE2::Latin1);
    std::string ttys = root.read("etc/ttys");
    RE2::GlobalReplace(&ttys, serial_line, "");
    root.put("etc/ttys", ttys + "ttyu0 \"/usr/libexec/getty 3wire\" vt100 on secure\n");
    add_precompiled(root, cross_compiler(workspace), workspace, notes);
    vm::write_file(manifest, root.manifest());

    workspace.run("makefs", {.arguments = {image_tool(workspace, "makefs"), "-t", "ffs", "-o",
                                           makefs_options, "-Z", "-b", "8g", "-f", "500000", "-T",
                                           image_time, "-N", stage / "etc", partition, manifest},
                             .folder = stage});
    // -y gives the partitions the same identifiers every time.
    workspace.run("mkimg",
                  {.arguments = {image_tool(workspace, "mkimg"), "-y", "-s", "gpt", "-f", "raw",
                                 "-b", stage / "boot/pmbr", "-p",
                                 "freebsd-boot/bootfs:=" + (stage / "boot/gptboot").string(), "-p",
                                 "freebsd-ufs/rootfs:=" + partition.string(), "-o",
                                 workspace.builder().out() / artifact::disk}});
    std::filesystem::remove(partition);
  }
};

}  // namespace

std::unique_ptr<Recipe> freebsd_recipe(const config::Settings& settings,
                                       const config::Build& build) {
  return std::make_unique<FreeBsdRecipe>(settings, build);
}

}  // namespace culprit::build
