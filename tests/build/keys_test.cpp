// Builds that release 0.1.0 stored are found again only while these facts stay as they were. A test
// here fails when a recipe's own settings change: then move that recipe out of it.
#include "fixture.h"

namespace culprit::build {
namespace {

class StoredKeys : public BuildTest {
 protected:
  std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (const auto& [name, value] : facts()) {
      names.push_back(name.starts_with("culprit") ? value : name);
    }
    return names;
  }
};

TEST_F(StoredKeys, OfLinuxStay) {
  request.build.system = vm::Os::Linux;
  request.build.make_variables["CROSS_COMPILE"] = "";
  const auto as_released =
      ElementsAre("architecture", "base config", "compiler", "guest options", "linker",
                  "make variable CROSS_COMPILE", "modules", "system");
  config::Machine& machine = request.settings.machine;
  EXPECT_THAT(names(), as_released);
  machine.accel = config::Accel::Tcg;
  machine.cpus = 8;
  machine.image = "debian.img";
  machine.network_card = "virtio";
  EXPECT_THAT(names(), as_released);
  EXPECT_EQ(facts().at("guest options"), "e5572905bc3db8c493d738e048a71b83");
  machine.kind = config::MachineKind::Host;
  EXPECT_THAT(names(), as_released);
}

TEST_F(StoredKeys, OfNetBsdsKernelStay) {
  request.build.system = vm::Os::NetBsd;
  EXPECT_THAT(names(),
              ElementsAre("architecture", "base config", "host compiler", "scope", "system"));
  request.build.scope = config::Scope::Release;
  EXPECT_TRUE(facts().contains("culprit's own settings"));
}

TEST_F(StoredKeys, OfFreeBsdHoldCulpritsOwnSettings) {
  vm::write_file(at("clang"), vm::read_file("/bin/true"), 0777);
  request.build = {.system = vm::Os::FreeBsd, .compiler = at("clang")};
  const std::string of_kernel = facts().at("culprit's own settings");
  request.build.scope = config::Scope::Release;
  EXPECT_NE(facts().at("culprit's own settings"), of_kernel);
}

TEST_F(StoredKeys, AreNotWhatTheReportShows) {
  vm::write_file(at("fix.patch"), "");
  vm::write_file(at("my.config"), "CONFIG_A=y\n");
  request.build = {.system = vm::Os::Linux,
                   .base_config = "tinyconfig",
                   .fragments = {at("my.config")},
                   .make_variables = {{"CROSS_COMPILE", ""}},
                   .patches = {at("fix.patch")},
                   .cherry_pick = {std::string(40, 'a')}};
  EXPECT_EQ(recipe_summary(request.settings, request.build),
            (model::Facts{{"compiler", facts().at("compiler")},
                          {"config", "tinyconfig, my.config"},
                          {"patches", "aaaaaaaaaaaa, fix.patch"}}));
}

}  // namespace
}  // namespace culprit::build
