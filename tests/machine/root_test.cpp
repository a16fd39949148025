#include <fmt/format.h>

#include "machine/qemu/guest_root.h"
#include "machine_fixture.h"
#include "model/errors.h"
#include "vm/host/process.h"

namespace culprit::machine {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class GuestWithRoot : public MachineFixture {
 protected:
  GuestWithRoot() {
    // The cache is then this test's own.
    settings.executor = {.kind = config::ExecutorKind::Slurm, .shared_dir = folder / "shared"};
    request.artifact = packaged_kernel();
  }

  /// As small as a container can be: a shell and a few of its tools.
  void export_container() {
    vm::Command pack = vm::strict_shell(fmt::format(
        R"(mkdir -p tree/bin tree/home; cp {} tree/bin; echo inside >tree/home/file
           for tool in sh cat stat unshare; do ln -s busybox tree/bin/$tool; done
           tar -C tree --owner=7 --group=8 -czf root.tar.gz .)",
        vm::shell_quote(vm::find_program("busybox").value())));
    pack.folder = folder;
    ASSERT_TRUE(vm::run(pack).exit.ok());
    machine.root.tree = folder / "root.tar.gz";
  }

  /// Notes its arguments, and gives the container with `version` as its list of packages.
  void stand_in_for_mmdebstrap(const std::string& version) {
    script("bin/mmdebstrap", fmt::format(R"(cd {}; echo "$@" >>calls; for last; do :; done
        mkdir -p tree/var/lib/dpkg; echo {} >tree/var/lib/dpkg/status; tar -C tree -cf "$last" .)",
                                         vm::shell_quote(folder), version));
  }
};

TEST_F(GuestWithRoot, AnArchiveKeepsItsOwnersAndIsThrownAwayAfterARun) {
  export_container();
  vm::write_file(folder / "data", "carried\n");
  workload.files = {{folder / "data", "data"}};
  workload.prepare = R"(cat /home/file >"$CULPRIT_PREPARED/copy"; echo spoilt >/home/file)";
  workload.cpu_shares = {{"TASKS", 250}};
  workload.counts_memory = true;
  workload.command = R"(cat data /home/file "$CULPRIT_PREPARED/copy"; stat -c %u:%g /home/file
                        unshare -U sh -c 'echo $TASKS')";
  const auto result = run();

  ASSERT_EQ(outcome_of(result), "completed") << log();
  EXPECT_EQ(result.out, "carried\ninside\ninside\n7:8\n3\n");
  EXPECT_THAT(result.err, HasSubstr("peak_memory: "));
  EXPECT_THAT(log(), ::testing::Not(HasSubstr("insmod")));
}

TEST_F(GuestWithRoot, AMissingProgramIsPutDownToThePackages) {
  workload.command = "gcc --version";
  EXPECT_THAT(outcome_of(run()), HasSubstr("`packages` under [machine]"));
}

TEST_F(GuestWithRoot, ItsContentsAreInTheKey) {
  export_container();
  machine.root.tree = folder / "tree";
  const std::string first = tested()->facts().at("root");
  EXPECT_EQ(tested()->facts().at("root"), first);
  vm::write_file(folder / "tree/home/file", "changed");
  EXPECT_NE(tested()->facts().at("root"), first);
}

TEST_F(GuestWithRoot, WhatIsNoSystemIsRefused) {
  machine.root.tree = script("notes", "");
  EXPECT_THAT([&] { tested()->check(); },
              ThrowsMessage<model::InputError>(HasSubstr("tar archive")));
  machine.root.tree = folder / "artifact";
  EXPECT_THAT([&] { tested()->check(); }, ThrowsMessage<model::InputError>(HasSubstr("no bin/sh")));
}

TEST_F(GuestWithRoot, PackagesStayAsTheyWereUntilAnotherEditionIsAskedFor) {
  export_container();
  const std::string path = std::getenv("PATH");
  ::setenv("PATH", fmt::format("{}:{}", (folder / "bin").string(), path).c_str(), 1);
  machine.root = {.packages = {"gcc"}, .distribution = "trixie"};
  stand_in_for_mmdebstrap("1");
  const std::string first = guest_root_of(settings).digest;
  stand_in_for_mmdebstrap("2");
  EXPECT_EQ(guest_root_of(settings).digest, first);
  machine.root.edition = "spring";
  EXPECT_NE(guest_root_of(settings).digest, first);
  EXPECT_THAT(vm::read_file(folder / "calls"), AllOf(HasSubstr(",gcc "), HasSubstr(" trixie ")));
  ::setenv("PATH", path.c_str(), 1);
}

}  // namespace
}  // namespace culprit::machine
