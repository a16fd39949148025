#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>

#include "build/recipe.h"
#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"

namespace culprit::build {
namespace {

class CommandRecipe : public Recipe {
 public:
  using Recipe::Recipe;

  std::vector<Tool> tools() const override { return {}; }

  model::Facts facts() const override {
    model::Facts facts{{"system", "command"}, {"command", options().command}};
    if (!options().compiler.empty()) {
      facts["compiler"] = toolchain().version_of(options().compiler);
    }
    if (!options().toolchain.empty()) {
      facts["toolchain"] = toolchain_identity();
    } else if (options().compiler.empty()) {
      add_default_compiler(facts);
    }
    return facts;
  }

  void build(Workspace& workspace, BuildNotes& /*notes*/) const override {
    vm::Command command = vm::shell(options().command);
    command.env = options().make_variables;
    command.env["CULPRIT_CONFIG_DIR"] = settings().file.parent_path();
    if (!options().compiler.empty()) {
      command.env["CC"] = options().compiler;
    }
    workspace.run("the build command", command);
  }

 private:
  /// The best guess at what the command compiles with, so that an upgrade starts a new series.
  void add_default_compiler(model::Facts& facts) const {
    vm::Command command = vm::shell("${CC:-cc} --version");
    command.env = options().make_variables;
    command.env["LC_ALL"] = "C";
    if (const vm::Output output = toolchain().run(command); output.exit.ok()) {
      facts["compiler"] = support::one_line(output.out.substr(0, output.out.find('\n')));
    }
  }

  /// The first line of what build.toolchain prints, for people, and a digest if there is more.
  std::string toolchain_identity() const {
    vm::Command command = vm::shell(options().toolchain);
    command.folder = settings().file.parent_path();
    const vm::Output output = toolchain().run(command, {.timeout = std::chrono::minutes(5)});
    const std::string said = boost::trim_copy(output.out + output.err);
    const std::string first = support::one_line(said.substr(0, said.find('\n')));
    if (!output.exit.ok()) {
      throw model::InputError(fmt::format(
          "{}: build.toolchain {} ({}); it should print the tools' versions, as \"cc --version\"",
          settings().file.string(), vm::describe(output.exit), first));
    }
    return first == said ? first : fmt::format("{} [{}]", first, support::digest_of_bytes(said));
  }
};

}  // namespace

std::unique_ptr<Recipe> command_recipe(const config::Settings& settings,
                                       const config::Build& build) {
  return std::make_unique<CommandRecipe>(settings, build);
}

}  // namespace culprit::build
