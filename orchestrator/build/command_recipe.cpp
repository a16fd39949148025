#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "build/recipe.h"
#include "history/git_program.h"
#include "model/errors.h"
#include "support/digest.h"
#include "support/shell_facts.h"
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
    for (const std::filesystem::path& file : options().files) {
      facts["file " + file.lexically_proximate(settings().file.parent_path()).string()] =
          support::digest_through_links(file);
    }
    vm::Variables known = options().env;
    known["CULPRIT_CONFIG_DIR"] = settings().file.parent_path();
    if (!options().test.empty()) {
      facts["test"] = options().test;
    }
    facts.merge(
        support::facts_of_started_files(options().command + '\n' + options().test, {}, known));
    facts.merge(support::facts_of_variables(shell_variables()));
    facts.merge(support::facts_of_programs(options().command + ' ' + options().compiler,
                                           support::Programs::OutsideSystem));
    return facts;
  }

  void build(Workspace& workspace, model::BuildResult& /*notes*/) const override {
    if (options().test.empty()) {
      workspace.run("the build command", step(options().command));
      return;
    }
    try {
      workspace.run("the build command", step(options().command));
    } catch (const BuildStopped& stopped) {
      throw BuildStopped(as_skipped(stopped.failure()));
    }
    run_test(workspace);
  }

 private:
  vm::Command step(const std::string& script) const {
    vm::Command command = with_variables(script);
    command.env["CULPRIT_CONFIG_DIR"] = settings().file.parent_path();
    if (!options().compiler.empty()) {
      command.env["CC"] = options().compiler;
    }
    return command;
  }

  /// As `git bisect run` does: with all that the shell exports, and with its exit codes.
  void run_test(const Workspace& workspace) const {
    constexpr int least_code_to_stop = 128;
    vm::Command command = step(options().test);
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string variable = *entry;
      const std::string name = variable.substr(0, variable.find('='));
      if (name != "PWD" && name != "LANG" && !name.starts_with("CULPRIT_") &&
          std::ranges::count(history::repository_variables(), name) == 0) {
        command.env.try_emplace(name, variable.substr(name.size() + 1));
      }
    }
    try {
      workspace.run("the test", command);
    } catch (const BuildStopped& stopped) {
      const vm::Exit& exit = stopped.exit();
      if (exit.timed_out || (exit.signal == 0 && exit.code < least_code_to_stop)) {
        throw;
      }
      throw model::InputError(fmt::format(
          "at {}, the test {}. As for `git bisect run`, 128 and above stop the search. If that "
          "commit is "
          "bad, have the test exit with 1, as in `./program || exit 1`. Its output is in {}",
          workspace.request().commit.brief(), vm::describe(exit),
          workspace.request().log.string()));
    }
  }

  /// What the command gets from the user's shell.
  vm::Variables shell_variables() const {
    vm::Variables variables =
        vm::variables_named_in(options().command + ' ' + vm::compiler_variables);
    std::erase_if(variables, [this](const auto& each) {
      return options().env.contains(each.first) || options().make_variables.contains(each.first) ||
             (each.first == "CC" && !options().compiler.empty());
    });
    return variables;
  }

  vm::Command with_variables(const std::string& script) const {
    vm::Command command = vm::strict_shell(script);
    command.env = options().make_variables;
    command.env.merge(vm::variables_named_in(script));
    command.env.merge(shell_variables());
    return command;
  }

  /// The best guess at what the command compiles with, so that an upgrade starts a new series.
  void add_default_compiler(model::Facts& facts) const {
    vm::Command command = with_variables("${CC:-cc} --version");
    command.env["LC_ALL"] = "C";
    if (const vm::Output output = toolchain().run(command); output.exit.ok()) {
      facts["compiler"] = support::one_line(output.out.substr(0, output.out.find('\n')));
    }
  }

  /// The first line of what build.toolchain prints, for people, and a digest if there is more.
  std::string toolchain_identity() const {
    vm::Command command = with_variables(options().toolchain);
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
