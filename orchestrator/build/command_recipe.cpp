#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>

#include "build/recipe.h"
#include "build/toolchain.h"
#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"

namespace culprit::build {
namespace {

class CommandRecipe : public Recipe {
 public:
  CommandRecipe(const config::Settings& settings, const config::Build& build)
      : settings_(&settings), build_(&build) {}

  std::vector<Tool> tools() const override { return {}; }

  model::Facts facts() const override {
    model::Facts facts{{"system", "command"}, {"command", build_->command}};
    if (!build_->compiler.empty()) {
      facts["compiler"] = version_of(build_->compiler, *build_);
    }
    if (!build_->toolchain.empty()) {
      facts["toolchain"] = toolchain();
    } else if (build_->compiler.empty()) {
      add_default_compiler(facts);
    }
    return facts;
  }

  void build(Job& job, Remarks& /*remarks*/) const override {
    vm::Command command = vm::shell(build_->command);
    command.env = build_->make_variables;
    command.env["CULPRIT_CONFIG_DIR"] = settings_->file.parent_path();
    if (!build_->compiler.empty()) {
      command.env["CC"] = build_->compiler;
    }
    job.run("the build command", command);
  }

 private:
  /// The best guess at what the command compiles with, so that an upgrade starts a new series.
  void add_default_compiler(model::Facts& facts) const {
    vm::Command command = vm::shell("${CC:-cc} --version");
    command.env = build_->make_variables;
    command.env.insert(build_->env.begin(), build_->env.end());
    command.env["LC_ALL"] = "C";
    if (const vm::Output output = vm::run(command); output.exit.ok()) {
      facts["compiler"] = support::one_line(output.out.substr(0, output.out.find('\n')));
    }
  }

  /// The first line of what build.toolchain prints, for people, and a digest if there is more.
  std::string toolchain() const {
    vm::Command command = vm::shell(build_->toolchain);
    command.folder = settings_->file.parent_path();
    command.env = build_->env;
    const vm::Output output = vm::run(command, {.timeout = std::chrono::minutes(5)});
    const std::string said = boost::trim_copy(output.out + output.err);
    const std::string first = support::one_line(said.substr(0, said.find('\n')));
    if (!output.exit.ok()) {
      throw model::InputError(fmt::format(
          "{}: build.toolchain {} ({}); it should print the tools' versions, as \"cc --version\"",
          settings_->file.string(), vm::describe(output.exit), first));
    }
    return first == said ? first : fmt::format("{} [{}]", first, support::digest_of_bytes(said));
  }

  const config::Settings* settings_;
  const config::Build* build_;
};

}  // namespace

std::unique_ptr<Recipe> command_recipe(const config::Settings& settings,
                                       const config::Build& build) {
  return std::make_unique<CommandRecipe>(settings, build);
}

}  // namespace culprit::build
