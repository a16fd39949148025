#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <map>

#include "build/artifact_cache.h"
#include "build/bsd/bsd_recipe.h"
#include "build/bsd/staging.h"
#include "build/toolchain.h"
#include "model/errors.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

// The main branch has these on and the stable branches off, so a search that crossed a branch point
// would find little else. GENERIC-NODEBUG is no help, since stable branches delete it.
constexpr auto freebsd_debugging_off = R"(nooptions BUF_TRACKING
nooptions COVERAGE
nooptions DEADLKRES
nooptions DIAGNOSTIC
nooptions FULL_BUF_TRACKING
nooptions INVARIANTS
nooptions INVARIANT_SUPPORT
nooptions KCOV
nooptions MALLOC_DEBUG_MAXZONES
nooptions QUEUE_MACRO_DEBUG_TRASH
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

// The clock's rate is pinned, since the kernel picks another when it notices a hypervisor.
constexpr auto freebsd_loader_conf = R"(console="comconsole"
comconsole_speed="115200"
autoboot_delay="-1"
beastie_disable="YES"
kern.hz="100"
vfs.root.mountfrom="ufs:/dev/gpt/rootfs"
)";

class FreeBsdRecipe : public BsdRecipe {
 public:
  using BsdRecipe::BsdRecipe;

  std::vector<Tool> tools() const override {
    std::vector<Tool> tools{{"python3", "python3"}, {"c++", "g++"}, {"nm", "binutils"}};
    if (options().compiler.empty()) {
      tools.push_back({"clang", "clang lld libarchive-dev"});
    } else if (vm::find_program(options().compiler)) {
      tools.push_back({cross_bindir() / "ld.lld", "lld"});
    }
    return tools;
  }

  model::Facts facts() const override {
    model::Facts facts = common_facts("freebsd");
    facts["compiler"] = version_of(vm::shell_quote(cross_bindir() / "clang"), options());
    if (whole_release()) {
      facts["modules"] = options().modules ? "yes" : "no";
    }
    return facts;
  }

  void build(Job& job, Remarks& /*remarks*/) const override {
    const std::filesystem::path work = job.builder().work();
    if (job.clean()) {
      vm::remove_tree(whole_release() ? objects(job) : objects(job) / "sys");
    }
    if (!std::filesystem::exists(job.builder().tree() / "tools/build/make.py")) {
      throw Stopped(model::Failure{
          .reason = "the commit has no tools/build/make.py, so it cannot be built on Linux"});
    }
    std::filesystem::create_directories(work / "obj");
    vm::write_file(work / "src.conf", freebsd_src_conf);
    write_kernel_config(work / "conf" / config_name, "", freebsd_debugging_off);

    if (whole_release()) {
      make_py(job, "buildworld");
    } else {
      const std::string key = fmt::format("{}{}{}{}", digest_of_userland(job), facts(),
                                          options().make_variables, options().env);
      unless_current(objects(job) / "tools-stamp", key, [&] {
        vm::remove_tree(objects(job) / "tmp");
        make_py(job, "kernel-toolchain");
      });
    }
    make_py(job, "buildkernel");
    deliver_kernel(job, objects(job) / "sys" / config_name / "kernel", "nm");
    if (whole_release()) {
      make_image(job);
    }
  }

 private:
  /// The folder of clang, clang++, clang-cpp and ld.lld, which lack their version's number there.
  std::filesystem::path cross_bindir() const {
    const std::string name = options().compiler.empty() ? "clang" : options().compiler;
    const auto clang = vm::find_program(name);
    if (!clang) {
      throw model::InputError(fmt::format(
          "the build needs {}, not found; install clang and lld, or set build.compiler to a clang",
          name));
    }
    return std::filesystem::canonical(*clang).parent_path();
  }

  std::string target_arch() const { return machine().arch == "x86_64" ? "amd64" : machine().arch; }

  std::string target() const {
    const std::map<std::string, std::string> targets{{"aarch64", "arm64"}, {"riscv64", "riscv"}};
    return targets.contains(machine().arch) ? targets.at(machine().arch) : target_arch();
  }

  /// Below MAKEOBJDIRPREFIX, the build repeats the whole path of the sources.
  std::filesystem::path objects(const Job& job) const {
    return job.builder().work() / "obj" / job.builder().tree().relative_path() /
           (target() + '.' + target_arch());
  }

