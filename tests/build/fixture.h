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
  template <typename Outcome = model::Built>
  Outcome outcome_of(const std::string& commit) {
    const model::BuildResult result = attempt(commit);
    if (const auto* outcome = std::get_if<Outcome>(&result.outcome)) {
      return *outcome;
    }
    const auto* fault = std::get_if<model::HostFault>(&result.outcome);
    throw std::runtime_error(fault != nullptr ? fault->reason : log());
  }

  std::filesystem::path folder_of(const model::Built& built) const {
    return ArtifactCache(request.cache).find(built.artifact).value();
  }
  std::string text_of(const model::Built& built, const std::string& file) const {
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
