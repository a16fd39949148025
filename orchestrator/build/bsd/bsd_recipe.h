#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "build/recipe.h"

namespace culprit::build {

/// What NetBSD's and FreeBSD's recipes have in common.
class BsdRecipe : public Recipe {
 public:
  BsdRecipe(const config::Settings& settings, const config::Build& build)
      : settings_(&settings), build_(&build) {}

 protected:
  /// The name of the kernel config that the recipes generate.
  static constexpr auto config_name = "CULPRIT";

  const config::Machine& machine() const { return settings_->machine; }
  const config::Build& options() const { return *build_; }
  bool whole_release() const { return build_->scope == config::Scope::Release; }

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
  static std::string digest_of_userland(Job& job);

  /// Delivers the kernel's symbols, and for scope = "kernel" the kernel itself.
  void deliver_kernel(const Job& job, const std::filesystem::path& kernel,
                      const std::string& nm) const;

 private:
  const config::Settings* settings_;
  const config::Build* build_;
};

}  // namespace culprit::build