  void make_py(const Job& job, const std::string& goal,
               const std::vector<std::string>& extra = {}) const {
    const std::filesystem::path work = job.builder().work();
    vm::Command command{.arguments = {job.builder().tree() / "tools/build/make.py",
                                      "--cross-bindir=" + cross_bindir().string(), "--no-clean",
                                      "-s", fmt::format("-j{}", job.parallelism())},
                        .env = ccache_environment(job.builder()),
                        .unset_env = {"MAKEFLAGS", "MAKEOBJDIR"}};
    std::map<std::string, std::string> variables = options().make_variables;
    variables.insert({{"TARGET", target()},
                      {"TARGET_ARCH", target_arch()},
                      {"KERNCONF", config_name},
                      {"KERNCONFDIR", work / "conf"},
                      {"NEWVERS_ARGS", "-r"}});
    if (!whole_release() || !options().modules) {
      variables["NO_MODULES"] = "yes";
    }
    if (const auto ccache = vm::find_program("ccache")) {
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
    job.run("make.py " + goal, command);
  }

  /// The copy that the build made for the host, or else the host's own.
  std::string image_tool(const Job& job, const std::string& name) const {
    for (const char* folder : {"usr/sbin", "usr/bin", "bin"}) {
      const std::filesystem::path built = objects(job) / "tmp/legacy" / folder / name;
      if (std::filesystem::exists(built)) {
        return built;
      }
    }
    if (!vm::find_program(name)) {
      throw Stopped(
          model::Failure{.reason = fmt::format(
                             "the commit builds no {} for the host, and none is on PATH", name)});
    }
    return name;
  }

  void install_into(const Job& job, const std::filesystem::path& stage) const {
    vm::remove_tree(stage);
    std::filesystem::create_directories(stage);
    for (const char* goal : {"installworld", "distribution", "installkernel"}) {
      make_py(job, goal, {"-DNO_ROOT", "-DDB_FROM_SRC", "DESTDIR=" + stage.string()});
    }
  }

  void make_image(const Job& job) const {
    const std::filesystem::path stage = job.builder().work() / "stage";
    const std::filesystem::path manifest = job.builder().work() / "manifest";
    const std::filesystem::path partition = job.builder().work() / "root.ufs";
    install_into(job, stage);
    StagedRoot root(stage, vm::read_file(stage / "METALOG"));
    root.append("boot/loader.conf", freebsd_loader_conf);
    root.put("etc/fstab", "/dev/gpt/rootfs / ufs rw 1 1\n");
    root.append(
        "etc/rc.conf",
        "hostname=\"guest\"\ncron_enable=\"NO\"\nsendmail_enable=\"NONE\"\ndumpdev=\"NO\"\n");
    static const RE2 serial_line("(?m)^ttyu0\\s.*\n", RE2::Latin1);
    std::string ttys = root.read("etc/ttys");
    RE2::GlobalReplace(&ttys, serial_line, "");
    root.put("etc/ttys", ttys + "ttyu0 \"/usr/libexec/getty 3wire\" vt100 on secure\n");
    vm::write_file(manifest, root.manifest());

    job.run("makefs", {.arguments = {image_tool(job, "makefs"), "-t", "ffs", "-o",
                                     "version=2,softupdates=1", "-Z", "-b", "8g", "-f", "500000",
                                     "-T", image_time, "-N", stage / "etc", partition, manifest},
                       .folder = stage});
    // -y gives the partitions the same identifiers every time.
    job.run("mkimg", {.arguments = {image_tool(job, "mkimg"), "-y", "-s", "gpt", "-f", "raw", "-b",
                                    stage / "boot/pmbr", "-p",
                                    "freebsd-boot/bootfs:=" + (stage / "boot/gptboot").string(),
                                    "-p", "freebsd-ufs/rootfs:=" + partition.string(), "-o",
                                    job.builder().out() / artifact::disk}});
    std::filesystem::remove(partition);
  }
};

}  // namespace

std::unique_ptr<Recipe> freebsd_recipe(const config::Settings& settings,
                                       const config::Build& build) {
  return std::make_unique<FreeBsdRecipe>(settings, build);
}

}  // namespace culprit::build
