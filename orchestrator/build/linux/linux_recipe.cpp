// Builds happen inside the checkout. Paths then stay relative, so every builder makes the same
// bytes and shares ccache's hits, and a clean checkout is a clean build.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "build/artifact.h"
#include "build/inputs.h"
#include "build/linux/kbuild.h"
#include "build/linux/object_store.h"
#include "build/linux/old_trees.h"
#include "build/linux/options.h"
#include "build/linux/records.h"
#include "build/recipe.h"
#include "support/digest.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

/// Whether a file can have a say in what `make olddefconfig` or a config target gives.
bool shapes_config(const std::string& path) {
  static const RE2 pattern(
      R"(Kconfig|config$|^scripts/|/configs/|^Makefile$|^arch/[^/]*/(?:Makefile|tools/))",
      RE2::Latin1);
  return RE2::PartialMatch(path, pattern);
}

bool lacks_config_target(const Workspace& workspace, const std::string& target) {
  const std::string rules = workspace.read("scripts/kconfig/Makefile");
  return !rules.empty() && rules.find(target) == std::string::npos;
}

/// The start of what tinyconfig became. Without HOTPLUG such trees offer no devtmpfs.
constexpr auto tiny_before_tinyconfig =
    "CONFIG_EMBEDDED=y\nCONFIG_EXPERT=y\nCONFIG_CC_OPTIMIZE_FOR_SIZE=y\nCONFIG_HOTPLUG=y\n";

class LinuxRecipe : public Recipe {
 public:
  LinuxRecipe(const config::Settings& settings, const config::Build& build)
      : Recipe(settings, build), kbuild_(settings.machine, build) {}

  std::vector<Tool> tools() const override {
    std::vector<Tool> tools = tools_of_options();
    tools.insert(tools.end(),
                 {{"make", "make"}, {"flex", "flex"}, {"bison", "bison"}, {"bc", "bc"}});
    if (fragment_options(options()).value("KERNEL_LZ4") == "y") {
      tools.push_back({"lz4", "lz4"});
    }
    return tools;
  }

  model::Facts facts() const override {
    model::Facts facts{
        {"system", "linux"},
        {"architecture", kbuild_.arch()},
        {"compiler", toolchain().version_of(kbuild_.compiler())},
        {"linker", toolchain().version_of(kbuild_.binutil("ld"))},
        {"base config", base_target()},
        {"modules", options().modules ? "yes" : "no"},
        {"guest options", support::digest_of_bytes(guest_options(settings()).text())}};
    if (has_config_file(options())) {
      facts["base config"] = support::digest_of_bytes(base_file_options(options()).text());
    }
    if (!options().loaded_modules.empty()) {
      facts["loaded modules"] = support::digest_of_bytes(loaded_modules());
    }
    if (!options().fragments.empty()) {
      facts["fragments"] = support::digest_of_bytes(fragment_options(options()).text());
    }
    if (const std::string text = missing_options(settings(), options()).text(); !text.empty()) {
      facts["options that the base lacks"] = support::digest_of_bytes(text);
    }
    if (!options().compiler.empty()) {
      facts["compiler command"] = std::filesystem::path(options().compiler).filename();
    }
    for (const Tool& tool : tools_of_options()) {
      facts[tool.program] = toolchain().version_of(tool.program);
    }
    return facts;
  }

  std::string own_settings() const override {
    return fmt::format("{}{}{}{}", preferred_options(settings()).text(),
                       support::digest_of_facts(Kbuild::fixed_environment()),
                       tiny_before_tinyconfig, rules_for_old_kernels());
  }

  std::vector<history::Amendment> edits() const override {
    std::vector<history::Amendment> all = edits_for_old_kernels();
    if (machine().is_qemu_guest() && !machine().image) {
      std::ranges::copy(edits_for_host_programs(), std::back_inserter(all));
    }
    return all;
  }

  void build(Workspace& workspace, model::BuildResult& notes) const override {
    const std::filesystem::path tree = workspace.builder().tree();
    const vm::Command make = kbuild_.make(workspace, toolchain());
    const std::string recipe = support::digest_of_facts(recipe_facts(settings(), options()));
    const Kconfig result = configure(workspace, make, recipe, notes);
    std::ranges::copy(warnings_about(result, workspace), std::back_inserter(notes.warnings));

    const std::vector<std::filesystem::path> images = kbuild_.images();
    for (const std::filesystem::path& image : images) {
      if (image.has_parent_path()) {  // Another commit may have left its kernel in another place.
        std::filesystem::remove(tree / image);
      }
    }
    const bool with_modules = options().modules && result.value("MODULES") == "y";
    std::vector<std::string> targets{images.front().filename()};
    if (with_modules) {
      targets.emplace_back("modules");
    }
    compile(workspace, make, targets, recipe, notes);

    workspace.deliver(
        tree / images.at(std::filesystem::exists(tree / images.front()) ? 0 : images.size() - 1),
        artifact::kernel);
    workspace.deliver(tree / "System.map", artifact::symbols);
    workspace.deliver(tree / ".config", artifact::config);
    deliver_sources(workspace);
    if (with_modules) {
      deliver_modules(workspace, make);
    }
    notes.inputs = files_read(tree, workspace.files());
  }

