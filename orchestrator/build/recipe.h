#pragma once

#include <memory>
#include <string>
#include <vector>

#include "build/job.h"
#include "config/settings.h"
#include "model/result.h"

namespace culprit::build {

/// A program that a recipe runs, and the Debian package that has it.
struct Tool {
  std::string program;
  std::string package;
};

/// What a recipe learned while it built.
struct Remarks {
  std::vector<std::string> inputs;
  std::vector<std::string> warnings;
};

/// How one kind of system is built.
class Recipe {
 public:
  virtual ~Recipe() = default;

  virtual std::vector<Tool> tools() const = 0;
  /// What decides the artifact, beyond the commit and the settings that all recipes share.
  virtual model::Facts facts() const = 0;
  /// Fills the builder's out() folder. Throws Stopped.
  virtual void build(Job& job, Remarks& remarks) const = 0;
};

// Both arguments must outlive the recipe.
std::unique_ptr<Recipe> command_recipe(const config::Settings& settings,
                                       const config::Build& build);
std::unique_ptr<Recipe> linux_recipe(const config::Settings& settings, const config::Build& build);
std::unique_ptr<Recipe> netbsd_recipe(const config::Settings& settings, const config::Build& build);
std::unique_ptr<Recipe> freebsd_recipe(const config::Settings& settings,
                                       const config::Build& build);

}  // namespace culprit::build
