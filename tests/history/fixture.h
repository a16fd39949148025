#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "history/repository.h"
#include "model/commit.h"
#include "model/errors.h"
#include "testing/git_repo.h"
#include "vm/host/files.h"

namespace culprit::history {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline model::CommitId id(const std::string& hex) { return model::CommitId::from_hex(hex); }

/// Matches a function that throws an `Error` which says `words`.
template <typename Error = model::InputError>
auto refuses(const std::string& words) {
  return ::testing::ThrowsMessage<Error>(HasSubstr(words));
}

class HistoryTest : public ::testing::Test {
 protected:
  std::filesystem::path at(const std::string& name) const { return folder.path() / name; }
  Repository open() const { return Repository::open(repo.path()); }

  vm::TemporaryFolder folder;
  testing::GitRepo repo{at("a repo, with spaces")};
};

}  // namespace culprit::history