 private:
  static vm::Command with(vm::Command make, const std::vector<std::string>& arguments) {
    make.arguments.insert(make.arguments.end(), arguments.begin(), arguments.end());
    return make;
  }

  std::string base_target() const {
    return options().base_config.empty() ? "defconfig" : options().base_config;
  }

  /// Those that shape the kernel, and that only some options need.
  std::vector<Tool> tools_of_options() const {
    Kconfig wanted = base_file_options(options());
    wanted.lay_over(fragment_options(options()));
    std::vector<Tool> tools;
    const bool has_debug_info = wanted.value("DEBUG_INFO_NONE") != "y" &&
                                wanted.value("DEBUG_INFO_REDUCED") != "y" &&
                                (wanted.value("DEBUG_INFO") == "y" || !has_config_file(options()));
    if (wanted.value("DEBUG_INFO_BTF") == "y" && has_debug_info) {
      tools.push_back({variable_of(options(), "PAHOLE", "pahole"), "dwarves"});
    }
    if (wanted.value("RUST") == "y") {
      tools.push_back({variable_of(options(), "RUSTC", "rustc"), "rustc rust-src"});
      tools.push_back({variable_of(options(), "BINDGEN", "bindgen"), "bindgen"});
    }
    return tools;
  }

  void compile(Workspace& workspace, const vm::Command& make,
               const std::vector<std::string>& targets, const std::string& recipe,
               model::BuildResult& notes) const {
    if (!workspace.mentions("Makefile", "\nprepare:")) {
      workspace.run("make", with(make, targets));
      return;
    }
    const std::filesystem::path work = workspace.builder().work();
    ObjectStore store(work / "objects", workspace.builder().tree(),
                      digest_of_tools(workspace, recipe), workspace.files());
    if (workspace.clean() && !workspace.request().uncached && !store.empty()) {
      notes.cached = true;
      workspace.run("make prepare", with(make, {"prepare"}));
      store.restore();
    }
    // Files get their times from a coarser clock than the system's.
    vm::write_file(work / "compile-start", "now");
    const auto start = std::filesystem::last_write_time(work / "compile-start");
    workspace.run("make", with(make, targets));
    store.keep(start);
  }

  /// Of all that shapes every object, and that the compiler does not list as read.
  std::string digest_of_tools(Workspace& workspace, const std::string& recipe) const {
    static const RE2 machinery(R"((?:scripts|tools/(?:objtool|lib))/|arch/[^/]*/Makefile)",
                               RE2::Latin1);
    std::string all =
        recipe + workspace.read(".config") + workspace.digest_of_files([](const std::string& path) {
          re2::StringPiece start(path);
          return RE2::Consume(&start, machinery);
        });
    // A compiler can be replaced under one version.
    std::istringstream words(kbuild_.compiler());
    for (std::string word; words >> word;) {
      const auto program = toolchain().root() ? std::nullopt : toolchain().find(word);
      all += program ? fmt::to_string(
                           std::filesystem::last_write_time(*program).time_since_epoch().count())
                     : "";
    }
    return support::digest_of_bytes(all);
  }

  /// Leaves the commit's .config in the tree. Making one takes as long as a small rebuild, so the
  /// last is used again, but for a fresh build, while nothing that went into it has changed.
  Kconfig configure(Workspace& workspace, const vm::Command& make, const std::string& recipe,
                    model::BuildResult& notes) const {
    const std::filesystem::path in_tree = workspace.builder().tree() / ".config";
    const std::filesystem::path memo = workspace.builder().work() / "linux-config";
    const std::string key =
        support::digest_of_bytes(recipe + workspace.digest_of_files(shapes_config));
    const std::string remembered = vm::read_if_present(memo);
    if (!remembered.starts_with(key) || (workspace.clean() && workspace.request().uncached)) {
      make_config(workspace, make);
      vm::publish_file(memo, key + vm::read_file(in_tree));
    } else if (workspace.read(".config") != remembered.substr(key.size())) {
      notes.cached = true;
      vm::write_file(in_tree, remembered.substr(key.size()));
    }
    return Kconfig::parse(vm::read_file(in_tree));
  }

  std::string loaded_modules() const {
    return read_input(options().loaded_modules, "build.loaded_modules");
  }

  /// Leaves `wanted` in the tree, with the commit's defaults for all that it does not name.
  static void complete(const Kconfig& wanted, const Workspace& workspace, const vm::Command& make) {
    vm::write_file(workspace.builder().tree() / ".config", wanted.text());
    // With nobody to answer, oldconfig takes each default too.
    const std::string target =
        lacks_config_target(workspace, "olddefconfig") ? "oldconfig" : "olddefconfig";
    workspace.run("make " + target, with(make, {target}));
  }

