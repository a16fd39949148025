// Builds happen inside the checkout. Paths then stay relative, so every builder makes the same
// bytes and shares ccache's hits, and a clean checkout is a clean build.
#include <fmt/format.h>
#include <re2/re2.h>

#include "build/artifact_cache.h"
#include "build/linux/kbuild.h"
#include "build/linux/options.h"
#include "build/linux/records.h"
#include "build/recipe.h"
#include "build/toolchain.h"
#include "model/errors.h"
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

class LinuxRecipe : public Recipe {
 public:
  LinuxRecipe(const config::Settings& settings, const config::Build& build)
      : settings_(&settings), build_(&build), kbuild_(settings.machine, build) {}

  std::vector<Tool> tools() const override {
    std::vector<Tool> tools{{"make", "make"}, {"flex", "flex"}, {"bison", "bison"}, {"bc", "bc"}};
    if (fragment_options(*build_).value("KERNEL_LZ4") == "y") {
      tools.push_back({"lz4", "lz4"});
    }
    return tools;
  }

  model::Facts facts() const override {
    model::Facts facts{
        {"system", "linux"},
        {"architecture", kbuild_.arch()},
        {"compiler", version_of(kbuild_.compiler(), *build_)},
        {"linker", version_of(kbuild_.binutil("ld"), *build_)},
        {"base config", base_target()},
        {"modules", build_->modules ? "yes" : "no"},
        {"guest options", support::digest_of_bytes(guest_options(*settings_).text())}};
    if (has_config_file(*build_)) {
      facts["base config"] = support::digest_of_bytes(base_file().text());
    }
    if (!build_->fragments.empty()) {
      facts["fragments"] = support::digest_of_bytes(fragment_options(*build_).text());
    }
    if (!build_->compiler.empty()) {  // It may carry options.
      facts["compiler command"] = build_->compiler.substr(build_->compiler.rfind('/') + 1);
    }
    return facts;
  }

  void build(Job& job, Remarks& remarks) const override {
    const std::filesystem::path tree = job.builder().tree();
    const Kconfig options = configure(job);
    remarks.warnings =
        dropped_options(fragment_options(*build_), guest_options(*settings_), options);

    const bool with_modules = build_->modules && options.value("MODULES") == "y";
    std::vector<std::string> targets{kbuild_.image().filename()};
    if (with_modules) {
      targets.emplace_back("modules");
    }
    job.run("make", kbuild_.make(job, targets));

    job.deliver(tree / kbuild_.image(), artifact::kernel);
    job.deliver(tree / "System.map", artifact::symbols);
    job.deliver(tree / ".config", artifact::config);
    deliver_sources(job);
    if (with_modules) {
      deliver_modules(job);
    }
    remarks.inputs = files_read(tree, job.files());
  }

 private:
  std::string base_target() const {
    return build_->base_config.empty() ? "defconfig" : build_->base_config;
  }

  Kconfig base_file() const {
    Kconfig options = Kconfig::parse(read_input(build_->base_config, "build.base_config"));
    if (options.names().empty()) {
      throw model::InputError(fmt::format(
          "build.base_config: {} sets no option; give an uncompressed .config, or a make target",
          build_->base_config));
    }
    return options;
  }

  /// Leaves the commit's .config in the tree. Making one takes as long as a small rebuild, so the
  /// last is used again for as long as nothing that went into it has changed.
  Kconfig configure(Job& job) const {
    const std::filesystem::path in_tree = job.builder().tree() / ".config";
    const std::filesystem::path memo = job.builder().work() / "linux-config";
    const std::string key = support::digest_of_bytes(
        fmt::format("{}{}{}", support::digest_of_facts(recipe_facts(*settings_, *build_)),
                    preferred_options(*settings_).text(), job.digest_of_files(shapes_config)));
    const std::string remembered = std::filesystem::exists(memo) ? vm::read_file(memo) : "";
    if (!remembered.starts_with(key)) {
      make_config(job);
      vm::publish_file(memo, key + vm::read_file(in_tree));
    } else if (!std::filesystem::exists(in_tree) ||
               vm::read_file(in_tree) != remembered.substr(key.size())) {
      vm::write_file(in_tree, remembered.substr(key.size()));
    }
    return Kconfig::parse(vm::read_file(in_tree));
  }

  void make_config(const Job& job) const {
    const std::filesystem::path in_tree = job.builder().tree() / ".config";
    Kconfig options;
    if (has_config_file(*build_)) {
      options = base_file();
    } else {
      std::filesystem::remove(in_tree);
      job.run("make " + base_target(), kbuild_.make(job, {base_target()}));
      options = Kconfig::parse(std::filesystem::exists(in_tree) ? vm::read_file(in_tree) : "");
    }
    options.lay_over(preferred_options(*settings_));
    options.lay_over(fragment_options(*build_));
    options.lay_over(guest_options(*settings_));
    vm::write_file(in_tree, options.text());
    job.run("make olddefconfig", kbuild_.make(job, {"olddefconfig"}));
  }

  /// The kernel's objects are listed in thin archives since Linux 4.13, and in a single one
  /// since 6.1.
  void deliver_sources(Job& job) const {
    vm::Command list = vm::shell(
        "if [ -e vmlinux.a ]; then set vmlinux.a; else set */built-in.a arch/*/built-in.a; fi; " +
        kbuild_.binutil("nm") + " --defined-only \"$@\"");
    list.folder = job.builder().tree();
    list.env = build_->env;
    const std::string sources =
        function_sources(vm::run(list, {.limit = std::size_t{1} << 30U}).out, job.files());
    if (!sources.empty()) {
      vm::write_file(job.builder().out() / artifact::sources, sources);
    }
  }

  void deliver_modules(const Job& job) const {
    const std::filesystem::path stage = job.builder().work() / "modules";
    vm::remove_tree(stage);
    job.run("make modules_install", kbuild_.make(job, {"INSTALL_MOD_PATH=" + stage.string(),
                                                       "INSTALL_MOD_STRIP=1", "modules_install"}));
    for (const auto& release : std::filesystem::directory_iterator(stage / "lib/modules")) {
      std::filesystem::remove(release.path() / "build");  // Links to the builder.
      std::filesystem::remove(release.path() / "source");
      std::filesystem::rename(release.path(), job.builder().out() / artifact::modules);
    }
  }

  const config::Settings* settings_;
  const config::Build* build_;
  Kbuild kbuild_;
};

}  // namespace

std::unique_ptr<Recipe> linux_recipe(const config::Settings& settings, const config::Build& build) {
  return std::make_unique<LinuxRecipe>(settings, build);
}

}  // namespace culprit::build
