#include "build/bsd/bsd_recipe.h"

#include <fmt/format.h>

#include "build/artifact.h"
#include "build/inputs.h"
#include "model/errors.h"
#include "support/digest.h"
#include "vm/host/files.h"
#include "vm/host/text.h"

namespace culprit::build {
namespace {

/// config(8) knows neither a byte order mark nor a carriage return.
std::string config_text(const std::filesystem::path& file, const std::string& setting) {
  std::string text(vm::without_bom(read_input(file, setting)));
  std::erase(text, '\r');
  return text + '\n';
}

std::string fragments_text(const config::Build& build) {
  std::string text;
  for (const std::filesystem::path& fragment : build.fragments) {
    text += config_text(fragment, "build.fragments");
  }
  return text;
}

}  // namespace

model::Facts BsdRecipe::common_facts(const std::string& system) const {
  if (whole_release() && machine().arch != "x86_64" && machine().arch != "i386") {
    throw model::InputError(fmt::format(
        "{}: scope = \"release\" makes images for x86 only, not {}; use scope = \"kernel\" with "
        "machine.image, or a build.command",
        settings().file.string(), machine().arch));
  }
  model::Facts facts{
      {"system", system},
      {"architecture", machine().arch},
      {"scope", whole_release() ? "release" : "kernel"},
      {"base config", options().base_config.empty() ? default_config() : options().base_config}};
  if (has_config_file(options())) {
    facts["base config"] =
        support::digest_of_bytes(config_text(options().base_config, "build.base_config"));
  }
  if (!options().fragments.empty()) {
    facts["fragments"] = support::digest_of_bytes(fragments_text(options()));
  }
  return facts;
}

void BsdRecipe::write_kernel_config(const std::filesystem::path& file,
                                    const std::string& include_prefix,
                                    const std::string& forced) const {
  const std::string base =
      has_config_file(options())
          ? config_text(options().base_config, "build.base_config")
          : fmt::format("include \"{}{}\"\n", include_prefix,
                        options().base_config.empty() ? default_config() : options().base_config);
  const std::string text = base + forced + fragments_text(options());
  if (vm::read_if_present(file) != text) {
    vm::write_file(file, text);
  }
}

void BsdRecipe::unless_current(const std::filesystem::path& stamp, const std::string& key,
                               const std::function<void()>& make) {
  if (vm::read_if_present(stamp) == key) {
    return;
  }
  std::filesystem::remove(stamp);
  make();
  vm::write_file(stamp, key);
}

std::string BsdRecipe::digest_of_userland(Workspace& workspace) {
  return workspace.digest_of_files(
      [](const std::string& path) { return !path.starts_with("sys/"); });
}

void BsdRecipe::deliver_kernel(const Workspace& workspace,
                               const std::filesystem::path& kernel) const {
  workspace.deliver(kernel, artifact::kernel);
  if (whole_release()) {  // The image holds it, and boots by its own loader.
    std::filesystem::remove(workspace.builder().out() / artifact::kernel);
  }
  const vm::Output symbols = toolchain().run({.arguments = {"nm", "-n", "--defined-only", kernel}},
                                             {.limit = std::size_t{1} << 30U});
  if (symbols.exit.ok()) {
    vm::write_file(workspace.builder().out() / artifact::symbols, symbols.out);
  }
}

void BsdRecipe::make_image_once(const std::function<void()>& steps) {
  try {
    steps();
  } catch (const BuildStopped& stopped) {
    throw BuildStopped(as_skipped(stopped.failure()));
  }
}

}  // namespace culprit::build
