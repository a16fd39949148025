#include "build/checkout_guard.h"
#include "fixture.h"

namespace culprit::build {
namespace {

/// Builds the first commit, then the second in the same builder, and asks the first's artifact.
class FirstArtifact : public BuildTest {
 protected:
  void build_both(const std::string& command) {
    request.build.command = command;
    request.settings.build = request.build;
    artifact = folder_of(outcome_of(first));
    outcome_of(second);
  }

  std::string output_of(const std::string& script) const {
    const CheckoutGuard guard(request.settings, at("builders"));
    vm::Command command = vm::shell(script);
    command.folder = artifact;
    const vm::Output output = vm::run(command);
    guard.check(artifact);
    return output.out + output.err;
  }

  std::string first =
      repo.commit("First", {{"data/value", "1"},
                            {"inner.c", "int inner(void) { return 1; }"},
                            {"outer.c", "int inner(void); int outer(void) { return inner(); }"},
                            {"main.c", "int outer(void); int main(void) { return outer(); }"}});
  std::string second =
      repo.commit("Second", {{"data/value", "2"}, {"inner.c", "int inner(void) { return 2; }"}});
  std::filesystem::path artifact;
};

TEST_F(FirstArtifact, KeepsWhatItsLinksLedTo) {
  build_both(
      R"(cp data/value "$CULPRIT_WORK"; mkdir more; ln -s ../data more/up; ln -s ../more data/back
      cd "$CULPRIT_OUT"; ln "$CULPRIT_WORK/value" hard; ln -s "$CULPRIT_WORK/value" soft
      ln -s "$OLDPWD/more" folder; ln -s ../tree/data/value relative; ln -s "$PWD/hard" own
      ln -s /bin/sh system)");
  EXPECT_EQ(output_of("cat hard soft folder/up/value folder/up/back/up/value relative own"),
            "111111");
  EXPECT_EQ(std::filesystem::read_symlink(artifact / "system"), "/bin/sh");
}

TEST_F(FirstArtifact, KeepsTheLibrariesThatItsProgramsName) {
  build_both(R"(set -e; mkdir a b "$CULPRIT_OUT/lib"; cc -shared -fPIC inner.c -o a/libinner.so
      cc -shared -fPIC outer.c -La -linner -Wl,-rpath,"$PWD/a" -o b/libouter.so
      cc main.c -Lb -louter -Wl,-rpath,"/usr/none:$PWD/b" -o "$CULPRIT_OUT/by-folder"
      cc main.c "$PWD/b/libouter.so" -o "$CULPRIT_OUT/by-file"
      cp b/libouter.so "$CULPRIT_OUT/lib"
      cc main.c -Lb -louter -Wl,-rpath,"$CULPRIT_OUT/lib" -o "$CULPRIT_OUT/installed")");
  EXPECT_EQ(output_of("for p in by-folder by-file installed; do ./$p; printf $?; done"), "111");
}

TEST_F(FirstArtifact, IsRefusedIfARunAsksForTheCheckout) {
  build_both(R"(echo "cat $PWD/data/value || echo 0" > "$CULPRIT_OUT/wrapper")");
  EXPECT_THAT([&] { output_of("sh wrapper"); },
              ThrowsMessage<model::InputError>(HasSubstr("that path is in wrapper")));
  EXPECT_THAT(output_of("cat wrapper"), HasSubstr("/tree/data/value"));
  EXPECT_NO_THROW(output_of("ls -lL " + vm::shell_quote(request.builder)));
}

TEST_F(FirstArtifact, HidingTheCheckoutCostsTheNextBuildNothing) {
  request.build.incremental = true;
  build_both(
      R"(printf x >> seen; printf y >> "$CULPRIT_WORK/kept"; cat seen "$CULPRIT_WORK/kept" > "$CULPRIT_OUT/both")");
  output_of("true");
  EXPECT_EQ(text_of(outcome_of(first), "both"), "xxxyyy");
}

}  // namespace
}  // namespace culprit::build
