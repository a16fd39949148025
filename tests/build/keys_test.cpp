// Stored builds are found again only while these facts stay as they are.
#include "build/recipe.h"
#include "fixture.h"
#include "support/digest.h"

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

  /// "VERSION DIGEST". If the digest changes, so must the version, unless builds stay the same.
  std::string own_settings() const {
    const auto recipe = recipe_for(request.settings, request.build);
    std::string text = recipe->own_settings();
    for (const history::Amendment& edit : recipe->edits()) {
      text += edit.file + edit.from + edit.to + edit.unless;
    }
    const model::Facts known = facts();
    return (known.contains(own_settings_fact) ? known.at(own_settings_fact) : "1") + ' ' +
           support::digest_of_bytes(text).substr(0, 8);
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

TEST_F(StoredKeys, HoldTheVersionOfEachRecipesOwnSettings) {
  vm::write_file(at("clang"), vm::read_file("/bin/true"), 0777);
  std::vector<std::string> found;
  for (const config::Build& build : std::vector<config::Build>{
           {.system = vm::Os::Linux},
           {.system = vm::Os::NetBsd},
           {.system = vm::Os::NetBsd, .scope = config::Scope::Release},
           {.system = vm::Os::FreeBsd, .compiler = at("clang")},
           {.system = vm::Os::FreeBsd, .scope = config::Scope::Release, .compiler = at("clang")}}) {
    request.build = build;
    found.push_back(own_settings());
  }
  EXPECT_THAT(found,
              ElementsAre("1 a03ae333", "1 c956b561", "3 06e47a1e", "2 23f8e918", "3 6bfe1a71"));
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
