#include <cstdlib>

#include "fixture.h"

namespace culprit::build {
namespace {

/// A whole system of one static program.
class BuildInRoot : public BuildTest {
 protected:
  BuildInRoot() {
    setenv("XDG_CACHE_HOME", at("user cache").c_str(), 1);
    vm::write_file(at("root/bin/busybox"), vm::read_file(vm::find_program("busybox").value()),
                   0777);
    for (const char* name : {"sh", "cat", "readlink"}) {
      std::filesystem::create_symlink("/bin/busybox", at("root/bin") / name);
    }
    vm::write_file(at("root/usr/bin/cc"), "#!/bin/sh\necho cc 2.95\n", 0777);
    vm::write_file(at("root/etc/release"), "old ");
    request.build = {
        .command = R"(cat /etc/release value > "$CULPRIT_OUT/said"; ! echo > /etc/new)",
        .root = at("root")};
  }
  ~BuildInRoot() override { unsetenv("XDG_CACHE_HOME"); }

  std::string first = repo.commit("First", {{"value", "1"}});
};

TEST_F(BuildInRoot, SeesItsSystemAndCannotChangeIt) {
  EXPECT_EQ(text_of(outcome_of(first), "said"), "old 1");
  EXPECT_EQ(facts().at("compiler"), "cc 2.95");
}

TEST_F(BuildInRoot, FromAnArchive) {
  ASSERT_TRUE(
      vm::run({.arguments = {"tar", "-czf", at("root.tgz"), "-C", at("root"), "."}}).exit.ok());
  vm::remove_tree(at("root"));
  request.build.root = at("root.tgz");
  EXPECT_EQ(text_of(outcome_of(first), "said"), "old 1");
}

TEST_F(BuildInRoot, HasItsContentsAndNotItsPlaceInTheKey) {
  const model::Facts before = facts();
  std::filesystem::rename(at("root"), at("moved"));
  request.build.root = at("moved");
  EXPECT_EQ(facts(), before);
  vm::write_file(at("moved/etc/release"), "newer");
  EXPECT_NE(facts(), before);
}

TEST_F(BuildInRoot, IsCheckedForEachRange) {
  const auto refusal_of = [&](const std::filesystem::path& root) {
    request.settings.build = {.system = vm::Os::Linux, .ranges = {{.root = root}}};
    return [&] { check_tools(request.settings); };
  };
  EXPECT_THAT(refusal_of(at("root")),
              ThrowsMessage<model::InputError>(HasSubstr("make, not found in build.root")));
  EXPECT_THAT(refusal_of(repo.path()),
              ThrowsMessage<model::InputError>(HasSubstr("has no bin/sh")));
  EXPECT_THAT(refusal_of(at("root/etc/release")),
              ThrowsMessage<model::InputError>(HasSubstr("cannot unpack")));
}

}  // namespace
}  // namespace culprit::build
