#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "build/recipe.h"

namespace culprit::build {

/// What NetBSD's and FreeBSD's recipes have in common.
class BsdRecipe : public Recipe {
 public:
  using Recipe::Recipe;

 protected:
  /// The name of the kernel config that the recipes generate.
  static constexpr auto config_name = "CULPRIT";

  bool whole_release() const { return options().scope == config::Scope::Release; }

  /// The name of the kernel config to start from, where build.base_config gives none.
  virtual std::string default_config() const { return "GENERIC"; }

  /// Throws model::InputError for a release that could not be made to boot.
  model::Facts common_facts(const std::string& system) const;

  /// Writes the user's config file or an include of the named config, then `forced`, then the
  /// fragments. An unchanged file keeps its date.
  void write_kernel_config(const std::filesystem::path& file, const std::string& include_prefix,
                           const std::string& forced) const;

  /// Runs `make` unless it last succeeded with the same `key`, as recorded in `stamp`.
  static void unless_current(const std::filesystem::path& stamp, const std::string& key,
                             const std::function<void()>& make);

  /// Of all that host tools could be built from: everything but the kernel's sources.
  static std::string digest_of_userland(Workspace& workspace);

  /// Delivers the kernel's symbols, and for scope = "kernel" the kernel itself.
  void deliver_kernel(const Workspace& workspace, const std::filesystem::path& kernel) const;

  /// Runs the steps that make a disk image of a finished build. If they fail, building the whole
  /// system again from clean would not help, so the commit counts as skipped.
  static void make_image_once(const std::function<void()>& steps);
};

}  // namespace culprit::build