  Kconfig without_unused_modules(const Kconfig& base, const Workspace& workspace,
                                 const vm::Command& make) const {
    const std::filesystem::path list = workspace.builder().work() / "lsmod";
    vm::write_file(list, loaded_modules());
    complete(base, workspace, make);
    workspace.run("make localmodconfig", with(make, {"LSMOD=" + list.string(), "localmodconfig"}));
    return Kconfig::parse(workspace.read(".config"));
  }

  Kconfig base_options(const Workspace& workspace, const vm::Command& make) const {
    if (has_config_file(options())) {
      return base_file_options(options());
    }
    std::filesystem::remove(workspace.builder().tree() / ".config");
    std::vector<std::string> arguments{base_target()};
    if (base_target() == "tinyconfig" && lacks_config_target(workspace, "tinyconfig")) {
      const std::filesystem::path seed = workspace.builder().work() / "tiny.config";
      vm::write_file(seed, tiny_before_tinyconfig);
      arguments = {"KCONFIG_ALLCONFIG=" + seed.string(), "allnoconfig"};
    }
    workspace.run("make " + arguments.back(), with(make, arguments));
    return Kconfig::parse(workspace.read(".config"));
  }

  void make_config(const Workspace& workspace, const vm::Command& make) const {
    Kconfig wanted = base_options(workspace, make);
    if (!options().loaded_modules.empty()) {
      wanted = without_unused_modules(wanted, workspace, make);
    }
    // Old commits meet new compilers. These decide whether a kernel builds, and not what it is.
    for (const std::string& name : wanted.names()) {
      if (name.ends_with("_WERROR")) {
        wanted.set(name, name.ends_with("_DISABLE_WERROR") ? "y" : "n");
      }
    }
    wanted.lay_over(preferred_options(settings()));
    wanted.lay_over(fragment_options(options()));
    wanted.lay_over(guest_options(settings()));
    wanted.lay_over(missing_options(settings(), options()));
    complete(wanted, workspace, make);
  }

  std::vector<std::string> warnings_about(const Kconfig& result, Workspace& workspace) const {
    std::string definitions;
    for (const history::TrackedFile& file : workspace.files()) {
      if (file.path.find("Kconfig") != std::string::npos &&
          !kbuild_.is_for_another_arch(file.path)) {
        definitions += '\n' + workspace.read(file.path);
      }
    }
    Kconfig needed = guest_options(settings());
    needed.lay_over(missing_options(settings(), options()));
    std::vector<std::string> warnings =
        dropped_options(fragment_options(options()), needed, result, definitions);
    if (result.value("MODULE_SIG") == "y" &&
        result.value("MODULE_SIG_KEY") == R"("certs/signing_key.pem")") {
      warnings.emplace_back(
          "each clean build makes a new key for CONFIG_MODULE_SIG, so builds do not repeat; put "
          R"(CONFIG_MODULE_SIG_KEY="" in a fragment)");
    }
    return warnings;
  }

  /// The kernel's objects are listed in thin archives called built-in.a since Linux 4.17, and in a
  /// single one since 6.1.
  void deliver_sources(Workspace& workspace) const {
    // The Makefile decides, since another commit may have left its own kind of archive.
    const std::string nm = kbuild_.binutil("nm") + " --defined-only ";
    vm::Command list = vm::shell(nm + R"("$@")");
    if (workspace.mentions("Makefile", "vmlinux.a")) {
      list = vm::shell(nm + "vmlinux.a");
    } else if (workspace.mentions("Makefile", "built-in.a")) {
      list = vm::shell(nm + "*/built-in.a arch/*/built-in.a");
    } else {
      list.arguments.emplace_back("sh");
      std::ranges::copy(objects_of_old_kernel(workspace.builder().tree(), workspace.files()),
                        std::back_inserter(list.arguments));
    }
    list.folder = workspace.builder().tree();
    const std::string sources = function_sources(
        toolchain().run(list, {.limit = std::size_t{1} << 30U}).out, workspace.files());
    if (!sources.empty()) {
      vm::write_file(workspace.builder().out() / artifact::sources, sources);
    }
  }

  static void deliver_modules(const Workspace& workspace, const vm::Command& make) {
    const std::filesystem::path stage = workspace.builder().work() / "modules";
    vm::remove_tree(stage);
    workspace.run("make modules_install", with(make, {"INSTALL_MOD_PATH=" + stage.string(),
                                                      "INSTALL_MOD_STRIP=1", "modules_install"}));
    for (const auto& release : std::filesystem::directory_iterator(stage / "lib/modules")) {
      std::filesystem::remove(release.path() / "build");  // Links to the builder.
      std::filesystem::remove(release.path() / "source");
      std::filesystem::rename(release.path(), workspace.builder().out() / artifact::modules);
    }
  }

  Kbuild kbuild_;
};

}  // namespace

std::unique_ptr<Recipe> linux_recipe(const config::Settings& settings, const config::Build& build) {
  return std::make_unique<LinuxRecipe>(settings, build);
}

}  // namespace culprit::build
