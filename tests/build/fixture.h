#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "build/artifact_cache.h"
#include "build/build.h"
#include "model/errors.h"
#include "testing/git_repo.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::build {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

/// Builds commits of `repo` as `request` says.
class BuildTest : public ::testing::Test {
 protected:
  BuildTest() { request.settings.file = at("culprit.toml"); }

  std::filesystem::path at(const std::string& name) const { return folder.path() / name; }

  model::BuildResult attempt(const std::string& commit) {
    request.commit = model::CommitId::from_hex(commit);
    return last = build(request);
  }

  /// Throws, with the log, if the build ends in any other way.
  model::BuildResult outcome_of(const std::string& commit,
                                model::Outcome expected = model::Outcome::Ok) {
    if (attempt(commit).outcome != expected) {
      throw std::runtime_error(last.outcome == model::Outcome::HostFault ? last.reason : log());
    }
    return last;
  }
  model::BuildResult failure_of(const std::string& commit) {
    return outcome_of(commit, model::Outcome::Build);
  }

  std::filesystem::path folder_of(const model::BuildResult& built) const {
    return ArtifactCache(request.cache).find(built.artifact).value();
  }
  std::string text_of(const model::BuildResult& built, const std::string& file) const {
    return vm::read_file(folder_of(built) / file);
  }
  std::string log() const { return vm::read_file(request.log); }
  model::Facts facts() const { return recipe_facts(request.settings, request.build); }

  /// Copies a file of stand_ins/ into the working tree, as a program.
  void add_stand_in(const std::string& name, const std::string& path) const {
    vm::write_file(repo.path() / path, vm::read_file(std::filesystem::path(STAND_INS) / name),
                   0777);
  }

  model::BuildResult last;
  vm::TemporaryFolder folder;
  testing::GitRepo repo{at("repo")};
  Request request{.repository = repo.path(),
                  .builder = at("builders/0"),
                  .cache = at("cache"),
                  .log = at("logs/build.log")};
};

}  // namespace culprit::build
