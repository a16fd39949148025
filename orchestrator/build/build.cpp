#include "build/build.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <set>
#include <system_error>
#include <utility>

#include "build/artifact_cache.h"
#include "build/builder.h"
#include "build/inputs.h"
#include "build/recipe.h"
#include "build/self_contained.h"
#include "build/workspace.h"
#include "history/checkout.h"
#include "history/repository.h"
#include "model/errors.h"
#include "support/digest.h"
#include "vm/host/disk_space.h"
#include "vm/host/files.h"

namespace culprit::build {
namespace {

using model::Outcome;

/// The facts that objects depend on without make being able to tell.
model::Facts facts_of_tools(const Recipe& recipe, const config::Build& build) {
  model::Facts facts = recipe.facts();
  if (const auto& root = recipe.toolchain().root()) {
    facts["root"] = root->digest();
  }
  if (std::string digest = recipe.toolchain().digest_of_wrappers(build.compiler); !digest.empty()) {
    facts["compiler wrapper"] = std::move(digest);
  }
  if (const std::size_t space = build.compiler.find(' '); space != std::string::npos) {
    facts["compiler command"] = build.compiler.substr(build.compiler.rfind('/', space) + 1);
  }
  for (const auto& [name, value] : build.make_variables) {
    facts["make variable " + name] = value;
  }
  for (const auto& [name, value] : build.env) {
    facts["environment variable " + name] = value;
  }
  return facts;
}

void require_tools(const Recipe& recipe) {
  if (!vm::find_program("git")) {
    throw model::InputError(
        "the build needs git, not found on PATH; on Debian: sudo apt-get install git");
  }
  std::set<std::string> programs;
  std::set<std::string> packages;
  for (const Tool& tool : recipe.tools()) {
    if (!recipe.toolchain().find(tool.program)) {
      programs.insert(tool.program);
      packages.insert(tool.package);
    }
  }
  if (!programs.empty()) {
    throw model::InputError(fmt::format(
        "the build needs {}, not found {} {}", fmt::join(programs, ", "),
        recipe.toolchain().root() ? "in build.root; make that again with the Debian packages"
                                  : "on PATH; on Debian: sudo apt-get install",
        fmt::join(packages, " ")));
  }
}

std::vector<history::Amendment> amendments_of(const Request& request, const Recipe& recipe) {
  using Kind = history::Amendment::Kind;
  std::vector<history::Amendment> amendments;
  const auto add_commits = [&](Kind kind, const std::vector<model::CommitId>& commits) {
    for (const model::CommitId& commit : commits) {
      amendments.push_back({.kind = kind, .commit = commit});
    }
  };
  const auto add_patches = [&](const std::vector<std::filesystem::path>& patches) {
    for (const std::filesystem::path& patch : patches) {
      amendments.push_back({.kind = Kind::Patch, .patch = patch});
    }
  };
  for (const std::string& pick : request.build.cherry_pick) {
    add_commits(Kind::CherryPick, {history::Repository::open(request.repository).resolve(pick)});
  }
  add_patches(request.build.patches);
  add_commits(Kind::Revert, request.revert);
  add_commits(Kind::CherryPick, request.cherry_pick);
  add_patches(request.patches);
  std::ranges::copy(recipe.edits(), std::back_inserter(amendments));
  return amendments;
}

model::BuildResult attempt(const Request& request, model::BuildResult& notes) {
  const auto start = std::chrono::steady_clock::now();
  const bool is_system = request.build.system.has_value();
  vm::write_file(request.log, "");
  const Builder builder(request.builder, is_system);

  const auto recipe = recipe_for(request.settings, request.build);
  const std::string stamp = request.build.reuses_tree()
                                ? support::digest_of_facts(facts_of_tools(*recipe, request.build))
                                : "";
  const bool on_cluster = request.settings.executor.kind != config::ExecutorKind::Local;
  const std::string found_stamp = builder.take_stamp();
  const bool clean = found_stamp != stamp || stamp.empty() || request.clean;
  notes.clean = clean;

  const history::Checkout checkout(request.repository, builder.tree(), builder.submodules());
  try {
    using Leftovers = history::Checkout::Leftovers;
    notes.warnings = checkout.move_to(request.commit, clean ? Leftovers::Remove : Leftovers::Keep,
                                      amendments_of(request, *recipe));
  } catch (const history::CheckoutConflict& conflict) {
    // The objects are no better and no worse than they were.
    builder.leave_stamp(found_stamp, on_cluster);
    vm::write_file(request.log, fmt::format("{}\n", conflict.what()));
    return {Outcome::Build, conflict.what()};
  }
  Workspace workspace(request, builder, checkout, recipe->toolchain(), clean);
  model::BuildResult result;
  try {
    recipe->build(workspace, notes);
    result.inputs = std::move(notes.inputs);
  } catch (const BuildStopped& stopped) {
    result = stopped.failure();
  }
  notes.cached = notes.cached || workspace.compiler_cache().may_have_served();

  // A command may hide what stopped it, or succeed with its files cut short.
  if (vm::disk_is_full(builder.tree().parent_path())) {
    return {Outcome::HostFault, "the disk is full at " + builder.tree().string()};
  }
  if (!std::filesystem::exists(request.repository) || !std::filesystem::exists(builder.work())) {
    return {Outcome::HostFault, "the repository or the builder's folder vanished in mid-build",
            Outcome::Build};
  }
  if (result.outcome == Outcome::Ok) {
    std::filesystem::create_directories(builder.out());
    make_self_contained(builder.out());
    result.artifact = ArtifactCache(request.cache).add(builder.out());
  }
  const bool cut_short = result.outcome == Outcome::HostFault ||
                         std::chrono::steady_clock::now() - start >= request.build.timeout;
  if (!stamp.empty() && !cut_short) {
    builder.leave_stamp(stamp, on_cluster);
  }
  return result;
}

}  // namespace

void check_tools(const config::Settings& settings) {
  if (!settings.build) {
    return;
  }
  const auto check = [&](const config::Build& build) {
    require_tools(*recipe_for(settings, build));
    recipe_facts(settings, build);
  };
  check(*settings.build);
  for (std::size_t index = 0; index < settings.build->ranges.size(); ++index) {
    check(config::with_ranges(*settings.build, std::array{index}));
  }
}

model::Facts recipe_facts(const config::Settings& settings, const config::Build& build) {
  model::Facts facts = facts_of_tools(*recipe_for(settings, build), build);
  for (const std::filesystem::path& patch : build.patches) {
    std::string& patches = facts["patches"];
    patches += patches.empty() ? "" : " ";
    patches += support::digest_of_bytes(read_input(patch, "build.patches"));
  }
  if (!build.cherry_pick.empty()) {
    facts["cherry-picks"] = fmt::format("{}", fmt::join(build.cherry_pick, " "));
  }
  return facts;
}

model::Facts recipe_summary(const config::Settings& settings, const config::Build& build) {
  const model::Facts facts = recipe_for(settings, build)->facts();
  model::Facts summary;
  const auto add = [&](const std::string& topic, const std::string& words) {
    summary[topic] += (summary[topic].empty() ? "" : ", ") + words;
  };
  for (const char* name : {"compiler", "host compiler", "toolchain"}) {
    if (facts.contains(name)) {
      add("compiler", facts.at(name));
    }
  }
  if (facts.contains("base config")) {
    add("config", has_config_file(build)
                      ? std::filesystem::path(build.base_config).filename().string()
                      : facts.at("base config"));
  }
  for (const std::filesystem::path& fragment : build.fragments) {
    add("config", fragment.filename());
  }
  for (const std::string& pick : build.cherry_pick) {
    constexpr std::size_t brief = 12;
    add("patches", pick.size() == 2 * sizeof(model::CommitId) ? pick.substr(0, brief) : pick);
  }
  for (const std::filesystem::path& patch : build.patches) {
    add("patches", patch.filename());
  }
  if (build.root) {
    add("root", build.root->filename());
  }
  return summary;
}

model::BuildResult build(const Request& request) {
  const auto start = std::chrono::steady_clock::now();
  model::BuildResult result;
  model::BuildResult notes;
  try {
    result = attempt(request, notes);
    const bool failed = result.outcome == Outcome::Build || result.outcome == Outcome::Skipped;
    if (failed && notes.clean && notes.cached && may_come_from_objects(result)) {
      Request fresh = request;
      fresh.clean = fresh.uncached = true;
      result = attempt(fresh, notes = {});
    }
  } catch (const model::HostError& error) {
    result = {Outcome::HostFault, error.what()};
  } catch (const std::system_error& error) {
    result = {Outcome::HostFault, error.what()};
  }
  result.clean = notes.clean;
  result.cached = notes.cached;
  result.warnings = std::move(notes.warnings);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace culprit::build
