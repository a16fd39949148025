#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "build/toolchain.h"
#include "build/workspace.h"
#include "config/settings.h"
#include "history/checkout.h"
#include "model/result.h"

namespace culprit::build {

/// A program that a recipe runs, and the Debian package that has it.
struct Tool {
  std::string program;
  std::string package;
};

/// How one kind of system is built. Both arguments must outlive it.
class Recipe {
 public:
  Recipe(const config::Settings& settings, const config::Build& build)
      : settings_(&settings), build_(&build), toolchain_(build) {}
  virtual ~Recipe() = default;

  const Toolchain& toolchain() const { return toolchain_; }

  virtual std::vector<Tool> tools() const = 0;
  /// What decides the artifact, beyond the commit and the settings that all recipes share.
  virtual model::Facts facts() const = 0;
  /// All that the recipe chooses by itself. An edit that changes what it builds needs a new
  /// version in facts(); a test holds the two together.
  virtual std::string own_settings() const { return {}; }
  /// What old trees need so that today's tools can build them. Other trees are left as they are.
  virtual std::vector<history::Amendment> edits() const { return {}; }
  /// Fills the builder's out() folder, and notes its inputs and warnings. Throws BuildStopped.
  virtual void build(Workspace& workspace, model::BuildResult& notes) const = 0;

 protected:
  const config::Settings& settings() const { return *settings_; }
  const config::Machine& machine() const { return settings_->machine; }
  const config::Build& options() const { return *build_; }

 private:
  const config::Settings* settings_;
  const config::Build* build_;
  Toolchain toolchain_;
};

/// The fact that holds the version of a recipe's own settings. The first version has none.
inline constexpr auto own_settings_fact = "culprit's own settings";

/// See history::Amendment.
history::Amendment edit(std::string file, std::string from, std::string to,
                        std::string unless = {});

std::unique_ptr<Recipe> recipe_for(const config::Settings& settings, const config::Build& build);
std::unique_ptr<Recipe> command_recipe(const config::Settings& settings,
                                       const config::Build& build);
std::unique_ptr<Recipe> linux_recipe(const config::Settings& settings, const config::Build& build);
std::unique_ptr<Recipe> netbsd_recipe(const config::Settings& settings, const config::Build& build);
std::unique_ptr<Recipe> freebsd_recipe(const config::Settings& settings,
                                       const config::Build& build);

}  // namespace culprit::build
